#pragma once

// Apart from the executor, so that only those who sort by comparison pay for compiling CUB.

#include <cub/device/device_merge_sort.cuh>

#include "device/cuda/runtime.hpp"
#include "device/sort_buffers.hpp"

namespace surewarp::cuda {

template <class Item, class Less>
void merge_sort(Item* items, u64 count, Less less, void* spare) {
  std::size_t bytes = sort_groups_spare_bytes(count);
  runtime::check(cub::DeviceMergeSort::SortKeys(spare, bytes, items, static_cast<u32>(count), less),
                 "sort by comparison");
}

}  // namespace surewarp::cuda
