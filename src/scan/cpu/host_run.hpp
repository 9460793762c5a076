#pragma once

// How the exact and the ordered arithmetic read values in host memory.

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "scan/cpu/arithmetic.hpp"
#include "scan/plan/operators.hpp"

namespace surewarp::scan {

inline constexpr std::array<u8, Arithmetic::kMostValues + 1> kNoHeads{};

template <class Value>
struct HostRun {
  static constexpr u32 kPack = 1;

  struct Heads {
    const u8* flags;

    bool operator[](u32 i) const { return flags[i] != 0; }
    [[nodiscard]] Heads from(u32 first) const { return {flags + first}; }
  };

  const char* terms;
  const char* factors;
  char* results;
  u32 size;
  bool starts_line;
  Heads heads;

  HostRun(const Values& values, char* all_results, u64 first, u64 count, bool is_at_start)
      : terms(values.terms + first * kBytes),
        factors(values.factors + (kIsAffine<Value> ? first * kBytes : 0)),
        results(all_results == nullptr ? nullptr : all_results + first * kBytes),
        size(static_cast<u32>(count)),
        starts_line(is_at_start),
        heads{values.heads != nullptr ? values.heads + first : kNoHeads.data()} {}

  template <u32>
  [[nodiscard]] detail::Pack<Value, 1> load(u64 i) const {
    if constexpr (kIsAffine<Value>) {
      using Real = decltype(Value::a);
      return {
          {{reinterpret_cast<const Real*>(terms)[i], reinterpret_cast<const Real*>(factors)[i]}}};
    } else {
      return {{reinterpret_cast<const Value*>(terms)[i]}};
    }
  }

  void store(u64 i, const detail::Pack<Value, 1>& pack) const {
    if constexpr (kIsAffine<Value>) {
      reinterpret_cast<decltype(Value::b)*>(results)[i] = pack.at[0].b;
    } else {
      reinterpret_cast<Value*>(results)[i] = pack.at[0];
    }
  }

  [[nodiscard]] bool has_head() const {
    return heads.flags != kNoHeads.data() && std::memchr(heads.flags, 1, size) != nullptr;
  }

 private:
  static constexpr u64 kBytes = sizeof(Value) / (kIsAffine<Value> ? 2 : 1);
};

/// In the operator's own form or its quick one. Returns the greatest risk, or for an exact operator
/// whether an output overflows.
template <class Op, class Form, class Total>
u32 scan_side_by_side(const Op& op, const Form& form, const Total seed, const WholeLines block) {
  using Value = typename Op::Value;
  constexpr bool kIsNested = Op::kOutputs == Outputs::nested;
  std::array<Total, WholeLines::kMostLines> totals;
  std::array<Total, WholeLines::kMostLines> runs_before;
  std::fill_n(totals.begin(), block.lines, seed);
  std::fill_n(runs_before.begin(), kIsNested ? block.lines : 0, form.identity());
  u32 risk = 0;
  for (u64 at = 0; at < block.length; ++at) {
    const HostRun<Value> row({block.terms[at], block.factors[at]}, block.results[at], 0,
                             block.lines, false);
    // The processor does not foresee a jump to another page.
    for (u64 byte = 0; byte < block.lines * sizeof(Value); byte += 64) {
      __builtin_prefetch(block.terms[at + 2] + byte, 0, 2);
      __builtin_prefetch(block.results[at + 2] + byte, 1, 2);
    }
    for (u64 line = 0; line < block.lines; ++line) {
      const Value value = row.template load<1>(line).at[0];
      if constexpr (Op::kOutputs == Outputs::exact)
        risk |= op.overflows(totals[line], op.lift(value));
      Total total = totals[line] = form.step(totals[line], value);
      risk = std::max(risk, form.risk(total, value));
      if constexpr (kIsNested) {
        total = form.combine(runs_before[line], total);
        risk = std::max(risk, form.risk(total, value));
      }
      row.store(line, {{form.lower(total)}});
    }
    if constexpr (kIsNested) {
      for (u64 line = 0; (at + 1) % kRunSize<Value> == 0 && line < block.lines; ++line) {
        runs_before[line] =
            form.combine(runs_before[line], std::exchange(totals[line], form.identity()));
      }
    }
  }
  return Op::kOutputs == Outputs::exact ? risk >> 31 : risk;
}

}  // namespace surewarp::scan
