#pragma once

#include "core/integers.hpp"

namespace surewarp {

/// Pairs to sort and as much room again. A sort may swap the two; `keys` and `values` then point
/// at the result.
struct SortBuffers {
  u64* keys;
  u32* values;
  u64* spare_keys;
  u32* spare_values;
};

/// The room that an executor's `sort_groups` needs beside `count` items of 16 bytes.
constexpr u64 sort_groups_spare_bytes(u64 count) { return 16 * count + count / 16 + 4 * kKiB; }

}  // namespace surewarp
