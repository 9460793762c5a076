#pragma once

// Stands in for src/device/cuda/hardware.cuh, so that g++ compiles our kernels unchanged.
// It models threads, barriers and shuffles, but not the GPU's memory ordering.

#include <cstring>
#include <functional>

#include "core/integers.hpp"
#include "scheduler.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): CUDA's names

#define __global__
#define __device__
#define __forceinline__ inline
#define __shared__ static thread_local
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))

#define threadIdx (::surewarp::emulator::place().thread)
#define blockIdx (::surewarp::emulator::place().block)
#define blockDim (::surewarp::emulator::place().block_size)
#define gridDim (::surewarp::emulator::place().grid_size)

struct __attribute__((aligned(16), may_alias)) uint4 {
  unsigned x, y, z, w;
};

inline void __syncthreads() { surewarp::emulator::wait_for_block(); }
inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __syncwarp() { surewarp::emulator::wait_for_warp(); }

template <class T>
T __shfl_sync(unsigned /*mask*/, T value, unsigned lane) {
  static_assert(sizeof value <= sizeof(surewarp::u64));
  surewarp::u64 bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  bits = surewarp::emulator::exchange_in_warp(bits)[lane % 32];
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta) {
  const unsigned lane = threadIdx.x % 32;
  return __shfl_sync(mask, value, lane >= delta ? lane - delta : lane);
}

inline unsigned __ballot_sync(unsigned /*mask*/, bool vote) {
  unsigned votes = 0;
  for (unsigned lane = 0; const auto word : surewarp::emulator::exchange_in_warp(vote ? 1 : 0)) {
    votes |= static_cast<unsigned>(word) << lane++;
  }
  return votes;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const surewarp::u64 bytes = surewarp::u64{high} << 32 | low;
  unsigned word = 0;
  for (int i = 0; i < 4; ++i) word |= (bytes >> 8 * (selector >> 4 * i & 7) & 0xFF) << 8 * i;
  return word;
}

template <class T>
T atomicAdd(T* word, T amount) {
  return __atomic_fetch_add(word, amount, __ATOMIC_RELAXED);
}

template <class T>
T atomicMax(T* word, T value) {
  T seen = __atomic_load_n(word, __ATOMIC_RELAXED);
  while (value > seen && !__atomic_compare_exchange_n(word, &seen, value, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED)) {
  }
  return seen;
}

template <class T>
T atomicMin(T* word, T value) {
  T seen = __atomic_load_n(word, __ATOMIC_RELAXED);
  while (value < seen && !__atomic_compare_exchange_n(word, &seen, value, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED)) {
  }
  return seen;
}

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace surewarp::cuda {

template <class... Parameters, class... Arguments>
void launch(const char* /*what*/, void (*kernel)(Parameters...), u64 blocks, u32 threads,
            Arguments... arguments) {
  emulator::run_grid(static_cast<u32>(blocks), threads, [&] { kernel(arguments...); });
}

}  // namespace surewarp::cuda
