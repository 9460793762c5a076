#include "device/cuda/runtime.hpp"

#include <cuda_runtime_api.h>

#include "core/errors.hpp"
#include "core/os/memory.hpp"
#include "device/choice.hpp"
#include "device/cuda/backend.hpp"

namespace surewarp::cuda {

const Code* compiled_code() {
  static const Code code = Code::of_architectures(CUDART_VERSION, SUREWARP_CUDA_ARCHITECTURES);
  return &code;
}

namespace runtime {
namespace {

/// Slices of a virtual GPU have none, nor have cards before Pascal.
bool has_memory_pools() noexcept {
  int card = 0;
  int supported = 0;
  cudaGetDevice(&card);
  cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, card);
  return supported != 0;
}

}  // namespace

void* allocate(u64 bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocate device memory");
  return memory;
}

void free(void* memory) noexcept { cudaFree(memory); }

void copy(void* to, const void* from, u64 bytes) {
  check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "run the kernels and copy memory");
}

void download_beside(void* host, const void* memory, u64 bytes) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  const Allocation owner(stream, [stream](void* /*same*/) { cudaStreamDestroy(stream); });
  download_on(stream, host, memory, bytes);
}

void* allocate_pinned(u64 bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), "allocate pinned memory");
  return memory;
}

void free_pinned(void* memory) noexcept { cudaFreeHost(memory); }

std::optional<u64> stream_identity(cudaStream_t stream) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(stream, &capture), "look up the stream");
  if (capture != cudaStreamCaptureStatusNone) return std::nullopt;
  unsigned long long identity = 0;
  check(cudaStreamGetId(stream, &identity), "look up the stream");
  return identity;
}

void* allocate_on(cudaStream_t stream, u64 bytes) {
  if (!has_memory_pools()) return allocate(bytes);
  void* memory = nullptr;
  check(cudaMallocAsync(&memory, bytes, stream), "allocate device memory");
  return memory;
}

void free_on(cudaStream_t stream, void* memory) noexcept {
  if (has_memory_pools()) {
    cudaFreeAsync(memory, stream);
  } else {
    cudaStreamSynchronize(stream);
    free(memory);
  }
}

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
  const std::string message =
      fmt::format("CUDA could not {}: {} (error {})", purpose,
                  cudaGetErrorString(static_cast<cudaError_t>(status)), status);
  if (status == cudaErrorMemoryAllocation) throw OutOfDeviceMemory(message);
  throw Error(ErrorKind::resource, message);
}

}  // namespace runtime
}  // namespace surewarp::cuda
