#pragma once

#include <cstdint>
#include <type_traits>

#include "device/cuda/hardware.cuh"
#include "scan/plan/piece.hpp"
#include "surewarp/scan/kernel.cuh"

// How both kernels move a tile between global and shared memory.
namespace surewarp::scan {

using detail::kVectorBytes;
using detail::kWarpSize;

template <class T>
using Vector = detail::Pack<T, kVectorBytes / sizeof(T)>;

__device__ inline bool holds_vectors(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) % kVectorBytes == 0;
}

/// The 32 runs of a warp, which moves them between global and shared memory as one.
template <class In, class Op>
struct WarpExchange {
  using Value = typename Op::Value;
  static constexpr u32 kSize = kWarpRuns * kRunSize<Value>;

  Vector<Value>* vectors;
  u64 start;
  u32 lane;

  [[nodiscard]] __device__ Value& element(u32 i) const {
    return vectors[i / Vector<Value>::kSize].at[i % Vector<Value>::kSize];
  }

  /// Places past the end of the piece get the identity.
  __device__ void start_load(const In* input, u64 count) const {
    const bool whole = start + kSize <= count;
    if (std::is_same_v<In, Value> && whole && holds_vectors(input)) {
      const auto* from = reinterpret_cast<const Vector<In>*>(input + start) + lane;
      UNROLLED for (u32 i = 0; i < kRunVectors; ++i) {
        cuda::copy_16_to_shared(vectors + lane + i * kWarpSize, from + i * kWarpSize);
      }
    } else if (whole) {
      const In* from = input + start + lane;
      UNROLLED for (u32 i = 0; i < kSize; i += kWarpSize) element(lane + i) = from[i];
    } else {
      for (u32 i = lane; i < kSize; i += kWarpSize) {
        element(i) = start + i < count ? input[start + i] : static_cast<Value>(Op::kIdentity);
      }
    }
  }

  __device__ void store(Value* output, u64 count) const {
    __syncwarp();
    if (start + kSize > count) {
      for (u32 i = lane; start + i < count; i += kWarpSize) output[start + i] = element(i);
    } else if (holds_vectors(output)) {
      if (cuda::store_in_bulk(output + start, vectors, kSize * sizeof(Value))) return;
      auto* to = reinterpret_cast<Vector<Value>*>(output + start);
      for (u32 i = lane; i < kWarpRuns * kRunVectors; i += kWarpSize) to[i] = vectors[i];
    } else {
      Value* to = output + start + lane;
      UNROLLED for (u32 i = 0; i < kSize; i += kWarpSize) to[i] = element(lane + i);
    }
  }
};

/// Starts fetching a tile's part of an array.
template <class T>
__device__ void prefetch_tile(const T* array, u64 count, u32 tile, u64 tile_size) {
  if (const u64 start = tile * tile_size; start + tile_size <= count) {
    const T* first = array + start;
    const u32 excess = reinterpret_cast<std::uintptr_t>(first) % kVectorBytes;
    cuda::prefetch_to_l2(reinterpret_cast<const char*>(first) - excess, tile_size * sizeof(T));
  }
}

}  // namespace surewarp::scan
