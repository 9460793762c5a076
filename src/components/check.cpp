#include "components/check.hpp"

#include <algorithm>
#include <utility>

#include "core/errors.hpp"

namespace surewarp::components {

Checker::Checker(u64 vertices) : links_(vertices, -1) {}

u32 Checker::leader_of(u32 vertex) {
  i64 leader = vertex;
  while (links_[leader] >= 0) leader = links_[leader];
  for (i64 next = vertex; next != leader;) next = std::exchange(links_[next], leader);
  return static_cast<u32>(leader);
}

void Checker::add(const Edges& batch) {
  const std::scoped_lock lock(mutex_);
  for (u64 i = 0; i < batch.count; ++i) {
    u32 larger = leader_of(batch.sources[i]);
    u32 smaller = leader_of(batch.targets[i]);
    if (larger == smaller) continue;
    if (links_[larger] > links_[smaller]) std::swap(larger, smaller);
    links_[larger] += std::exchange(links_[smaller], larger);
  }
}

void Checker::check(const Job& job, const Result& result) {
  const std::span labels(result.labels.get(), links_.size());
  std::vector<bool> met(links_.size());
  u64 components = 0;
  u64 largest = 0;
  u64 singletons = 0;
  for (u32 vertex = 0; vertex < labels.size(); ++vertex) {
    if (vertex % kMiB == 0) job.progress("checking", vertex, labels.size());
    const u32 leader = leader_of(vertex);
    if (labels[vertex] != labels[leader]) {
      throw check_error(
          "the check failed: vertices {} and {} are connected, but have labels {} and {}", vertex,
          leader, labels[vertex], labels[leader]);
    }
    if (met[leader]) continue;
    met[leader] = true;
    if (labels[vertex] != components) {
      throw check_error("the check failed: vertex {} starts component {}, but has label {}", vertex,
                        components, labels[vertex]);
    }
    const auto size = static_cast<u64>(-links_[leader]);
    ++components;
    largest = std::max(largest, size);
    singletons += size == 1 ? 1 : 0;
  }
  if (components != result.components || largest != result.largest ||
      singletons != result.singletons) {
    throw check_error(
        "the check failed: there are {} components, the largest of {} vertices, {} single",
        components, largest, singletons);
  }
}

}  // namespace surewarp::components
