#pragma once

#include "components/graph/arcs.hpp"
#include "components/weak/union_find.hpp"
#include "device/cpu_executor.hpp"

// Weak components of CSR that holds both arcs of every edge, on the CPU. Each edge can then be
// left to either of its ends: to the higher one, or to the one outside the giant component, whose
// own rows are never read.
//
// The latter is Afforest (Sutton, Ben-Nun and Barak, "Optimizing Parallel Graph Connectivity
// Computation via Subgraph Sampling", 2018). We look for the giant already after an eighth of the
// vertices, so that most others join one neighbour and not two. A sparse graph starts each vertex
// under a lower neighbour instead, as ECL-CC does (Jaiganesh and Burtscher, "A High-Performance
// Connected Components Implementation for GPUs", 2018).
namespace surewarp::components {

struct Span {
  u64 begin = 0;
  u64 end = 0;
};

inline constexpr u32 kNoGiant = UINT32_MAX;
inline constexpr u32 kGiantSamples = 256;

/// Whatever is read is checked. A bad row counts as empty and a bad entry as a loop, and `fault`
/// is raised.
struct SymmetricRows {
  Arcs arcs;
  u32* parents;
  u32* fault;
  u32* giant;  ///< one of its vertices or `kNoGiant`, and then room for the samples

  [[nodiscard]] Span row(u32 vertex) const {
    const Span span{arcs.sources[vertex], arcs.sources[u64{vertex} + 1]};
    if (arcs.is_row(vertex, span.begin, span.end)) return span;
    raise_flag(fault);
    return {};
  }

  [[nodiscard]] u32 checked(u64 target, u32 vertex) const {
    if (target < arcs.vertices) return static_cast<u32>(target);
    raise_flag(fault);
    return vertex;
  }

  struct Neighbours {
    u32 first;
    u32 second;
  };

  /// A row of one entry gives it twice, and an empty one its own vertex.
  [[nodiscard]] Neighbours first_two(u32 vertex) const {
    const Span span = row(vertex);
    if (span.begin == span.end) return {vertex, vertex};
    const u64 first = arcs.targets[span.begin];
    const u64 second = arcs.targets[span.begin + (span.end - span.begin > 1 ? 1 : 0)];
    return {checked(first, vertex), checked(second, vertex)};
  }

  /// The second is left out if the first is seen to lie in the giant. What is left out here
  /// remains in an open row.
  void join_first_two(u32 vertex) const {
    const auto [first, second] = first_two(vertex);
    if (first != vertex) join(parents, vertex, first);
    if (second != first && load_relaxed(parents + first) != *giant) join(parents, vertex, second);
  }

  /// The entries that remain to be joined: none, for a vertex of the giant.
  [[nodiscard]] Span open_row(u32 vertex) const {
    const u32 member = *giant;
    if (member == kNoGiant) return row(vertex);
    if (load_relaxed(parents + vertex) == member) return {};
    return find_root(parents, vertex) == find_root(parents, member) ? Span{} : row(vertex);
  }

  /// Joins each entry of an open row, unless it is left to its other end.
  void join_row(u32 vertex) const {
    const Span span = open_row(vertex);
    if (span.begin >= span.end) return;
    const u32 parent = load_relaxed(parents + vertex);
    const bool joins_all = *giant != kNoGiant;
    for (u64 arc = span.begin; arc < span.end; ++arc) {
      const u32 other = checked(arcs.targets[arc], vertex);
      if (other != parent && (other < vertex || joins_all)) join(parents, vertex, other);
    }
  }
};

/// Takes for the giant a root above a quarter of the samples. A wrong choice costs only time.
inline void find_giant_root(const CpuExecutor& executor, SymmetricRows rows) {
  u32* roots = rows.giant + 1;
  executor.for_each("sample the roots", kGiantSamples, [=](u64 i) {
    constexpr int kMaxDepth = 32;
    const u32 end = rows.checked(rows.arcs.targets[scramble(i) % rows.arcs.count], 0);
    u32 root = rows.first_two(end).first;
    for (int depth = 0; depth < kMaxDepth && rows.parents[root] != root; ++depth)
      root = rows.parents[root];
    roots[i] = root;
  });
  executor.for_each("choose the giant", kGiantSamples, [=](u64 i) {
    u32 equals = 0;
    for (u32 other = 0; other < kGiantSamples; ++other) equals += roots[other] == roots[i] ? 1 : 0;
    if (equals >= kGiantSamples / 4) store_relaxed(rows.giant, roots[i]);
  });
}

inline void join_sample(const CpuExecutor& executor, SymmetricRows rows, u64 begin, u64 end) {
  executor.for_each("join a sample", end - begin,
                    [=](u64 i) { rows.join_first_two(static_cast<u32>(begin + i)); });
}

/// Joins one or two neighbours of each vertex. What remains is to join each `open_row`.
inline void sample_neighbours(const CpuExecutor& executor, SymmetricRows rows) {
  const u64 vertices = rows.arcs.vertices;
  set_word(executor, rows.giant, kNoGiant);
  if (rows.arcs.count <= 4 * vertices) {
    // A giant would leave little to skip. Starting under a lower neighbour takes no atomics.
    executor.for_each("start the forest", vertices, [=](u64 index) {
      const auto vertex = static_cast<u32>(index);
      const auto [first, second] = rows.first_two(vertex);
      rows.parents[vertex] = std::min({vertex, first, second});
    });
    return;
  }
  make_singletons(executor, rows.parents, vertices);
  // Sorted rows begin with low vertices. Once the giant is known among those, most of the other
  // vertices need only their first neighbour.
  const u64 low = vertices / 8;
  join_sample(executor, rows, 0, low);
  flatten(executor, rows.parents, low);
  find_giant_root(executor, rows);
  join_sample(executor, rows, low, vertices);
  find_giant_root(executor, rows);
}

}  // namespace surewarp::components
