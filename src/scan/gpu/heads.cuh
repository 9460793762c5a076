#pragma once

#include "scan/plan/heads.hpp"
#include "scan/plan/piece.hpp"
#include "surewarp/scan/kernel.cuh"

// How a warp reads the flags or keys of its runs.
namespace surewarp::scan {

using detail::WarpRange;

/// For a whole range of aligned marks. Neighbouring lanes read neighbouring packs, and each lane
/// then collects the bits of its run's packs.
template <u32 kPack, class Mark>
__device__ u64 heads_by_packs(ByMarks<Mark> by, const WarpRange& range) {
  constexpr u32 kLanes = detail::kWarpSize;
  const Mark* first = by.marks + range.start + range.lane * kPack;
  u64 column = 0;
  UNROLLED for (u32 row = 0; row < kRunVectors; ++row) {
    const Mark* own = first + row * kLanes * kPack;
    const auto pack = *reinterpret_cast<const detail::Pack<Mark, kPack>*>(own);
    Mark other = by.are_keys ? own[row == 0 && own == by.marks ? 0 : -1] : Mark{};
    UNROLLED for (u32 i = 0; i < kPack; ++i) {
      if (pack.at[i] != other) column |= u64{1} << (row * kPack + i);
      if (by.are_keys) other = pack.at[i];
    }
  }
  using Column = std::conditional_t<(kRunVectors * kPack > 32), u64, u32>;
  u64 mask = 0;
  UNROLLED for (u32 i = 0; i < kRunVectors; ++i) {
    const u32 pack = range.lane * kRunVectors + i;
    const Column held = detail::shuffle_from(static_cast<Column>(column), pack % kLanes);
    mask |= u64{held >> (pack / kLanes * kPack) & ((1U << kPack) - 1)} << (i * kPack);
  }
  return mask;
}

/// The mask of the heads in this lane's run. Not inlined, so that all operators share its code.
template <u32 kPack>
__device__ __attribute__((noinline)) u64 marked_heads(Segments segments, WarpRange range) {
  constexpr u32 kRun = kRunVectors * kPack;
  return with_marks(segments, [&](auto by) {
    const auto address = reinterpret_cast<std::uintptr_t>(by.marks);
    if (range.size == kRun * detail::kWarpSize && address % (kPack * sizeof *by.marks) == 0)
      return heads_by_packs<kPack>(by, range);
    return detail::heads_of_run<kRun>(by, range);
  });
}

}  // namespace surewarp::scan
