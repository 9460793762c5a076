#pragma once

#include <algorithm>

#include "components/graph/arcs.hpp"
#include "core/job.hpp"
#include "scan/in_place.hpp"

// Takes away the vertices that no cycle leads to, by Kahn's algorithm ("Topological Sorting of
// Large Networks", 1962), with a launch for each level. Trimming takes one level in a sweep over
// all arcs; this reads each arc once, however deep the graph is. The host does not wait to learn a
// level's size, but looks in after every batch of launches.
namespace surewarp::components {

struct Peel {
  struct Level {
    u32 begin;  ///< in the queue
    u32 count;
  };

  static constexpr u64 kBatchLevels = 32;
  static constexpr u64 kRowThreads = 8;

  u32* entering;  ///< arcs from vertices that are still there
  u32* row_ends;
  u32* targets;
  u32* queue;
  Level* levels;  ///< of a batch, and the first of the next

  [[nodiscard]] HOST_DEVICE u32 row_begin(u32 vertex) const {
    return vertex > 0 ? row_ends[vertex - 1] : 0;
  }

  /// Each of the `threads` takes a share of the level's rows, or of one row.
  HOST_DEVICE void take_level(u64 number, u64 thread, u64 threads) const {
    const Level level = levels[number];
    const u32 end = level.begin + level.count;
    if (thread == 0) levels[number + 1].begin = end;
    for (u64 i = thread / kRowThreads; i < level.count; i += threads / kRowThreads) {
      const u32 vertex = queue[level.begin + i];
      for (u64 arc = row_begin(vertex) + thread % kRowThreads, last = row_ends[vertex]; arc < last;
           arc += kRowThreads) {
        const u32 target = targets[arc];
        if (fetch_add(entering + target, UINT32_MAX) == 1)
          queue[end + fetch_add(&levels[number + 1].count, 1)] = target;
      }
    }
  }
};

/// Leaves a count of 0 for each vertex that it takes. `backward` turns the arcs round. It stops
/// early where levels are so narrow that a core of the host would be quicker.
template <class Executor>
[[nodiscard]] Array<u32> peel(const Job& job, const Executor& executor, const Arcs& arcs,
                              bool backward) {
  constexpr u64 kLaunchVertices = 32;  // as many as the host takes in the time of a launch
  auto entering = executor.template allocate<u32>(arcs.vertices);
  const auto words = executor.template allocate<u32>(2 * arcs.vertices + arcs.count);
  const auto levels = executor.template allocate<Peel::Level>(Peel::kBatchLevels + 1);
  const Peel state{entering.data(), words.data(), words.data() + 2 * arcs.vertices,
                   words.data() + arcs.vertices, levels.data()};
  executor.gpu().zero(state.entering, arcs.vertices * sizeof(u32));
  executor.gpu().zero(state.row_ends, arcs.vertices * sizeof(u32));
  executor.gpu().zero(state.levels, levels.size() * sizeof(Peel::Level));
  for_each_arc(executor, "count the arcs", arcs, [=] HOST_DEVICE(u32 source, u32 target) {
    if (source == target) return;
    fetch_add(state.row_ends + (backward ? target : source), 1);
    fetch_add(state.entering + (backward ? source : target), 1);
  });
  executor.for_each("find the first level", arcs.vertices, [=] HOST_DEVICE(u64 vertex) {
    if (state.entering[vertex] == 0 && state.row_ends[vertex] > 0)
      state.queue[fetch_add(&state.levels->count, 1)] = static_cast<u32>(vertex);
  });
  Peel::Level level{};
  executor.download(&level, state.levels, 1);
  if (level.count == 0) return entering;
  scan::exclusive_sum(executor, state.row_ends, arcs.vertices);
  for_each_arc(executor, "sort the arcs", arcs, [=] HOST_DEVICE(u32 source, u32 target) {
    if (source == target) return;
    state.targets[fetch_add(state.row_ends + (backward ? target : source), 1)] =
        backward ? source : target;
  });
  const u64 threads = std::clamp<u64>(arcs.count / 4096, 1, 2048) * 64;
  for (u64 launches = 0;
       level.count > 0 && launches * kLaunchVertices <= level.begin + arcs.count / 64 + 4 * kKiB;
       launches += Peel::kBatchLevels) {
    job.poll();
    for (u64 number = 0; number < Peel::kBatchLevels; ++number) {
      executor.for_each("peel a level", threads,
                        [=] HOST_DEVICE(u64 thread) { state.take_level(number, thread, threads); });
    }
    executor.download(&level, state.levels + Peel::kBatchLevels, 1);
    executor.for_each("start a batch of levels", levels.size(), [=] HOST_DEVICE(u64 number) {
      state.levels[number] = number == 0 ? level : Peel::Level{};
    });
  }
  return entering;
}

}  // namespace surewarp::components
