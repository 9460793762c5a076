#pragma once

#include "device/cuda/hardware.cuh"
#include "scan/gpu/launch.hpp"
#include "surewarp/scan/tile.cuh"

namespace surewarp::scan {

using detail::kVectorBytes;
using detail::kWarpSize;
using detail::TilePlace;

/// Splits the lowest digit off an index into the axes `across`.
__device__ inline u64 split_index(const Launch& launch, u32 axis, u64& index) {
  const u64 size = launch.piece.layout.across[axis].size;
  __extension__ using Wide = unsigned __int128;
  const auto quotient = static_cast<u64>(Wide{index} * launch.reciprocals[axis] >> 64);
  const u64 rest = index - quotient * size;
  index = quotient + (rest >= size ? 1 : 0);
  return rest >= size ? rest - size : rest;
}

/// Calls `visit(axis, digit)`.
template <class Visit>
__device__ void for_each_digit(const Launch& launch, u64 index, Visit visit) {
  const u32 rank = launch.piece.layout.rank;
  SUREWARP_UNROLL(1)
  for (u32 axis = 0; axis < rank; ++axis) {
    const u64 digit = axis + 1 < rank ? split_index(launch, axis, index) : index;
    visit(axis, static_cast<i64>(digit));
  }
}

/// What this thread's run holds of one array.
struct Stretch {
  u32 thread = detail::held(threadIdx.x);
  u64 line;
  u64 position;
  i64 offset = 0;  ///< of the first element, unless the array winds
  u32 size;

  __device__ Stretch(const Launch& launch, const TilePlace& place, u32 run_size, Role role) {
    const Layout& layout = launch.piece.layout;
    const u32 log_lines = launch.grid.log_lines;
    line = u64{place.panel} << log_lines | (thread & ((1U << log_lines) - 1));
    position = (u64{place.tile} * (kUnitRuns >> log_lines) + (thread >> log_lines)) * run_size;
    size = line < launch.lines ? detail::part_before(layout.along.size, position, run_size) : 0;
    offset = static_cast<i64>(position) * layout.along.steps[role];
    if (launch.callers_lines == 1) return;
    for_each_digit(launch, line, [&](u32 axis, i64 digit) {
      offset += digit * layout.across[axis].steps[role];
      const Packing& packing = launch.packing;
      if (axis == packing.axis) size *= u64(digit) < packing.full ? packing.lines : packing.rest;
    });
  }
};

}  // namespace surewarp::scan
