#pragma once

// All that our kernels need beyond plain CUDA C++: launching, and inline PTX. The tests put an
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

/// Starts copying 16 aligned bytes; `wait_for_copies` completes this thread's copies.
__device__ inline void copy_16_to_shared(void* shared, const void* global) {
#if __CUDA_ARCH__ >= 800
  const auto address = static_cast<u32>(__cvta_generic_to_shared(shared));
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(global) : "memory");
#else
  *static_cast<uint4*>(shared) = *static_cast<const uint4*>(global);
#endif
}

__device__ inline void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/// Called by a whole warp, to copy what it has written to shared memory: aligned multiples of 16
/// bytes. Returns false, having done nothing, on a card without a bulk copy engine.
__device__ inline bool store_in_bulk([[maybe_unused]] void* global,
                                     [[maybe_unused]] const void* shared,
                                     [[maybe_unused]] u32 bytes) {
#if __CUDA_ARCH__ >= 900
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncwarp();
  if (threadIdx.x % warpSize == 0) {
    asm volatile(
        "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
        "cp.async.bulk.commit_group;"
        "cp.async.bulk.wait_group.read 0;" ::"l"(global),
        "r"(static_cast<u32>(__cvta_generic_to_shared(shared))), "r"(bytes)
        : "memory");
  }
  return true;
#else
  return false;
#endif
}

/// A hint, for whole aligned multiples of 16 bytes.
__device__ inline void prefetch_to_l2([[maybe_unused]] const void* global,
                                      [[maybe_unused]] u32 bytes) {
#if __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(global), "r"(bytes));
#endif
}

}  // namespace surewarp::cuda
