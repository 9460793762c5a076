#pragma once

#include "scan/plan/locator.hpp"
#include "scan/plan/types.hpp"

namespace surewarp::scan {

using detail::kGroupSize;
using detail::kRunSize;
using detail::kUnitRuns;
using detail::kUnitSize;

/// What to compute, once the caller's options are checked. Elements are cast to values, and the
/// results cast to outputs. If the output's type cannot hold all of the input's, values have 64
/// bits and the casts are checked.
struct Plan {
  Type input_type;
  Type value_type;
  Type output_type;
  Operator op;
  bool recurs = false;  ///< it is a linear recurrence, whose input is `b`
  bool exclusive = false;
  bool finds_overflow = false;
  bool narrows = false;
  bool wraps = false;     ///< casts let integers wrap, and floats become infinite
  Scalar seed{};          ///< the value in front of each line and segment
  Scalar first_output{};  ///< of an exclusive scan, as a value; it is +0.0 where the seed is -0.0

  /// The low bits of a value that holds a byte.
  [[nodiscard]] HOST_DEVICE u32 unused_bits() const {
    return size_of(value_type) == 2 && size_of(output_type) == 1 ? 8 : 0;
  }

  [[nodiscard]] HOST_DEVICE u32 run_size() const {
    return detail::kRunBytes >> (cell_of(kLog2Sizes, value_type) + (recurs ? 1 : 0));
  }

  [[nodiscard]] u64 unit_size() const { return u64{kUnitRuns} * run_size(); }
  [[nodiscard]] u64 group_size() const { return detail::kGroupUnits * unit_size(); }

  [[nodiscard]] bool may_fail() const {
    return finds_overflow || (narrows && (!wraps || is_float(input_type) > is_float(output_type)));
  }
};

[[nodiscard]] Plan make_plan(Type input, Type output, const Options& options);
[[nodiscard]] Plan make_recurrence_plan(Type type);

/// The first thing that did not fit. Elements are counted in the order of the scan, through all of
/// its lines. An exclusive scan shows no line's or segment's total, except that of the last.
struct Fault {
  static constexpr u64 kNone = kNoOverflow;

  u64 key = kNone;  ///< an earlier fault has a lower one

  HOST_DEVICE static Fault of_input(u64 step) { return {2 * step}; }
  HOST_DEVICE static Fault of_output(u64 step) { return {2 * step + 1}; }

  [[nodiscard]] HOST_DEVICE u64 step() const { return key == kNone ? kNone : key / 2; }
};

[[nodiscard]] OverflowError error_for(const Plan& plan, Fault fault, const Place& place);

}  // namespace surewarp::scan
