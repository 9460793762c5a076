#pragma once

// Per-item logic is written once, then compiled by g++ for the CPU and by nvcc for the GPU.

#include <atomic>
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

// Lets a kernel take the address of a large parameter without a copy for each thread.
#if __CUDA_ARCH__ >= 700
#define GRID_CONSTANT __grid_constant__
#else
#define GRID_CONSTANT
#endif

namespace surewarp {

/// Reads a word that other threads write. On a GPU the value may be stale, which halves the
/// cost; whatever must be current has to come from `compare_and_swap`.
HOST_DEVICE inline u32 load_relaxed(const u32* word) {
#ifdef __CUDA_ARCH__
  return __ldca(word);
#else
  // NOLINTNEXTLINE(*-const-cast): C++20 has no atomic_ref to a constant
  return std::atomic_ref(*const_cast<u32*>(word)).load(std::memory_order_relaxed);
#endif
}

HOST_DEVICE inline void store_relaxed(u32* word, u32 value) {
#ifdef __CUDA_ARCH__
  __stwb(word, value);
#else
  std::atomic_ref(*word).store(value, std::memory_order_relaxed);
#endif
}

/// Returns what the word held; it was replaced if that is `expected`.
HOST_DEVICE inline u32 compare_and_swap(u32* word, u32 expected, u32 desired) {
#ifdef __CUDA_ARCH__
  return atomicCAS(word, expected, desired);
#else
  std::atomic_ref(*word).compare_exchange_strong(expected, desired, std::memory_order_relaxed);
  return expected;
#endif
}

/// Returns what the word held.
HOST_DEVICE inline u32 fetch_or(u32* word, u32 bits) {
#ifdef __CUDA_ARCH__
  return atomicOr(word, bits);
#else
  return std::atomic_ref(*word).fetch_or(bits, std::memory_order_relaxed);
#endif
}

/// Returns what the word held.
HOST_DEVICE inline u32 fetch_add(u32* word, u32 amount) {
#ifdef __CUDA_ARCH__
  return atomicAdd(word, amount);
#else
  return std::atomic_ref(*word).fetch_add(amount, std::memory_order_relaxed);
#endif
}

/// Makes the word no higher than `value`. Many threads may lower one word at little cost.
HOST_DEVICE inline void lower_to(u32* word, u32 value) {
#ifdef __CUDA_ARCH__
  if (value < __ldcg(word)) atomicMin(word, value);
#else
  for (u32 seen = load_relaxed(word); value < seen;) seen = compare_and_swap(word, seen, value);
#endif
}

/// A hint for the CPU; a GPU hides the wait with other threads.
HOST_DEVICE inline void prefetch([[maybe_unused]] const void* address) {
#ifndef __CUDA_ARCH__
  __builtin_prefetch(address);
  asm volatile("");  // or GCC finds that a caller has no effect, and drops the call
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

HOST_DEVICE inline u64 reversed_bits(u64 word) {
#ifdef __CUDA_ARCH__
  return __brevll(word);
#else
  u64 reversed = 0;
  for (int bit = 0; bit < 64; ++bit) reversed |= (word >> bit & 1) << (63 - bit);
  return reversed;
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
