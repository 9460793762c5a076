#pragma once

#include "components/arcs.hpp"
#include "components/forest.hpp"

// Weak components of CSR that holds both arcs of every edge, written once for the CPU and the
// GPU. Each edge can then be left to either of its ends: to the higher one, or to the one outside
// the giant component, whose own rows are never read (Sutton, Ben-Nun and Barak's Afforest).
namespace surewarp::components {

struct Span {
  u64 begin = 0;
  u64 end = 0;
};

/// Whatever is read is checked. A bad row counts as empty and a bad entry as a loop, and `fault`
/// is raised.
struct SymmetricRows {
  Arcs arcs;
  u32* parents;
  u32* fault;
  const u32* giant_members = nullptr;

  [[nodiscard]] HOST_DEVICE Span row(u32 vertex) const {
    if (giant_members != nullptr && has_bit(giant_members, vertex)) return {};
    const Span span{arcs.sources[vertex], arcs.sources[u64{vertex} + 1]};
    if (arcs.is_row(vertex, span.begin, span.end)) return span;
    raise_flag(fault);
    return {};
  }

  [[nodiscard]] HOST_DEVICE u32 neighbour(u32 vertex, u64 arc) const {
    const u64 target = arcs.targets[arc];
    if (target < arcs.vertices) return static_cast<u32>(target);
    raise_flag(fault);
    return vertex;
  }

  /// Joins every `step`th entry of a row, unless it is left to its other end.
  HOST_DEVICE void join_row(u32 vertex, Span span, u32 step) const {
    if (span.begin >= span.end) return;
    const u32 parent = load_relaxed(parents + vertex);
    for (u64 arc = span.begin; arc < span.end; arc += step) {
      const u32 other = neighbour(vertex, arc);
      if (other != parent && (other < vertex || giant_members != nullptr))
        join(parents, vertex, other);
    }
  }
};

/// With fewer entries, a sample of two for each row would leave little to skip.
inline bool is_worth_sampling(const Arcs& arcs) { return arcs.count > 4 * arcs.vertices; }

/// Starts each vertex under the lower of its first two neighbours, which takes no atomics, and
/// then looks for a giant component if `is_worth_sampling`. Only in that case are `partners`, a
/// word for each vertex, and `spare` used. What remains is to join the rows that it returns.
template <class Executor>
SymmetricRows start_symmetric(const Executor& executor, SymmetricRows rows, u32* partners,
                              u32* spare) {
  const u64 vertices = rows.arcs.vertices;
  u32* parents = rows.parents;
  if (!is_worth_sampling(rows.arcs)) partners = nullptr;
  executor.for_each("start the forest", vertices, [=] HOST_DEVICE(u64 index) {
    const auto vertex = static_cast<u32>(index);
    const Span span = rows.row(vertex);
    const u32 first = span.begin < span.end ? rows.neighbour(vertex, span.begin) : vertex;
    const u32 second = span.begin + 1 < span.end ? rows.neighbour(vertex, span.begin + 1) : vertex;
    const u32 low = first < second ? first : second;
    const u32 high = first < second ? second : first;
    parents[vertex] = low < vertex ? low : vertex;
    if (partners != nullptr) partners[vertex] = low <= vertex ? high : low;
  });
  if (partners == nullptr) return rows;

  executor.for_each("join a sample", vertices, [=] HOST_DEVICE(u64 vertex) {
    if (partners[vertex] != vertex) join(parents, static_cast<u32>(vertex), partners[vertex]);
  });
  flatten(executor, parents, vertices);
  executor.for_each("sample the edges", kSampleSize, [=] HOST_DEVICE(u64 i) {
    spare[i] = parents[rows.neighbour(0, scramble(i) % rows.arcs.count)];
  });
  if (mark_giant(executor, parents, vertices, spare)) rows.giant_members = spare;
  return rows;
}

}  // namespace surewarp::components
