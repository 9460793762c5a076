#pragma once

// All that our kernels need beyond plain CUDA C++, which is launching. The tests put an
// emulator in this header's place.

#include <cuda_runtime.h>

#include "core/integers.hpp"
#include "device/cuda/runtime.hpp"

namespace surewarp::cuda {

/// `what` completes "CUDA could not ..." in an error.
template <class... Parameters, class... Arguments>
void launch(const char* what, void (*kernel)(Parameters...), u64 blocks, u32 threads,
            Arguments... arguments) {
  if (blocks == 0) return;
  if (blocks > INT32_MAX) runtime::check(cudaErrorInvalidConfiguration, what);
  kernel<<<static_cast<u32>(blocks), threads>>>(arguments...);
  runtime::check(cudaGetLastError(), what);
}

}  // namespace surewarp::cuda
