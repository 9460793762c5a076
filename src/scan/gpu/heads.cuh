#pragma once

#include "scan/gpu/stretch.cuh"

// How a thread learns of the heads in its run.
namespace surewarp::scan {

/// For a warp's whole runs of aligned marks. Each lane takes eight at a time.
template <u32 kRun, class Mark>
__device__ void mark_heads_in_packs(u32* words, ByMarks<Mark> by, u64 start) {
  constexpr u32 kPack = sizeof(Mark) > 2 ? kVectorBytes / sizeof(Mark) : 8;
  [[maybe_unused]] constexpr u32 kAtOnce = sizeof(Mark) == 8 ? 2 : sizeof(Mark) == 1 ? 8 : 4;
  SUREWARP_UNROLL(kAtOnce)
  for (u32 row = 0; row < kRun / 8; ++row) {
    const u32 byte = row * kWarpSize + threadIdx.x % kWarpSize;
    const Mark* own = by.marks + start + 8 * byte;
    Mark other = by.are_keys ? own[own == by.marks ? 0 : -1] : Mark{};
    u32 bits = 0;
    UNROLLED for (u32 first = 0; first < 8; first += kPack) {
      const auto pack = *reinterpret_cast<const detail::Pack<Mark, kPack>*>(own + first);
      UNROLLED for (u32 i = 0; i < kPack; ++i) {
        if (pack.at[i] != other) bits |= 1U << (first + i);
        if (by.are_keys) other = pack.at[i];
      }
    }
    reinterpret_cast<u8*>(words)[byte] = static_cast<u8>(bits);
  }
}

/// Called by the whole block.
template <u32 kRun>
__device__ detail::HeadMask<kRun> heads_of_run(const Launch& launch, const Stretch& own,
                                               void* scratch) {
  const Piece& piece = launch.piece;
  const u64 length = piece.layout.along.size;
  if (!piece.is_segmented()) {
    detail::HeadMask<kRun> mask;
    UNROLLED for (u32 i = 0; i < mask.kWords; ++i) mask.words[i] = launch.packing.heads[i];
    return mask;
  }
  if (!marks_each_element(piece.segments)) {
    return detail::listed_heads<kRun>(own.position, own.size, [&](u64 start, u32 size) {
      if (!piece.reversed) return listed_heads(piece.segments, start, size);
      return reversed_bits(listed_heads(piece.segments, length - start - size + 1, size)) >>
             (64 - size);
    });
  }
  auto& bits = *static_cast<detail::HeadBits<kRun>*>(scratch);
  const u64 start = own.position - threadIdx.x % kWarpSize * kRun;
  const detail::WarpRange range{start, detail::part_before(length, start, kWarpSize * kRun)};
  with_marks(piece.segments, [&](auto by) {
    if (range.size == kWarpSize * kRun && detail::holds_vectors(by.marks + start) &&
        !piece.reversed) {
      return mark_heads_in_packs<kRun>(bits.of_warp(), by, start);
    }
    detail::mark_heads<2>(bits.of_warp(), range, [&](u64 position) {
      return by.is_head(piece.reversed && position > 0 ? length - position : position);
    });
  });
  return bits.of_run();
}

}  // namespace surewarp::scan
