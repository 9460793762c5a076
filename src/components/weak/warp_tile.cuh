#pragma once

#include "device/cuda/executor.cuh"

// Passes over a forest in which each lane has several vertices, whose loads are in flight together.
// With one for each thread, a card would spend most of such a pass on waiting and starting blocks.
namespace surewarp::components {

inline constexpr u32 kLaneVertices = 4;
inline constexpr u32 kBlockWarps = cuda::kItemBlockSize / cuda::kWarpSize;

constexpr u64 tile_blocks(u64 vertices) {
  return divide_up(vertices, u64{kLaneVertices} * cuda::kItemBlockSize);
}

__device__ inline u32 own_lane() { return threadIdx.x % cuda::kWarpSize; }

/// The sum over this lane and those before it.
__device__ inline u32 sum_through_lane(u32 value) {
  UNROLLED for (u32 step = 1; step < cuda::kWarpSize; step *= 2) {
    const u32 before = __shfl_up_sync(cuda::kFullWarp, value, step);
    if (own_lane() >= step) value += before;
  }
  return value;
}

/// A warp's vertices are `kLaneVertices` groups of 32, and a lane has one of each. The grid's last
/// places are past the graph's end.
class WarpTile {
 public:
  __device__ explicit WarpTile(u64 vertices)
      : first_(static_cast<u32>((blockIdx.x * kBlockWarps + threadIdx.x / cuda::kWarpSize) *
                                    kLaneVertices * cuda::kWarpSize +
                                own_lane())),
        end_(static_cast<u32>(vertices)) {}

  [[nodiscard]] __device__ u32 vertex(u32 group) const { return first_ + group * cuda::kWarpSize; }
  [[nodiscard]] __device__ bool has(u32 group) const { return vertex(group) < end_; }

  /// A place past the end is its own parent.
  __device__ void load(const u32* parents, u32 (&found)[kLaneVertices]) const {
    UNROLLED for (u32 i = 0; i < kLaneVertices; ++i) {
      found[i] = has(i) ? load_relaxed(parents + vertex(i)) : vertex(i);
    }
  }

  /// `find_root` for the lane's vertices, whose parents are in `found`. They climb in step, or
  /// those that wait their turn would keep the others on a chain from doubling their strides.
  __device__ void climb(u32* parents, u32 (&found)[kLaneVertices]) const {
    climb(parents, found, [](u32 /*vertex*/) { return false; });
  }

  /// `is_known_root` saves a look at the forest.
  template <class IsRoot>
  __device__ void climb(u32* parents, u32 (&found)[kLaneVertices], IsRoot is_known_root) const {
    u32 climbing = 0;
    UNROLLED for (u32 i = 0; i < kLaneVertices; ++i) climbing |= u32{found[i] != vertex(i)} << i;
    while (climbing != 0) {
      UNROLLED for (u32 i = 0; i < kLaneVertices; ++i) {
        if ((climbing >> i & 1) != 0 && is_known_root(found[i])) climbing ^= 1U << i;
      }
      u32 above[kLaneVertices];
      UNROLLED for (u32 i = 0; i < kLaneVertices; ++i) {
        above[i] = (climbing >> i & 1) != 0 ? load_relaxed(parents + found[i]) : found[i];
      }
      climbing = 0;
      UNROLLED for (u32 i = 0; i < kLaneVertices; ++i) {
        if (above[i] == found[i]) continue;
        store_relaxed(parents + vertex(i), found[i] = above[i]);
        climbing |= 1U << i;
      }
    }
  }

 private:
  u32 first_;
  u32 end_;
};

}  // namespace surewarp::components
