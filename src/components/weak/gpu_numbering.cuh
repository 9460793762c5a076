#pragma once

#include "components/graph/bitmap.hpp"
#include "components/weak/warp_tile.cuh"

// `flatten` and `number_roots` for a card, with no wait for the host.
namespace surewarp::components {

/// Of 32 vertices. One look at it gives a root's label.
struct alignas(8) RootWord {
  u32 roots;
  u32 roots_before;
};

inline constexpr u32 kThreadRootWords = 8;
inline constexpr u64 kBlockRootWords = u64{kThreadRootWords} * cuda::kItemBlockSize;

struct CardNumbering {
  u32* forest;
  u64 vertices;
  RootWord* words;    ///< `bitmap_words` of them
  u32* block_counts;  ///< `blocks_for` zeros
  u32* components;
  const u32* unfinished;  ///< if this is raised, the forest stays one

  static constexpr u64 blocks_for(u64 vertices) {
    return divide_up(bitmap_words(vertices), kBlockRootWords);
  }

  /// `by_marks` is for low trees. Most parents are then roots, which their marks tell, and those
  /// stay in cache when the forest does not.
  void start(bool by_marks) const;
};

/// The sum over all of the block's earlier threads, and over all threads.
__device__ inline u32 sum_before_thread(u32 value, u32& total) {
  __shared__ u32 warp_sums[kBlockWarps];
  const u32 through_lane = sum_through_lane(value);
  __syncthreads();
  if (own_lane() == cuda::kWarpSize - 1) warp_sums[threadIdx.x / cuda::kWarpSize] = through_lane;
  __syncthreads();
  u32 before = through_lane - value;
  total = 0;
  UNROLLED for (u32 warp = 0; warp < kBlockWarps; ++warp) {
    before += warp < threadIdx.x / cuda::kWarpSize ? warp_sums[warp] : 0;
    total += warp_sums[warp];
  }
  return before;
}

static __global__ void __launch_bounds__(cuda::kItemBlockSize)
    mark_roots_kernel(CardNumbering numbering, bool climbs) {
  __shared__ u32 warp_counts[kBlockWarps];
  const WarpTile tile(numbering.vertices);
  u32 roots[kLaneVertices];
  tile.load(numbering.forest, roots);
  u32 count = 0;
  UNROLLED for (u32 i = 0; i < kLaneVertices; ++i) {
    const u32 bits = __ballot_sync(cuda::kFullWarp, tile.has(i) && roots[i] == tile.vertex(i));
    if (own_lane() == 0 && tile.has(i)) numbering.words[tile.vertex(i) / 32] = {bits, 0};
    count += count_ones(bits);
  }
  if (own_lane() == 0) warp_counts[threadIdx.x / cuda::kWarpSize] = count;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (u32 warp = 1; warp < kBlockWarps; ++warp) count += warp_counts[warp];
    if (count > 0) fetch_add(numbering.block_counts + tile.vertex(0) / 32 / kBlockRootWords, count);
  }
  if (climbs) tile.climb(numbering.forest, roots);
}

static __global__ void __launch_bounds__(cuda::kItemBlockSize)
    flatten_by_marks_kernel(CardNumbering numbering) {
  const WarpTile tile(numbering.vertices);
  u32 found[kLaneVertices];
  tile.load(numbering.forest, found);
  tile.climb(numbering.forest, found, [&](u32 vertex) {
    return (numbering.words[vertex / 32].roots >> (vertex % 32) & 1) != 0;
  });
}

static __global__ void __launch_bounds__(cuda::kItemBlockSize)
    rank_roots_kernel(CardNumbering numbering) {
  const u64 first = blockIdx.x * kBlockRootWords + u64{threadIdx.x} * kThreadRootWords;
  const u64 words = bitmap_words(numbering.vertices);
  u32 counts[kThreadRootWords];
  u32 own = 0;
  UNROLLED for (u32 i = 0; i < kThreadRootWords; ++i) {
    own += counts[i] = first + i < words ? count_ones(numbering.words[first + i].roots) : 0;
  }
  u32 share = 0;
  for (u32 block = threadIdx.x; block < blockIdx.x; block += cuda::kItemBlockSize)
    share += numbering.block_counts[block];
  u32 before_block = 0;
  u32 in_block = 0;
  sum_before_thread(share, before_block);
  u32 rank = before_block + sum_before_thread(own, in_block);
  UNROLLED for (u32 i = 0; i < kThreadRootWords; rank += counts[i++]) {
    if (first + i < words) numbering.words[first + i].roots_before = rank;
  }
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0)
    *numbering.components = before_block + in_block;
}

static __global__ void __launch_bounds__(cuda::kItemBlockSize)
    label_kernel(CardNumbering numbering) {
  const WarpTile tile(numbering.vertices);
  u32 roots[kLaneVertices];
  tile.load(numbering.forest, roots);
  if (*numbering.unfinished != 0) return;
  RootWord words[kLaneVertices];
  UNROLLED for (u32 i = 0; i < kLaneVertices; ++i) {
    words[i] = numbering.words[tile.has(i) ? roots[i] / 32 : 0];
  }
  UNROLLED for (u32 i = 0; i < kLaneVertices; ++i) {
    const u32 earlier = words[i].roots & ((1U << (roots[i] % 32)) - 1);
    if (tile.has(i)) numbering.forest[tile.vertex(i)] = words[i].roots_before + count_ones(earlier);
  }
}

inline void CardNumbering::start(bool by_marks) const {
  constexpr u32 kThreads = cuda::kItemBlockSize;
  cuda::launch("mark the roots", mark_roots_kernel, tile_blocks(vertices), kThreads, *this,
               !by_marks);
  if (by_marks)
    cuda::launch("flatten the forest", flatten_by_marks_kernel, tile_blocks(vertices), kThreads,
                 *this);
  cuda::launch("rank the roots", rank_roots_kernel, blocks_for(vertices), kThreads, *this);
  cuda::launch("number the components", label_kernel, tile_blocks(vertices), kThreads, *this);
}

}  // namespace surewarp::components
