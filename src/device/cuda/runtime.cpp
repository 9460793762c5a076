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

int switch_card(int ordinal) {
  int before = 0;
  check(cudaGetDevice(&before), "name the current device");
  if (ordinal != before) check(cudaSetDevice(ordinal), "open the device");
  return before;
}

std::optional<int> card_of(const void* memory) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, memory), "look up a pointer");
  if (attributes.type == cudaMemoryTypeUnregistered) return std::nullopt;
  if (attributes.type != cudaMemoryTypeDevice) {
    check(cudaGetDevice(&attributes.device), "name the current device");
  }
  return attributes.device;
}

std::optional<u64> stream_identity(cudaStream_t stream) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(stream, &capture), "look up the stream");
  if (capture != cudaStreamCaptureStatusNone) return std::nullopt;
  unsigned long long identity = 0;
  check(cudaStreamGetId(stream, &identity), "look up the stream");
  return identity;
}

void* allocate_on(cudaStream_t stream, u64 bytes) {
  void* memory = nullptr;
  check(cudaMallocAsync(&memory, bytes, stream), "allocate device memory");
  return memory;
}

void free_on(cudaStream_t stream, void* memory) noexcept { cudaFreeAsync(memory, stream); }

void zero_on(cudaStream_t stream, void* memory, u64 bytes) {
  check(cudaMemsetAsync(memory, 0, bytes, stream), "clear memory");
}

void download_on(cudaStream_t stream, void* host, const void* memory, u64 bytes) {
  check(cudaMemcpyAsync(host, memory, bytes, cudaMemcpyDeviceToHost, stream), "copy memory");
  check(cudaStreamSynchronize(stream), "run the kernels");
}

void check(int status, const char* purpose) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next launch would be blamed for it
  throw resource_error("CUDA could not {}: {} (error {})", purpose,
                       cudaGetErrorString(static_cast<cudaError_t>(status)), status);
}

}  // namespace runtime
}  // namespace surewarp::cuda
