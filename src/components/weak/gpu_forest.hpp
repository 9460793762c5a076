#pragma once

#include "components/graph/arcs.hpp"
#include "components/graph/edges.hpp"
#include "core/job.hpp"
#include "device/cuda/gpu.hpp"

namespace surewarp::components {

struct StepLimit;

/// Union-find on a card, over edges in its memory.
///
/// Most edges of a dense graph lie within one giant component. Once a sample of the edges has
/// shown it, a bitmap of its vertices, small enough to stay in cache, filters those edges out.
class GpuForest {
 public:
  /// Beside the labels: for pieces, and for each way to take a whole graph.
  static u64 bytes_needed(u64 vertices);
  static u64 bytes_needed(const Arcs& arcs, bool strong);

  /// `labels` is a word for each vertex, on the card.
  GpuForest(cuda::Gpu& gpu, u32* labels, u64 vertices);

  /// Starts with no edges. `expected_edges` affects only speed.
  void reset(u64 expected_edges);
  void join(const Edges& piece);
  /// After the last join: makes each label the lowest vertex of its component.
  void label_by_root();

  /// These do all of that for a whole graph. They return false if it has a bad index.
  [[nodiscard]] bool find_weak(const Arcs& arcs);
  [[nodiscard]] bool find_strong(const Job& job, const Arcs& arcs);

  /// Last: makes the labels canonical, and returns their number.
  u32 label_by_rank();

 private:
  /// What kernels report.
  struct Flags {
    u32 fault;
    u32 unfinished;
  };

  [[nodiscard]] u32* flags() const {
    return spare_.data() + spare_.size() - sizeof(Flags) / sizeof(u32);
  }
  [[nodiscard]] Flags read_flags() const;
  template <class List>
  void join_in_slices(const List& edges, const StepLimit& limit);
  template <class List>
  void join_all(const List& edges);

  cuda::Gpu* gpu_;
  u32* parents_ = nullptr;
  u64 vertices_ = 0;
  Array<u32> spare_;
  Array<u32> tile_rows_;
  const u32* giant_members_ = nullptr;
  u32 giant_root_ = 0;
  u64 expected_edges_ = 0;
  u64 joined_edges_ = 0;
  u64 next_search_ = 0;
};

}  // namespace surewarp::components
