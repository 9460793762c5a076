#pragma once

// All that the installed templates need beyond plain CUDA C++: the runtime, and inline PTX. The
// tests put an emulator in this header's place.

#include <cuda_runtime.h>

#include <optional>
#include <string>
#include <type_traits>

#include "surewarp/scan/basics.hpp"
#include "surewarp/scan/grid.hpp"

namespace surewarp::scan::detail {

inline void check_cuda(cudaError_t status, const char* purpose) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next launch would be blamed for it
  throw Error(ErrorKind::resource,
              std::string("CUDA could not ") + purpose + ": " + cudaGetErrorString(status));
}

/// What null means depends on how the caller's file is compiled, and the linker may take the
/// functions below from another file.
static inline cudaStream_t named_stream(cudaStream_t stream) {
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  return stream != nullptr ? stream : cudaStreamPerThread;
#else
  return stream != nullptr ? stream : cudaStreamLegacy;
#endif
}

/// On the current card, and in the order of a stream.
struct Runtime {
  /// Its own, managed or pinned memory.
  static bool is_on_card(const void* memory) {
    cudaPointerAttributes attributes{};
    check_cuda(cudaPointerGetAttributes(&attributes, memory), "look up a pointer");
    return attributes.type != cudaMemoryTypeUnregistered;
  }

  /// A number that no other stream ever has; nothing while a graph captures it.
  static std::optional<u64> stream_identity(cudaStream_t stream) {
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    check_cuda(cudaStreamIsCapturing(stream, &capture), "look up the stream");
    unsigned long long identity = 0;
    if (capture != cudaStreamCaptureStatusNone) return std::nullopt;
    check_cuda(cudaStreamGetId(stream, &identity), "look up the stream");
    return identity;
  }

  static void* allocate_on(cudaStream_t stream, u64 bytes) {
    void* memory = nullptr;
    check_cuda(has_pools() ? cudaMallocAsync(&memory, bytes, stream) : cudaMalloc(&memory, bytes),
               "allocate device memory");
    return memory;
  }

  static void free_on(cudaStream_t stream, void* memory) noexcept {
    if (!has_pools()) cudaStreamSynchronize(stream);
    has_pools() ? cudaFreeAsync(memory, stream) : cudaFree(memory);
  }

  static void zero_on(cudaStream_t stream, void* memory, u64 bytes) {
    check_cuda(cudaMemsetAsync(memory, 0, bytes, stream), "clear memory");
  }

  static void wait_for(cudaStream_t stream) {
    check_cuda(cudaStreamSynchronize(stream), "run the scan");
  }

  static void download_on(cudaStream_t stream, void* host, const void* memory, u64 bytes) {
    check_cuda(cudaMemcpyAsync(host, memory, bytes, cudaMemcpyDeviceToHost, stream),
               "run the scan");
    wait_for(stream);
  }

  /// Slices of a virtual GPU have no memory pools, nor have cards before Pascal.
  static bool has_pools() noexcept {
    int card = 0;
    int pools = 0;
    return cudaGetDevice(&card) == cudaSuccess &&
           cudaDeviceGetAttribute(&pools, cudaDevAttrMemoryPoolsSupported, card) == cudaSuccess &&
           pools != 0;
  }
};

template <class... Parameters>
void launch(void (*kernel)(Parameters...), u32 blocks, u32 threads, cudaStream_t stream,
            NotDeduced<Parameters>... arguments) {
  void* addresses[] = {static_cast<void*>(&arguments)...};
  check_cuda(cudaLaunchKernel(kernel, blocks, threads, addresses, 0, stream), "start the scan");
}

/// For words that other blocks poll. Each word is atomic; the pair is not.
__device__ inline WordPair load_coherent(const WordPair* from) {
  WordPair pair{};
  asm volatile("ld.volatile.global.v2.u64 {%0, %1}, [%2];"
               : "=l"(pair.first), "=l"(pair.second)
               : "l"(from));
  return pair;
}

__device__ inline void store_coherent(WordPair* to, WordPair pair) {
  asm volatile("st.volatile.global.v2.u64 [%0], {%1, %2};" ::"l"(to), "l"(pair.first),
               "l"(pair.second));
}

__device__ inline void pause_polling() {
#if __CUDA_ARCH__ >= 700
  __nanosleep(100);
#endif
}

// In so large a kernel the compiler errs both ways: it works out an address or a parameter anew in
// every turn of a loop, or keeps all that it has derived from one for the whole kernel. A value
// that a whole warp has passed through these is new to it, and so stays in a register just while it
// is used.

__device__ inline u32 held(u32 value) { return __shfl_sync(0xFFFFFFFF, value, threadIdx.x); }

__device__ inline char* held_in_shared(char* address) {
  return static_cast<char*>(
      __cvta_shared_to_generic(held(static_cast<u32>(__cvta_generic_to_shared(address)))));
}

/// Tells the compiler that an address is one of global memory.
__device__ inline char* in_global(u64 address) {
  auto* pointer = reinterpret_cast<char*>(address);  // NOLINT(performance-no-int-to-ptr)
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

__device__ inline u32 highest_lane(u32 lanes) { return 31 - __clz(static_cast<int>(lanes)); }

/// Starts copying 4, 8 or 16 aligned bytes; `wait_for_copies` completes this thread's copies.
template <u32 kBytes>
__device__ void copy_to_shared(void* shared, const void* global) {
#if __CUDA_ARCH__ >= 800
  const auto address = static_cast<u32>(__cvta_generic_to_shared(shared));
  if constexpr (kBytes == kVectorBytes) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(global));
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(global),
                 "n"(kBytes));
  }
#else
  using Word = std::conditional_t<kBytes == 4, u32, std::conditional_t<kBytes == 8, u64, uint4>>;
  *static_cast<Word*>(shared) = *static_cast<const Word*>(global);
#endif
}

__device__ inline void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/// A hint, for whole aligned multiples of 16 bytes.
__device__ inline void prefetch_to_l2([[maybe_unused]] const void* global,
                                      [[maybe_unused]] u32 bytes) {
#if __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(global), "r"(bytes));
#endif
}

__device__ inline void prefetch_line_to_l2(const void* global) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

}  // namespace surewarp::scan::detail
