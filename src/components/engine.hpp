#pragma once

#include <memory>
#include <string>

#include "components/edges.hpp"
#include "core/job.hpp"
#include "core/memory.hpp"

namespace surewarp::components {

struct Labelling {
  Array<u32> labels;  ///< canonical, in host memory
  u64 components = 0;
  std::string device;
};

/// Finds the components of a stream of edges, on the device that the job chooses.
class Engine {
 public:
  /// `expected_edges` affects only speed.
  static std::unique_ptr<Engine> create(const Job& job, u64 vertices, u64 expected_edges);

  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  /// An `EdgeSink`.
  virtual void add(const Edges& batch) = 0;
  virtual Labelling finish() = 0;
};

}  // namespace surewarp::components
