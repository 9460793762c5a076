#pragma once

#include <cstdint>

// Every device combines elements in this order, which depends on their indices alone. It defines
// the bits of a floating-point result, so none of these numbers may be tuned.
//
//   run    176 bytes of output   its elements from the left
//   warp   32 runs               Kogge-Stone: at distance 1, 2, 4, 8 and 16
//   tile   8 warps               from the left
//   group  32 tiles              Kogge-Stone
//   all groups                   from the left
//
// A run's outputs go on from the left from its prefix, but its last output is the next run's
// prefix. An exclusive scan is thus the inclusive one moved by one place, bit for bit.
namespace surewarp::scan::detail {

using u32 = std::uint32_t;
using u64 = std::uint64_t;

inline constexpr u32 kVectorBytes = 16;
inline constexpr u32 kRunVectors = 11;  // odd, so that a warp's runs start in different banks
inline constexpr u32 kWarpRuns = 32;
inline constexpr u32 kTileWarps = 8;
inline constexpr u32 kTileRuns = kTileWarps * kWarpRuns;
inline constexpr u32 kGroupTiles = 32;

/// The elements that a thread takes from shared memory at once. There are at most 4, so that the
/// heads of a run fit one 64-bit mask.
template <class Value>
inline constexpr u32 kPackSize = kVectorBytes % sizeof(Value) != 0 ? 1
                                 : sizeof(Value) < 4               ? 4
                                                                   : kVectorBytes / sizeof(Value);

/// Types above 16 bytes have the largest odd number that fits.
template <class Value>
inline constexpr u32 kRunSize =
    sizeof(Value) <= kVectorBytes ? kRunVectors * kPackSize<Value>
                                  : (kRunVectors * kVectorBytes / sizeof(Value) - 1) | 1;
template <class Value>
inline constexpr u32 kTileSize = kTileRuns * kRunSize<Value>;
template <class Value>
inline constexpr u64 kGroupSize = u64{kGroupTiles} * kTileSize<Value>;

}  // namespace surewarp::scan::detail
