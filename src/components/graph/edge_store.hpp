#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "components/graph/arcs.hpp"
#include "components/graph/edges.hpp"
#include "core/job.hpp"
#include "core/os/memory.hpp"

namespace surewarp::components {

/// Keeps a stream of edges, in no order, for the work that needs them twice.
class EdgeStore final : public EdgeSink {
 public:
  static constexpr u64 kBytesPerEdge = 2 * sizeof(u32);

  void reserve(u64 /*vertices*/) override {}
  void add(const Edges& batch) override;

  /// Ends the stream. Unless `vertex_of_slot` is empty, the ends were slots. The arcs live as
  /// long as the store.
  [[nodiscard]] Arcs finish(const Job& job, u64 vertices, std::span<const u32> vertex_of_slot);

 private:
  struct Block {
    Array<u32> pairs;
    u64 used = 0;
  };

  std::mutex mutex_;
  std::vector<Block> blocks_;
  u64 count_ = 0;
  Array<u32> pairs_;
};

}  // namespace surewarp::components
