#include "device/cuda/runtime.hpp"

#include <cuda_runtime_api.h>

#include "core/errors.hpp"
#include "device/cuda/backend.hpp"

namespace surewarp::cuda {

DeviceNeeds compiled_kernel_needs() {
  DeviceNeeds needs{.min_compute_capability = SUREWARP_OLDEST_ARCHITECTURE};
  int driver = 0;
  if (cudaDriverGetVersion(&driver) == cudaSuccess && driver / 1000 < CUDART_VERSION / 1000) {
    needs.no_cuda = fmt::format("its driver supports CUDA {}, and this build needs CUDA {}",
                                driver / 1000, CUDART_VERSION / 1000);
  }
  return needs;
}

namespace runtime {

u64 open(int ordinal) {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaSetDevice(ordinal), "open the device");
  check(cudaMemGetInfo(&free, &total), "measure free memory");
  return free;
}

void* allocate(u64 bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocate device memory");
  return memory;
}

void free(void* memory) noexcept { cudaFree(memory); }

void copy(void* to, const void* from, u64 bytes) {
  check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "run the kernels and copy memory");
}

void zero(void* memory, u64 bytes) { check(cudaMemsetAsync(memory, 0, bytes), "clear memory"); }

void check(int status, const char* purpose) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next launch would be blamed for it
  throw resource_error("CUDA could not {}: {} (error {})", purpose,
                       cudaGetErrorString(static_cast<cudaError_t>(status)), status);
}

}  // namespace runtime
}  // namespace surewarp::cuda
