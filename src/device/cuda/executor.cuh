#pragma once

#include "device/cuda/gpu.hpp"
#include "device/cuda/hardware.cuh"
#include "device/host_device.hpp"

namespace surewarp::cuda {

inline constexpr u32 kWarpSize = 32;
inline constexpr u32 kFullWarp = 0xFFFFFFFF;
inline constexpr u32 kItemBlockSize = 256;

/// Defined in merge_sort.cuh.
template <class Item, class Less>
void merge_sort(Item* items, u64 count, Less less, void* spare);

template <class Item>
__global__ void __launch_bounds__(kItemBlockSize) for_each_kernel(u64 count, Item item) {
  const u64 index = u64{blockIdx.x} * kItemBlockSize + threadIdx.x;
  if (index < count) item(index);
}

inline constexpr u32 kCollectWordsPerThread = 4;

/// A block reserves its slots with one atomic addition. Each warp then lists its members in
/// shared memory, so that neighbouring lanes emit neighbouring slots.
template <class Mask, class Emit>
__global__ void __launch_bounds__(kItemBlockSize)
    collect_kernel(u64 words, u64 capacity, unsigned long long* total, Mask mask, Emit emit) {
  constexpr u32 kWarps = kItemBlockSize / kWarpSize;
  constexpr u32 kListSize = 512;
  __shared__ u32 warp_counts[kWarps];
  __shared__ u64 block_start;
  __shared__ unsigned short lists[kWarps][kListSize];
  const u32 lane = threadIdx.x % kWarpSize;
  const u32 warp = threadIdx.x / kWarpSize;
  const u64 first_word = (u64{blockIdx.x} * kWarps + warp) * kWarpSize * kCollectWordsPerThread;

  u32 masks[kCollectWordsPerThread];
  u32 own = 0;
  UNROLLED for (u32 i = 0; i < kCollectWordsPerThread; ++i) {
    const u64 word = first_word + i * kWarpSize + lane;
    masks[i] = word < words ? mask(word) : 0;
    own += count_ones(masks[i]);
  }
  u32 through_lane = own;
  UNROLLED for (u32 step = 1; step < kWarpSize; step *= 2) {
    const u32 before = __shfl_up_sync(kFullWarp, through_lane, step);
    if (lane >= step) through_lane += before;
  }
  if (lane == kWarpSize - 1) warp_counts[warp] = through_lane;
  __syncthreads();
  if (threadIdx.x == 0) {
    u32 count = 0;
    for (const u32 warp_count : warp_counts) count += warp_count;
    block_start = count > 0 ? atomicAdd(total, static_cast<unsigned long long>(count)) : 0;
  }
  __syncthreads();

  u64 start = block_start;
  for (u32 earlier = 0; earlier < warp; ++earlier) start += warp_counts[earlier];
  const u32 count = warp_counts[warp];
  if (start + count > capacity) return;
  u32 next = through_lane - own;
  for (u32 done = 0; done < count; done += kListSize) {
    UNROLLED for (u32 i = 0; i < kCollectWordsPerThread; ++i) {
      for (; masks[i] != 0 && next < done + kListSize; masks[i] &= masks[i] - 1) {
        lists[warp][next++ - done] = (i * kWarpSize + lane) * 32 + trailing_zeros(masks[i]);
      }
    }
    __syncwarp();
    for (u32 i = lane; i < kListSize && done + i < count; i += kWarpSize) {
      emit(start + done + i, first_word * 32 + lists[warp][i]);
    }
    __syncwarp();
  }
}

/// Runs write-once algorithms on a card. `CpuExecutor` documents the members.
class CudaExecutor {
 public:
  explicit CudaExecutor(Gpu& gpu) : gpu_(&gpu) {}

  [[nodiscard]] Gpu& gpu() const { return *gpu_; }

  template <class T>
  [[nodiscard]] Array<T> allocate(u64 size) const {
    return gpu_->allocate<T>(size);
  }

  template <class T>
  const T* share(const T* values, u64 size, Array<T>& storage) const {
    if (storage.size() < size) {
      storage = {};
      storage = allocate<T>(size);
    }
    gpu_->copy(storage.data(), values, size * sizeof(T));
    return storage.data();
  }

  template <class T>
  void download(T* host, const T* values, u64 size) const {
    gpu_->copy(host, values, size * sizeof(T));
  }

  template <class Item>
  void for_each(const char* what, u64 count, Item item) const {
    launch(what, for_each_kernel<Item>, divide_up(count, kItemBlockSize), kItemBlockSize, count,
           item);
  }

  template <class Mask, class Emit>
  u64 collect(const char* what, u64 words, u64 capacity, Mask mask, Emit emit) const {
    unsigned long long total = 0;
    auto* counter = static_cast<unsigned long long*>(gpu_->scratch(sizeof total));
    gpu_->zero(counter, sizeof total);
    launch(what, collect_kernel<Mask, Emit>,
           divide_up(words, u64{kItemBlockSize} * kCollectWordsPerThread), kItemBlockSize, words,
           capacity, counter, mask, emit);
    download(&total, counter, 1);
    return total;
  }

  u64 select_flagged(const u8* flags, u64 count, u32* positions) const {
    return gpu_->select_flagged(flags, count, positions);
  }

  void sort_pairs(SortBuffers& buffers, u64 count, int low_bit, int high_bit) const {
    gpu_->sort_pairs(buffers, count, low_bit, high_bit);
  }

  template <class Item, class Less>
  void sort_groups(Item* items, u64 count, Less less, void* spare) const {
    merge_sort(items, count, less, spare);
  }

 private:
  Gpu* gpu_;
};

}  // namespace surewarp::cuda
