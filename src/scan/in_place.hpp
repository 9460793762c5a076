#pragma once

#include "core/integers.hpp"

namespace surewarp {
class CpuExecutor;
namespace cuda {
class CudaExecutor;
}
}  // namespace surewarp

// The scans that other jobs use, on an executor's own memory. On a GPU each takes less than
// `count / 240 + 256` bytes of scratch.
namespace surewarp::scan {

/// {3, 1, 4} becomes {0, 3, 4}, and the total, 8, is returned. Sums are modulo 2^32.
u32 exclusive_sum(const CpuExecutor& executor, u32* values, u64 count);
u32 exclusive_sum(const cuda::CudaExecutor& executor, u32* values, u64 count);

/// {3, 1, 4} becomes {3, 3, 4}.
void running_max(const CpuExecutor& executor, u32* values, u64 count);
void running_max(const cuda::CudaExecutor& executor, u32* values, u64 count);

}  // namespace surewarp::scan
