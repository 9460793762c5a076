#pragma once

#include <algorithm>
#include <cstring>

#include "device/sort_buffers.hpp"

namespace surewarp::cuda {

template <class Item, class Less>
void merge_sort(Item* items, u64 count, Less less, void* spare) {
  std::memset(spare, 0xA5, sort_groups_spare_bytes(count));  // as CUB may
  std::sort(items, items + count, less);
}

}  // namespace surewarp::cuda
