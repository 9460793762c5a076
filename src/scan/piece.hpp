#pragma once

#include "core/integers.hpp"
#include "scan/operators.hpp"

// Every device combines elements in this order, which depends on their indices alone. It defines
// the bits of a floating-point result, so none of these numbers may be tuned for floats.
//
//   run    176 bytes of output   its elements from the left
//   warp   32 runs               doubling: at distance 1, 2, 4, 8 and 16
//   tile   8 warps               from the left
//   group  32 tiles              doubling
//   all groups                   from the left
//
// A run's outputs go on from the left from its prefix, but its last output is the next run's
// prefix. An exclusive scan is thus the inclusive one moved by one place, bit for bit.
namespace surewarp::scan {

inline constexpr u32 kVectorBytes = 16;
inline constexpr u32 kRunVectors = 11;  // odd, so that a warp's runs start in different banks
inline constexpr u32 kWarpRuns = 32;
inline constexpr u32 kTileWarps = 8;
inline constexpr u32 kTileRuns = kTileWarps * kWarpRuns;
inline constexpr u32 kGroupTiles = 32;

template <class Value>
inline constexpr u32 kRunSize = kRunVectors * kVectorBytes / sizeof(Value);
template <class Value>
inline constexpr u32 kTileSize = kTileRuns * kRunSize<Value>;
template <class Value>
inline constexpr u64 kGroupSize = u64{kGroupTiles} * kTileSize<Value>;

inline constexpr u64 kNoOverflow = ~u64{0};

/// At least one element to scan, starting at a multiple of the group size in its array.
template <class In, class Op>
struct Piece {
  const In* input;
  typename Op::Value* output;  ///< may be `input`
  u64 count;
  bool exclusive = false;
  bool find_overflow = false;
  typename Op::Accumulator carry = Op::kIdentity;  ///< the total of all earlier pieces
  bool starts_array = true;
};

template <class Op>
struct Outcome {
  typename Op::Accumulator total;
  u64 first_overflow;  ///< the first element that takes the running value out of range
};

}  // namespace surewarp::scan
