// CUB's sort and select, instantiated once: each costs many seconds of compiling.

#include <thrust/iterator/counting_iterator.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_select.cuh>

#include "device/cuda/gpu.hpp"
#include "device/cuda/runtime.hpp"

namespace surewarp::cuda {

u64 Gpu::select_flagged(const u8* flags, u64 count, u32* positions) {
  const CardInUse in_use(context_);
  constexpr u64 kResultBytes = 256;  // keeps CUB's part aligned
  std::size_t bytes = 0;
  const auto select = [&](u8* memory, u32* selected) {
    runtime::check(cub::DeviceSelect::Flagged(memory, bytes, thrust::counting_iterator<u32>(0),
                                              flags, positions, selected, static_cast<i64>(count)),
                   "select items");
  };
  select(nullptr, nullptr);
  auto* memory = static_cast<u8*>(scratch(kResultBytes + bytes));
  select(memory + kResultBytes, reinterpret_cast<u32*>(memory));
  u32 selected = 0;
  copy(&selected, memory, sizeof selected);
  return selected;
}

void Gpu::sort_pairs(SortBuffers& buffers, u64 count, int low_bit, int high_bit) {
  const CardInUse in_use(context_);
  cub::DoubleBuffer<u64> keys(buffers.keys, buffers.spare_keys);
  cub::DoubleBuffer<u32> values(buffers.values, buffers.spare_values);
  std::size_t bytes = 0;
  const auto sort = [&](void* memory) {
    runtime::check(cub::DeviceRadixSort::SortPairs(memory, bytes, keys, values,
                                                   static_cast<u32>(count), low_bit, high_bit),
                   "sort by key");
  };
  sort(nullptr);
  sort(scratch(bytes));
  buffers = {keys.Current(), values.Current(), keys.Alternate(), values.Alternate()};
}

}  // namespace surewarp::cuda
