#pragma once

#include "components/edges.hpp"
#include "device/cuda/gpu.hpp"

namespace surewarp::components {

/// Union-find on a card, over edges in its memory.
///
/// Most edges of a dense graph lie within one giant component. Once a sample of the edges has
/// shown it, a bitmap of its vertices, small enough to stay in cache, filters those edges out.
class GpuForest {
 public:
  static u64 bytes_needed(u64 vertices);

  GpuForest(cuda::Gpu& gpu, u64 vertices);

  /// Starts with no edges. `expected_edges` affects only speed.
  void reset(u64 expected_edges);
  void join(const Edges& edges);

  /// After the last join: makes each label the lowest vertex of its component.
  void label_by_root();
  /// After that: makes the labels canonical, and returns their number.
  u32 label_by_rank();

  [[nodiscard]] const u32* labels() const { return parents_.data(); }

 private:
  void find_giant(const Edges& edges);

  cuda::Gpu* gpu_;
  Array<u32> parents_;
  Array<u32> spare_;  // two bitmaps and the sample
  const u32* giant_members_ = nullptr;
  u32 giant_root_ = 0;
  u64 expected_edges_ = 0;
  u64 joined_edges_ = 0;
  u64 next_search_ = 0;
};

}  // namespace surewarp::components
