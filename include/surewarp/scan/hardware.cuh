#pragma once

// All that the installed kernel needs beyond plain CUDA C++: launching, and inline PTX. The tests
// put an emulator in this header's place.

#include <cuda_runtime.h>

#include <string>
#include <type_traits>

#include "surewarp/error.hpp"
#include "surewarp/scan/order.hpp"

namespace surewarp::scan::detail {

template <class... Parameters>
void launch(void (*kernel)(Parameters...), u32 blocks, u32 threads, cudaStream_t stream,
            std::type_identity_t<Parameters>... arguments) {
  void* addresses[] = {static_cast<void*>(&arguments)...};
  const cudaError_t status = cudaLaunchKernel(kernel, blocks, threads, addresses, 0, stream);
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next launch would be blamed for it
  throw Error(ErrorKind::resource,
              std::string("CUDA could not start the scan: ") + cudaGetErrorString(status));
}

struct alignas(16) WordPair {
  u64 first;
  u64 second;
};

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

__device__ inline int lowest_lane(u32 lanes) { return __clz(static_cast<int>(__brev(lanes))); }

}  // namespace surewarp::scan::detail
