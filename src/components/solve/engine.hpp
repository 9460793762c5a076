#pragma once

#include <memory>

#include "components/graph/arcs.hpp"
#include "components/graph/edges.hpp"
#include "core/job.hpp"
#include "core/os/memory.hpp"
#include "device/choice.hpp"

// Finds components on a chosen device, from edges in host memory.
namespace surewarp::components {

struct Labelling {
  Array<u32> labels;  ///< canonical, in host memory; there may be more than vertices
  u64 components = 0;
};

/// "auto" is the CPU, which is done with such edges about as soon as they could reach a card.
/// The functions below change the choice when its card is busy or full and another will do.
[[nodiscard]] DeviceChoice choose_engine(const Job& job);

/// Finds the weak components of a stream of edges.
class Engine : public EdgeSink {
 public:
  /// `expected_edges` affects only speed; 0 if it is not known.
  static std::unique_ptr<Engine> create(const Job& job, DeviceChoice& device, u64 expected_edges);

  /// There are only `vertices`, though more may have been reserved.
  virtual Labelling finish(u64 vertices) = 0;
};

/// Weak components on the CPU. It checks those of the indices that it reads.
[[nodiscard]] Labelling label_symmetric(const Job& job, const Arcs& csr);

/// The arcs must be valid.
[[nodiscard]] Labelling label_strong(const Job& job, DeviceChoice& device, const Arcs& arcs);

/// The labels of vertices, from those of their slots. A vertex without a slot stands alone.
[[nodiscard]] Labelling label_vertices(const Job& job, const Labelling& slots,
                                       std::span<const u32> vertex_of_slot, u64 vertices);

}  // namespace surewarp::components
