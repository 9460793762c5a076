#pragma once

#include <type_traits>

#include "surewarp/scan/order.hpp"

// The loops over one run, which the CPU and the card share.
//
// An operator `lift`s a `Value` to a `Total`, `combine`s an earlier total with a later one, and
// `lower`s a total to an output. It may have a `Quick` form with a smaller total, which gives the
// same bits while the `risk` of every `step` stays below `kSafe`.
//
// A `Run` has a `size`, knows whether it `starts_line` and `has_head`, and can `load` and `store`
// packs. `heads.from(first)[i]` tells whether a segment starts at element `first + i`, for `i` up
// to 8.
namespace surewarp::scan::detail {

/// How an output is formed from the prefixes of its run.
enum class Outputs {
  exact,   ///< in any way, since nothing is rounded
  nested,  ///< as order.hpp shows
  merged   ///< from the total of all prefixes, except for the run's last, which is nested
};

/// What most operators leave as it is.
template <class ValueType, class TotalType, Outputs kHow>
struct OperatorBase {
  using Value = ValueType;
  using Total = TotalType;
  using Quick = void;
  static constexpr Outputs kOutputs = kHow;

  /// The answer is in the top bit.
  SUREWARP_IN_KERNEL static u32 overflows(const Total& /*left*/, const Total& /*right*/) {
    return 0;
  }
};

/// Elements that one instruction loads or stores.
template <class T, u32 kCount>
struct alignas(kFillsVectors<T> ? kCount * sizeof(T) : alignof(T)) Pack {
  T at[kCount];
};

/// A plain `?:` would choose between two addresses, which keeps a struct out of registers.
template <class T>
SUREWARP_ANYWHERE T either(bool takes_first, T first, T second) {
  if (takes_first) second = first;
  return second;
}

template <class Op>
struct Seed {
  typename Op::Total total;         ///< goes in front of each line and segment
  typename Op::Value first_output;  ///< of each, in an exclusive scan
};

inline constexpr u32 kNoElement = ~u32{0};

template <class Total, class Value>
struct Pass {
  Total total;  ///< of the run since its last head; an exact scan includes the prefixes
  Value last;   ///< the last inclusive output
  u32 risk = 0;
  u32 overflow = kNoElement;  ///< the first element that takes an output out of range
};

/// An operator in the shape of a quick form.
template <class Op>
struct Careful {
  using Total = typename Op::Total;
  const Op& op;

  [[nodiscard]] SUREWARP_IN_KERNEL Total identity() const { return op.identity(); }
  SUREWARP_IN_KERNEL auto lower(const Total& total) const { return op.lower(total); }

  [[nodiscard]] SUREWARP_IN_KERNEL Total combine(const Total& left, const Total& right) const {
    return op.combine(left, right);
  }

  template <class Value>
  [[nodiscard]] SUREWARP_IN_KERNEL Total step(const Total& total, const Value& value) const {
    return op.combine(total, op.lift(value));
  }

  template <class Value>
  SUREWARP_IN_KERNEL static u32 risk(const Total& /*after*/, const Value& /*value*/) {
    return 0;
  }
};

/// Calls `step(value, head, before_head, may_be_closed)` for `kPacks` packs.
template <bool kHeads, bool kWrites, u32 kPack, u32 kPacks, class Run, class Step>
SUREWARP_IN_KERNEL void take_packs(const Run& run, u32 first, Step& step) {
  const auto heads = run.heads.from(first);
  decltype(run.template load<kPack>(0)) packs[kPacks];
  SUREWARP_UNROLL(kPacks)
  for (u32 each = 0; each < kPacks; ++each)
    packs[each] = run.template load<kPack>(first + each * kPack);
  SUREWARP_UNROLL(kPacks)
  for (u32 each = 0; each < kPacks; ++each) {
    SUREWARP_UNROLL(kPack)
    for (u32 i = each * kPack; i < (each + 1) * kPack; ++i) {
      step(packs[each].at[i % kPack], kHeads && heads[i], kHeads && heads[i + 1], kHeads);
    }
    if (kWrites) run.store(first + each * kPack, packs[each]);
  }
}

/// A turn takes two packs, so that their steps overlap. With `kSparesHeads`, a turn that has none
/// takes code without them, and the others end with `after_heads`.
template <bool kSparesHeads, bool kWrites, u32 kPack, class Run, class Step, class After>
SUREWARP_IN_KERNEL void for_each_element(const Run& run, Step step, After after_heads) {
  constexpr u32 kPacks = kPack > 1 && kPack < 8 ? 2 : 1;
  constexpr u32 kTurn = kPacks * kPack;
  u32 first = 0;
  if constexpr (kPack > 1) {
    SUREWARP_UNROLL(1)
    for (; first + kTurn <= run.size; first += kTurn) {
      if (kSparesHeads && !run.heads.may_be_near(first, kTurn)) {
        take_packs<false, kWrites, kPack, kPacks>(run, first, step);
      } else {
        take_packs<true, kWrites, kPack, kPacks>(run, first, step);
        after_heads();
      }
    }
  } else if (kSparesHeads && !run.has_head()) {
    for (; first < run.size; ++first) take_packs<false, kWrites, 1, 1>(run, first, step);
  }
  SUREWARP_UNROLL(1)
  for (; first < run.size; ++first) take_packs<true, kWrites, 1, 1>(run, first, step);
}

template <class Op, bool kSparesHeads, u32 kPack, class Form, class Total, class Run>
SUREWARP_IN_KERNEL auto reduce_as(const Form& form, const Run& run, const Total& seed) {
  Pass<Total, bool> pass{either(run.starts_line, seed, form.identity()), false};
  const auto step = [&](const typename Op::Value& value, bool head, bool /*before_head*/, bool) {
    if (head) pass.total = seed;
    pass.total = form.step(pass.total, value);
    const u32 risk = form.risk(pass.total, value);
    pass.risk = risk > pass.risk ? risk : pass.risk;
  };
  for_each_element<kSparesHeads, false, kPack>(run, step, [] {});
  return pass;
}

/// `view` puts the prefixes in front of the run's own total, until it is `close`d after a
/// head. `pass` holds what precedes the run.
template <bool kSparesHeads, u32 kPack, class Op, class Form, class Total, class Value, class Run,
          class View, class Close>
SUREWARP_IN_KERNEL auto scan_as(const Op& op, const Form& form, const Run& run, const Total& seed,
                                const Value& first_output, bool exclusive, Pass<Total, Value> pass,
                                View view, Close close) {
  bool open = !run.starts_line;
  if (run.starts_line) pass = {seed, first_output};
  u32 has_overflowed = 0;
  u32 since_overflow = 0;
  const auto step = [&](Value& value, bool head, [[maybe_unused]] bool before_head,
                        bool may_be_closed) {
    if (head) {
      open = false;
      pass.total = seed;
      pass.last = first_output;
    }
    if constexpr (Op::kOutputs == Outputs::exact) {
      has_overflowed |= exclusive && before_head ? 0 : op.overflows(pass.total, op.lift(value));
      since_overflow += has_overflowed >> 31;
    }
    pass.total = form.step(pass.total, value);
    const u32 risk = form.risk(pass.total, value);
    pass.risk = risk > pass.risk ? risk : pass.risk;
    const Value output = form.lower(either(may_be_closed && !open, pass.total, view(pass.total)));
    value = either(exclusive, pass.last, output);
    pass.last = output;
  };
  for_each_element<kSparesHeads, true, kPack>(run, step, [&] {
    if (!open) close(view);
  });
  if (since_overflow > 0) pass.overflow = run.size - since_overflow;
  return pass;
}

template <class Op>
inline constexpr bool kHasQuickForm = !std::is_void_v<typename Op::Quick>;

/// The run's total since its last head. `quick` tells whether the quick form has served.
template <class Op, class Run>
SUREWARP_IN_KERNEL typename Op::Total reduce_run(const Op& op, const Run& run, const Seed<Op>& seed,
                                                 bool& quick) {
  constexpr bool kIsExact = Op::kOutputs == Outputs::exact;
  quick = false;
  if constexpr (kHasQuickForm<Op>) {
    using Quick = typename Op::Quick;
    const auto pass = reduce_as<Op, Op::kOutputs == Outputs::nested, Run::kPack>(
        Quick(), run, Quick::narrow(seed.total));
    quick = pass.risk < Quick::kSafe && Quick::holds(seed.total);
    if (quick) return Quick::widen(pass.total);
  }
  return reduce_as<Op, kIsExact, kIsExact ? Run::kPack : 1>(Careful<Op>{op}, run, seed.total).total;
}

/// Stores the run's outputs. It takes the quick form if that is `allowed` and the prefixes suit it.
/// If the pass then has a `risk`, the outputs are wrong, which `reduce_run` would have told.
template <class Op, class Run>
SUREWARP_IN_KERNEL auto scan_run(const Op& op, const Run& run, const Seed<Op>& seed,
                                 [[maybe_unused]] bool has_head, bool exclusive,
                                 const Prefixes<typename Op::Total>& prefixes,
                                 [[maybe_unused]] bool allowed) {
  using Total = typename Op::Total;
  using Value = typename Op::Value;
  constexpr bool kIsNested = Op::kOutputs == Outputs::nested;
  const Total before = prefixes.all(op);
  const auto keep = [](const auto& /*view*/) {};
  Pass<Total, Value> pass{Op::kOutputs == Outputs::exact ? before : op.identity(),
                          seed.first_output};
  if (exclusive && !run.starts_line) pass.last = op.lower(before);
  if constexpr (Op::kOutputs == Outputs::exact) {
    return scan_as<true, Run::kPack>(
        op, Careful<Op>{op}, run, seed.total, seed.first_output, exclusive, pass,
        [](const Total& total) { return total; }, keep);
  } else {
    if constexpr (kHasQuickForm<Op>) {
      using Quick = typename Op::Quick;
      using View = typename Quick::View;
      const View view(prefixes, before);
      allowed = allowed && view.is_sound && Quick::holds(seed.total);
      if (allowed) {
        const auto close = [&](View& open) {
          if (kIsNested)
            open =
                View({op.identity(), op.identity(), op.identity(), op.identity()}, op.identity());
        };
        const auto quickly = scan_as<kIsNested, Run::kPack>(
            op, Quick(), run, Quick::narrow(seed.total), seed.first_output, exclusive,
            Pass<typename Quick::Total, Value>{Quick::identity(), pass.last}, view, close);
        pass = {Quick::widen(quickly.total), quickly.last, quickly.risk >= Quick::kSafe};
      }
    }
    if (!kHasQuickForm<Op> || !allowed) {
      const auto view = [&](const Total& own) {
        return kIsNested ? prefixes.through(op, own) : op.combine(before, own);
      };
      pass = scan_as<false, 1>(op, Careful<Op>{op}, run, seed.total, seed.first_output, exclusive,
                               pass, view, keep);
    }
    if (!kIsNested && run.size == kRunSize<Value> && !has_head && !run.starts_line) {
      pass.last = op.lower(prefixes.through(op, pass.total));
      if (!exclusive) run.store(run.size - 1, Pack<Value, 1>{{pass.last}});
    }
    return pass;
  }
}

}  // namespace surewarp::scan::detail
