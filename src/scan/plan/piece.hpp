#pragma once

#include <array>

#include "scan/plan/types.hpp"
#include "surewarp/scan/order.hpp"

namespace surewarp::scan {

using detail::kGroupSize;
using detail::kGroupTiles;
using detail::kRunSize;
using detail::kRunVectors;
using detail::kTileRuns;
using detail::kTileSize;
using detail::kTileWarps;
using detail::kWarpRuns;

/// What to compute, once the caller's options are checked.
struct Plan {
  Type input_type;
  Type output_type;
  Operator op;
  bool exclusive = false;
  bool find_overflow = false;
  bool has_initial = false;
  Scalar seed = 0;          ///< goes in front of each segment: the initial value or the identity
  Scalar first_output = 0;  ///< of an exclusive scan; it is +0.0 where the seed is -0.0
};

[[nodiscard]] Plan make_plan(Type input, Type output, const Options& options);

/// The elements in one of the plan's groups.
[[nodiscard]] inline u64 group_size(const Plan& plan) {
  return size_of(plan.output_type) == 8 ? kGroupSize<u64> : kGroupSize<u32>;
}

/// The bytes of an operator's accumulator.
using Carry = std::array<u64, 2>;

/// Elements to scan, starting at a multiple of the group size in their array.
struct Piece {
  const void* input;
  void* output;  ///< may be `input`
  u64 count;
  Segments segments{};
  u64 origin = 0;  ///< the index in `segments` of the first element
  bool starts_array = true;
  Carry carry{};  ///< or else the total of the earlier pieces
};

struct Outcome {
  Carry total;
  /// The first element that takes the running value out of range. An exclusive scan leaves out
  /// those that end a segment, except at the end of the piece.
  u64 first_overflow;
  bool offsets_are_bad = false;
};

/// The output that a total stands for.
[[nodiscard]] Scalar total_as_output(const Plan& plan, const Carry& total);

/// For the first output that is out of range.
[[nodiscard]] OverflowError overflow_error(const Plan& plan, u64 index);

}  // namespace surewarp::scan
