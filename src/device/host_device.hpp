#pragma once

// Per-item logic is written once, then compiled by g++ for the CPU and by nvcc for the GPU.

#include <bit>

#include "core/integers.hpp"

#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__
#else
#define HOST_DEVICE
#endif

#ifdef __CUDA_ARCH__
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED
#endif

namespace surewarp {

/// Reads a word that other threads write. On a GPU the value may be stale, which halves the
/// cost; whatever must be current has to come from `compare_and_swap`.
HOST_DEVICE inline u32 load_relaxed(const u32* word) {
#ifdef __CUDA_ARCH__
  return __ldca(word);
#else
  return __atomic_load_n(word, __ATOMIC_RELAXED);
#endif
}

HOST_DEVICE inline void store_relaxed(u32* word, u32 value) {
#ifdef __CUDA_ARCH__
  __stwb(word, value);
#else
  __atomic_store_n(word, value, __ATOMIC_RELAXED);
#endif
}

/// Returns what the word held; it was replaced if that is `expected`.
HOST_DEVICE inline u32 compare_and_swap(u32* word, u32 expected, u32 desired) {
#ifdef __CUDA_ARCH__
  return atomicCAS(word, expected, desired);
#else
  __atomic_compare_exchange_n(word, &expected, desired, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
#endif
}

/// Returns what the word held.
HOST_DEVICE inline u32 fetch_or(u32* word, u32 bits) {
#ifdef __CUDA_ARCH__
  return atomicOr(word, bits);
#else
  return __atomic_fetch_or(word, bits, __ATOMIC_RELAXED);
#endif
}

/// A hint for the CPU; a GPU hides the wait with other threads.
HOST_DEVICE inline void prefetch([[maybe_unused]] const void* address) {
#ifndef __CUDA_ARCH__
  __builtin_prefetch(address);
#endif
}

// <bit> reaches host-only code for these, which nvcc would drop in silence.

HOST_DEVICE inline int leading_zeros(u64 word) {
#ifdef __CUDA_ARCH__
  return __clzll(static_cast<long long>(word));
#else
  return std::countl_zero(word);
#endif
}

HOST_DEVICE inline int trailing_zeros(u32 word) {
#ifdef __CUDA_ARCH__
  return __clz(static_cast<int>(__brev(word)));
#else
  return std::countr_zero(word);
#endif
}

HOST_DEVICE inline int count_ones(u32 word) {
#ifdef __CUDA_ARCH__
  return __popc(word);
#else
  return std::popcount(word);
#endif
}

}  // namespace surewarp
