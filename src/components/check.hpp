#pragma once

#include <mutex>
#include <vector>

#include "components/edges.hpp"
#include "core/job.hpp"
#include "surewarp/components.hpp"

namespace surewarp::components {

/// Finds the components again, serially and by union by size, sharing no code with the engines.
class Checker {
 public:
  static constexpr u64 kBytesPerVertex = 8;

  explicit Checker(u64 vertices);

  /// An `EdgeSink`.
  void add(const Edges& batch);

  /// Throws at the first label or figure that is wrong.
  void check(const Job& job, const Result& result);

 private:
  u32 leader_of(u32 vertex);

  std::mutex mutex_;
  std::vector<i64> links_;  // the next vertex towards the leader; at a leader, minus the set's size
};

}  // namespace surewarp::components
