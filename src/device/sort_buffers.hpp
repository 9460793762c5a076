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

}  // namespace surewarp
