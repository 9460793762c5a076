#pragma once

// A merge sort for items that are already in order of their groups, of which most are short. Each
// block sorts a tile in shared memory, and runs are then merged in pairs. Threads share a merge by
// its merge path (Odeh et al., "Merge Path: parallel merging made simple", 2012).
//
// Unlike CUB's, a pass moves only the strips that hold an item out of place: those of the one
// group that lies in both runs. The loops that compare are not unrolled, as `less` is long.

#include "device/cuda/executor.cuh"

namespace surewarp::cuda {

/// Few, as a comparison may wait long for memory; odd, so that threads start in different banks.
inline constexpr u32 kMergedByThread = 3;
inline constexpr u32 kStripSize = kWarpSize * kMergedByThread;
inline constexpr u32 kMergedByBlock = kItemBlockSize * kMergedByThread;

/// Two neighbouring runs.
struct RunPair {
  /// Those that hold `place`, where `count` items lie in runs of `width`.
  __device__ RunPair(u32 place, u32 width, u32 count)
      : begin(place - place % (2 * width)),
        middle(count - begin > width ? begin + width : count),
        end(count - middle > width ? middle + width : count) {}

  u32 begin;
  u32 middle;
  u32 end;
};

/// Writes one thread's part of the merged runs, from `first` on.
template <class Item, class Less>
__device__ void merge_part(const Item* from, Item* to, RunPair runs, u32 first, const Less& less) {
  const u32 right_size = runs.end - runs.middle;
  u32 left = first - runs.begin > right_size ? first - right_size : runs.begin;
  for (u32 high = first < runs.middle ? first : runs.middle; left < high;) {
    const u32 guess = (left + high) / 2;
    const Item left_item = from[guess];
    const Item right_item = from[runs.middle + (first - guess) - 1];
    if (less(right_item, left_item)) {
      high = guess;
    } else {
      left = guess + 1;
    }
  }
  u32 right = runs.middle + (first - left);
  const auto item_at = [&](u32 place) { return from[place < runs.end ? place : runs.begin]; };
  Item left_item = item_at(left);
  Item right_item = item_at(right);
  const u32 end = runs.end - first > kMergedByThread ? first + kMergedByThread : runs.end;
#pragma unroll 1
  for (u32 place = first; place < end; ++place) {
    const bool takes_right =
        right < runs.end && (left == runs.middle || less(right_item, left_item));
    to[place] = takes_right ? right_item : left_item;
    const Item next = item_at(takes_right ? ++right : ++left);
    if (takes_right) {
      right_item = next;
    } else {
      left_item = next;
    }
  }
}

template <class Item, class Less>
__global__ void __launch_bounds__(kItemBlockSize)
    sort_tiles_kernel(Item* items, u32 count, Less less) {
  __shared__ Item tiles[2][kMergedByBlock];
  const u32 start = blockIdx.x * kMergedByBlock;
  const u32 size = count - start < kMergedByBlock ? count - start : kMergedByBlock;
  Item* tile = tiles[0];
  for (u32 i = threadIdx.x; i < size; i += kItemBlockSize) tile[i] = items[start + i];
  __syncthreads();

  const u32 first = threadIdx.x * kMergedByThread;
#pragma unroll 1
  for (u32 next = first + 1; next < first + kMergedByThread && next < size; ++next) {
    const Item item = tile[next];
    u32 place = next;
#pragma unroll 1
    for (; place > first; --place) {
      const Item earlier = tile[place - 1];
      if (!less(item, earlier)) break;
      tile[place] = earlier;
    }
    tile[place] = item;
  }
  __syncthreads();
  for (u32 width = kMergedByThread, turn = 1; width < size; width *= 2, turn ^= 1) {
    if (first < size) merge_part(tile, tiles[turn], RunPair(first, width, size), first, less);
    tile = tiles[turn];
    __syncthreads();
  }
  for (u32 i = threadIdx.x; i < size; i += kItemBlockSize) items[start + i] = tile[i];
}

/// Each warp merges a strip into `merged`, unless all of it stays in place, and says which.
template <class Item, class Less>
__global__ void __launch_bounds__(kItemBlockSize)
    merge_strips_kernel(const Item* items, u32 count, u32 width, Less less, Item* merged,
                        u8* moved) {
  const u32 thread = blockIdx.x * kItemBlockSize + threadIdx.x;
  const u32 first = thread * kMergedByThread;
  if (first >= count) return;
  const u32 strip = thread / kWarpSize;
  const u32 start = strip * kStripSize;
  const RunPair runs(start, width, count);
  const bool is_left = start < runs.middle;
  const bool moves =
      runs.middle < runs.end && less(items[is_left ? runs.middle : start],
                                     items[(is_left ? start + kStripSize : runs.middle) - 1]);
  if (first == start) moved[strip] = moves ? 1 : 0;
  if (moves) merge_part(items, merged, runs, first, less);
}

template <class Item>
__global__ void __launch_bounds__(kItemBlockSize)
    return_strips_kernel(Item* items, u32 count, const Item* merged, const u8* moved) {
  const u32 strip = (blockIdx.x * kItemBlockSize + threadIdx.x) / kWarpSize;
  const u32 first = strip * kStripSize + threadIdx.x % kWarpSize;
  if (first >= count || moved[strip] == 0) return;
  UNROLLED for (u32 i = 0; i < kStripSize; i += kWarpSize) {
    if (first + i < count) items[first + i] = merged[first + i];
  }
}

template <class Item, class Less>
void merge_sort(Item* items, u64 item_count, Less less, void* spare) {
  const auto count = static_cast<u32>(item_count);  // at most 2^30
  auto* merged = static_cast<Item*>(spare);
  auto* moved = reinterpret_cast<u8*>(merged + count);
  const u64 blocks = divide_up(count, kMergedByBlock);
  launch("sort tiles", sort_tiles_kernel<Item, Less>, blocks, kItemBlockSize, items, count, less);
  for (u32 width = kMergedByBlock; width < count; width *= 2) {
    launch("merge strips", merge_strips_kernel<Item, Less>, blocks, kItemBlockSize, items, count,
           width, less, merged, moved);
    launch("return strips", return_strips_kernel<Item>, blocks, kItemBlockSize, items, count,
           merged, moved);
  }
}

}  // namespace surewarp::cuda
