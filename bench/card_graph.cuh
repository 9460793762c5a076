#pragma once

// The graphs of make-graph, and three more kinds, in a card's memory, as edge lists and as CSR.

#include <numeric>
#include <string>
#include <vector>

#include "core/job.hpp"
#include "core/parallel.hpp"
#include "device/cuda/executor.cuh"
#include "surewarp/components.hpp"
#include "tools/graph.hpp"

namespace surewarp::bench {

struct CardEdges {
  u64 vertices = 0;
  Array<u32> sources;
  Array<u32> targets;

  [[nodiscard]] components::EdgeList view() const {
    return {vertices, sources.span(), targets.span()};
  }
};

/// Sorted, without repeats or loops, as the peers take it.
struct CardCsr {
  Array<u32> offsets;
  Array<u32> columns;
  bool symmetric = false;

  [[nodiscard]] components::Csr view() const { return {offsets.span(), columns.span(), symmetric}; }
};

/// Kinds that no kernel was tuned for, with the members of `make_graph::Graph`.
///   band N W     three edges from each vertex to the next W, as in a mesh
///   cliques N K  complete groups of K, as among matched records
///   hubs N H     one edge from each vertex to one of the first H, most often to a low one
struct UntunedGraph {
  enum class Kind { band, cliques, hubs };
  Kind kind;
  u64 vertices;
  u64 width;
  u64 degree = kind == Kind::band ? 3 : kind == Kind::cliques ? width : 1;
  u64 slots = vertices * degree;

  [[nodiscard]] bool filled(u64 slot) const {
    return kind != Kind::cliques || slot % width < slot / width % width;
  }

  [[nodiscard]] std::pair<u32, u32> arc(u64 slot) const {
    const u64 source = slot / degree;
    const u64 draw = scramble(slot) % width;
    if (kind == Kind::band) return {source, (source + 1 + draw) % vertices};
    if (kind == Kind::cliques) return {source, source - source % width + slot % width};
    return {source, draw * draw / width};
  }
};

/// `closed` adds an edge from the last edge's end to the first one's start.
template <class Graph>
CardEdges upload_edges(const Job& job, cuda::Gpu& gpu, const Graph& graph, bool closed = false) {
  std::vector<u64> starts(divide_up(graph.slots, kMiB) + 1);
  parallel_ranges(job.threads(), graph.slots, kMiB, [&](u64 begin, u64 end) {
    u64 count = 0;
    for (u64 slot = begin; slot < end; ++slot) count += graph.filled(slot) ? 1 : 0;
    starts[begin / kMiB + 1] = count;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const u64 count = starts.back() + (closed ? 1 : 0);
  const auto sources = host_array<u32>(count);
  const auto targets = host_array<u32>(count);
  parallel_ranges(job.threads(), graph.slots, kMiB, [&](u64 begin, u64 end) {
    for (u64 slot = begin, edge = starts[begin / kMiB]; slot < end; ++slot) {
      if (!graph.filled(slot)) continue;
      std::tie(sources[edge], targets[edge]) = graph.arc(slot);
      ++edge;
    }
  });
  if (closed) {
    sources[count - 1] = targets[count - 2];
    targets[count - 1] = sources[0];
  }
  CardEdges edges{graph.vertices, gpu.allocate<u32>(count), gpu.allocate<u32>(count)};
  gpu.copy(edges.sources.data(), sources.data(), count * sizeof(u32));
  gpu.copy(edges.targets.data(), targets.data(), count * sizeof(u32));
  return edges;
}

/// A ring is a path and the edge that closes it.
inline CardEdges make_edges(const Job& job, cuda::Gpu& gpu, const std::string& kind, u64 a, u64 b) {
  using enum UntunedGraph::Kind;
  if (kind == "band") return upload_edges(job, gpu, UntunedGraph{band, a, b});
  if (kind == "cliques") return upload_edges(job, gpu, UntunedGraph{cliques, a, b});
  if (kind == "hubs") return upload_edges(job, gpu, UntunedGraph{hubs, a, b});
  const bool ring = kind == "ring";
  return upload_edges(job, gpu, make_graph::Graph(ring ? "path" : kind, a, b, 1), ring);
}

/// If `symmetric`, each edge is stored in both directions.
inline CardCsr make_csr(cuda::Gpu& gpu, const CardEdges& edges, bool symmetric) {
  const cuda::CudaExecutor executor(gpu);
  const u64 stored = edges.sources.size();
  const u64 count = symmetric ? 2 * stored : stored;
  const auto keys = gpu.allocate<u64>(2 * count);
  const auto words = gpu.allocate<u32>(2 * count);
  SortBuffers buffers{keys.data(), words.data(), keys.data() + count, words.data() + count};
  const u32* sources = edges.sources.data();
  const u32* targets = edges.targets.data();
  executor.for_each("pack the arcs", count, [=] HOST_DEVICE(u64 i) {
    buffers.keys[i] = i < stored ? u64{sources[i]} << 32 | targets[i]
                                 : u64{targets[i - stored]} << 32 | sources[i - stored];
    buffers.values[i] = 0;
  });
  gpu.sort_pairs(buffers, count, 0, 64);

  const u64* arcs = buffers.keys;
  auto* is_kept = reinterpret_cast<u8*>(buffers.spare_keys);
  executor.for_each("find loops and repeats", count, [=] HOST_DEVICE(u64 i) {
    is_kept[i] = arcs[i] >> 32 != static_cast<u32>(arcs[i]) && (i == 0 || arcs[i] != arcs[i - 1]);
  });
  const u32* kept = words.data();
  const u64 entries = gpu.select_flagged(is_kept, count, words.data());

  CardCsr csr{gpu.allocate<u32>(edges.vertices + 1), gpu.allocate<u32>(entries), symmetric};
  u32* offsets = csr.offsets.data();
  u32* columns = csr.columns.data();
  const u64 vertices = edges.vertices;
  executor.for_each("make the rows", entries + 1, [=] HOST_DEVICE(u64 i) {
    const u64 last_row = i < entries ? arcs[kept[i]] >> 32 : vertices;
    for (u64 row = i > 0 ? (arcs[kept[i - 1]] >> 32) + 1 : 0; row <= last_row; ++row)
      offsets[row] = static_cast<u32>(i);
    if (i < entries) columns[i] = static_cast<u32>(arcs[kept[i]]);
  });
  return csr;
}

}  // namespace surewarp::bench
