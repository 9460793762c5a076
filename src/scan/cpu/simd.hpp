#pragma once

#include "scan/plan/operators.hpp"

// The CPU's inner loops.
namespace surewarp::scan {

inline constexpr u64 kLineBytes = 64;

/// A hint for the input that comes 2 KiB and `line` cache lines after `place`.
inline void prefetch_ahead(const void* place, u64 line) {
  prefetch(static_cast<const char*>(place) + 2 * kKiB + line * kLineBytes);
}

/// Turns input elements of another type into the values of the plan's operator.
void convert(const Plan& plan, const void* input, u64 count, void* values);

/// Writes `count` of the operator's values as the piece's outputs from `start` on. Those of a large
/// piece go past the caches, and other threads see them only after `finish_stores`.
void store_outputs(const Plan& plan, const Piece& piece, u64 start, u64 count, const void* values);
void finish_stores();

/// Sums of one whole warp of 32 runs, with no head among them.
template <class Value>
struct WarpSums {
  using Accumulator = typename Sum<Value>::Accumulator;

  /// Gives the total from the warp's start through each run.
  static void reduce(const Value* input, Accumulator* totals);

  /// Starts from the prefixes at the 33 edges of the runs. Returns false if a sum overflowed, or if
  /// a NaN has yet to be made uniform.
  static bool write(const Value* input, const Accumulator* edges, bool exclusive, Value* output);
};

}  // namespace surewarp::scan
