#include <algorithm>
#include <memory>

#include "core/vectors.hpp"
#include "scan/cpu/host_run.hpp"

namespace surewarp::scan {
namespace {

using detail::kStripRuns;
using detail::Seed;

/// Rows that are no longer than a run. The quick form's totals are the outputs, in which vectors
/// then find the risk.
template <class Op>
void scan_rows_of_doubles(const Op& op, const typename Op::Total seed, const WholeLines block) {
  using Quick = typename Op::Quick;
  const auto terms = [&](u64 line) { return reinterpret_cast<const double*>(block.terms[line]); };
  const auto results = [&](u64 line) { return reinterpret_cast<double*>(block.results[line]); };
  const double start = Quick::narrow(seed);
  for (u64 line = 0; line < block.lines; ++line) {
    double total = start;
    for (u64 i = 0; i < block.length; ++i)
      results(line)[i] = total = Quick::step(total, terms(line)[i]);
  }
  const bool are_adjacent = block.terms.pitch == block.results.pitch &&
                            block.terms.pitch == static_cast<i64>(block.length * sizeof(double));
  const u32 risk = in_widest_vectors([&] {
    const u64 size = are_adjacent ? block.lines * block.length : block.length;
    u32 most = 0;
    for (u64 line = 0; line < (are_adjacent ? 1 : block.lines); ++line) {
      for (u64 i = 0; i < size; ++i)
        most = std::max(most, Quick::risk(results(line)[i], terms(line)[i]));
    }
    return most;
  });
  if (risk < Quick::kSafe && Quick::holds(seed)) return;
  for (u64 line = 0; line < block.lines; ++line) {
    auto total = seed;
    for (u64 i = 0; i < block.length; ++i) {
      total = op.combine(total, op.lift(terms(line)[i]));
      results(line)[i] = op.lower(total);
    }
  }
}

/// Follows order.hpp.
template <class Op>
class OrderedArithmetic final : public Arithmetic {
  using Value = typename Op::Value;
  using Total = typename Op::Total;
  using Run = HostRun<Value>;
  static constexpr u64 kRun = kRunSize<Value>;
  static constexpr u64 kStrip = kStripRuns * kRun;
  // Doubles take longer to transpose than to add one by one.
  static constexpr bool kTakesRows =
      std::is_same_v<Value, double> && Op::kOutputs == Outputs::nested;

 public:
  explicit OrderedArithmetic(bool exclusive) : exclusive_(exclusive) {}

  void start(LineState& line, const Carry* carry) const override {
    line.is_at_start = carry == nullptr;
    line.runs = 0;
    line.prefixes.fill(reinterpret_bytes<Carry>(Op::identity()));
    if (carry != nullptr) line.prefixes.back() = *carry;
  }

  u64 scan(LineState& state, const Values& values, char* results) const override {
    Line line(state);
    for (u64 first = 0; first < values.count;) {
      if (Strip strip; line.takes_strip(values, first, strip)) {
        if (in_widest_vectors(
                [&] { return scan_strip(line, strip, results + first * sizeof(Value)); })) {
          first += kStrip;
          continue;
        }
      }
      const u64 size = std::min(kRun, values.count - first);
      const Run run(values, results, first, size, std::exchange(state.is_at_start, false));
      const bool has_head = run.has_head();
      auto pass = scan_one(line, run, has_head, true);
      if (pass.risk != 0) pass = scan_one(line, run, has_head, false);
      state.last = reinterpret_bytes<Scalar>(pass.last);
      line.add_run(pass.total, has_head);
      line.end_unit_if_whole();
      first += size;
    }
    return values.count;
  }

  [[nodiscard]] bool takes_rows(u64 length) const override { return kTakesRows && length <= kRun; }

  [[nodiscard]] u64 longest_side_by_side() const override {
    return Op::kOutputs == Outputs::nested ? kStrip : kRun;
  }

  [[nodiscard]] bool scan(const WholeLines& block, Scalar seed) const override {
    const Op op;
    const Total start = seed_of(op, seed, {}).total;
    if constexpr (kTakesRows) {
      if (block.row == RowHolds::line) {
        scan_rows_of_doubles(op, start, block);
        return true;
      }
    }
    if constexpr (detail::kHasQuickForm<Op>) {
      using Quick = typename Op::Quick;
      const auto risk = [&] { return scan_side_by_side(op, Quick(), Quick::narrow(start), block); };
      if (Quick::holds(start) && in_widest_vectors(risk) < Quick::kSafe) return true;
    }
    scan_side_by_side(op, detail::Careful<Op>{op}, start, block);
    return true;
  }

  void reduce(LineState& state, const Values& values, UnitTotal& unit) const override {
    Line line(state);
    for (u64 first = 0; first < values.count;) {
      if constexpr (detail::kHasQuickForm<Op>) {
        if (Strip strip; line.template takes_strip<false>(values, first, strip)) {
          for (const auto& sums : strip.totals) line.add_run(Op::Quick::widen(sums), false);
          state.is_at_start = false;
          first += kStrip;
          continue;
        }
      }
      const Run run(values, nullptr, first, kRun, std::exchange(state.is_at_start, false));
      const bool has_head = run.has_head();
      bool unused = false;
      line.add_run(reduce_run(Op(), run, line.seed, unused), has_head);
      unit.has_head |= has_head;
      first += kRun;
    }
    unit.total = reinterpret_bytes<Carry>(line.prefixes.strips);
  }

  void skip(LineState& state, const UnitTotal& unit) const override {
    Line line(state);
    if (unit.has_head) line.forget();
    line.prefixes.strips = reinterpret_bytes<Total>(unit.total);
    state.is_at_start = false;
    state.runs += kUnitRuns;
    line.end_unit_if_whole();
  }

 private:
  template <class Some = Op>
  static auto quick_total() {
    if constexpr (detail::kHasQuickForm<Some>) {
      return Some::Quick::identity();
    } else {
      return 0;
    }
  }

  /// In the quick form: the total of each run, and of each run up to each element.
  struct Strip {
    std::array<decltype(quick_total()), kStripRuns> totals;
    std::array<std::array<decltype(quick_total()), kRun>, kStripRuns> within;
  };

  /// False if the quick form does not serve.
  template <bool kKeepsAll>
  static bool fill_strip(const Run run, const Total& seed, Strip& strip) {
    using Quick = typename Op::Quick;
    // Vectors find the risk afterwards if the totals are kept. A sum's lies in its terms alone.
    constexpr bool kIsSum = std::is_base_of_v<detail::PlainSum<typename Quick::Total>, Quick>;
    decltype(strip.totals) totals;
    totals.fill(Quick::identity());
    if (run.starts_line && !Quick::holds(seed)) return false;
    if (run.starts_line) totals[0] = Quick::narrow(seed);
    u32 risk = 0;
#pragma GCC unroll 4
    for (u64 i = 0; i < kRun; ++i) {
      // The processor does not foresee four short streams.
      __builtin_prefetch(run.terms + 4 * kKiB + i * kStripRuns * sizeof(Value));
#pragma GCC unroll 4
      for (u64 each = 0; each < kStripRuns; ++each) {
        const Value value = run.template load<1>(each * kRun + i).at[0];
        totals[each] = Quick::step(totals[each], value);
        if (!kIsSum && !kKeepsAll) risk = std::max(risk, Quick::risk(totals[each], value));
        if (kKeepsAll) strip.within[each][i] = totals[each];
      }
    }
    for (u64 each = 0; (kIsSum || kKeepsAll) && each < kStripRuns; ++each) {
      for (u64 i = 0; i < kRun; ++i) {
        risk = std::max(risk, Quick::risk(kIsSum ? Quick::identity() : strip.within[each][i],
                                          run.template load<1>(each * kRun + i).at[0]));
      }
    }
    strip.totals = totals;
    return risk < Quick::kSafe;
  }

  /// A line's state in the operator's own types.
  struct Line {
    LineState& state;
    Prefixes<Total> prefixes;
    Seed<Op> seed;

    explicit Line(LineState& of)
        : state(of),
          prefixes(reinterpret_bytes<Prefixes<Carry>>(of.prefixes).each([](const Carry& carry) {
            return reinterpret_bytes<Total>(carry);
          })),
          seed(seed_of(Op(), of.seed, of.first_output)) {}

    Line(const Line&) = delete;
    Line& operator=(const Line&) = delete;

    ~Line() {
      state.prefixes = reinterpret_bytes<decltype(state.prefixes)>(
          prefixes.each([](const Total& total) { return reinterpret_bytes<Carry>(total); }));
    }

    void forget() { prefixes = {Op::identity(), Op::identity(), Op::identity(), Op::identity()}; }

    static void fold(Total& outer, Total& inner) {
      outer = Op::combine(outer, std::exchange(inner, Op::identity()));
    }

    void add_run(const Total& total, bool has_head) {
      if (has_head) forget();
      prefixes.runs = Op::combine(prefixes.runs, total);
      if (++state.runs % kStripRuns == 0) fold(prefixes.strips, prefixes.runs);
    }

    void end_unit_if_whole() {
      if (state.runs % kUnitRuns != 0) return;
      fold(prefixes.units, prefixes.strips);
      if (state.runs / kUnitRuns % detail::kGroupUnits == 0) fold(prefixes.groups, prefixes.units);
    }

    /// Takes four runs side by side, since each alone would wait for every step before. False if
    /// they are not whole and plain.
    template <bool kKeepsAll = true>
    bool takes_strip(const Values& values, u64 first, [[maybe_unused]] Strip& strip) const {
      const Run run(values, nullptr, first, kStrip, state.is_at_start);
      if (values.count - first < kStrip || run.has_head()) return false;
      if constexpr (detail::kHasQuickForm<Op> && (Op::kOutputs == Outputs::nested || !kKeepsAll)) {
        return in_widest_vectors([&] { return fill_strip<kKeepsAll>(run, seed.total, strip); });
      }
      return false;
    }
  };

  /// False, with nothing done, if the prefixes do not suit the quick form.
  bool scan_strip([[maybe_unused]] Line& line, [[maybe_unused]] const Strip& strip,
                  [[maybe_unused]] char* results) const {
    if constexpr (Op::kOutputs == Outputs::nested) {
      using Quick = typename Op::Quick;
      auto* outputs = reinterpret_cast<Value*>(results);
      const u64 shift = exclusive_ ? 1 : 0;
      for (u64 run = 0; run < kStripRuns; ++run, outputs += kRun) {
        const Total before = line.prefixes.all(Op());
        const typename Quick::View view(line.prefixes, before);
        if (run == 0 && !view.is_sound) return false;
        if (run == 0 && exclusive_) {
          outputs[0] = line.state.is_at_start ? line.seed.first_output : Op::lower(before);
        }
        for (u64 i = 0; i < kRun; ++i)
          outputs[i + shift] = Quick::lower(view(strip.within[run][i]));
        line.add_run(Quick::widen(strip.totals[run]), false);
        line.end_unit_if_whole();
      }
      line.state.is_at_start = false;
      line.state.last = reinterpret_bytes<Scalar>((outputs + shift)[-1]);
    }
    return true;
  }

  [[gnu::noinline]] auto scan_one(const Line& line, const Run& run, bool has_head,
                                  bool quickly) const {
    const Seed<Op> seed = line.seed;
    const Prefixes<Total> prefixes = line.prefixes;
    return scan_run(Op(), run, seed, has_head, exclusive_, prefixes, quickly);
  }

  bool exclusive_;
};

}  // namespace

std::unique_ptr<Arithmetic> Arithmetic::create_ordered(const Plan& plan) {
  return with_run_size(plan, [&](auto run) {
    return with_operator<run.value>(plan, [&]<class Op>(Op /*op*/) -> std::unique_ptr<Arithmetic> {
      if constexpr (Op::kOutputs != Outputs::exact)
        return std::make_unique<OrderedArithmetic<Op>>(plan.exclusive);
      return nullptr;
    });
  });
}

}  // namespace surewarp::scan
