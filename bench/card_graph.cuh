#pragma once

// The graphs of make-graph, and five more kinds, in a card's memory, as edge lists and as CSR.

#include <sstream>
#include <string>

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

/// Kinds beyond make-graph's, with the members of `make_graph::Graph`.
///   band N W     three edges from each vertex to the next W, as in a mesh
///   blocks N K   K random graphs side by side, with eight edges from each vertex
///   cliques N K  complete groups of K, as among matched records
///   hubs N H     one edge from each vertex to one of the first H, most often to a low one
struct ShapedGraph {
  enum class Kind { band, blocks, cliques, hubs };
  Kind kind;
  u64 vertices;
  u64 width;
  u64 seed;
  u64 degree = kind == Kind::band ? 3 : kind == Kind::blocks ? 8 : kind == Kind::hubs ? 1 : width;
  u64 slots = vertices * degree;

  [[nodiscard]] constexpr bool filled(u64 slot) const {
    return kind != Kind::cliques || slot % width < slot / width % width;
  }

  [[nodiscard]] constexpr std::pair<u32, u32> arc(u64 slot) const {
    const u64 source = slot / degree;
    const u64 word = scramble(slot + ((seed - 1) << 40));
    const u64 draw = word % width;
    if (kind == Kind::band) return {source, (source + 1 + draw) % vertices};
    if (kind == Kind::blocks) return {source, word % (vertices / width) * width + source % width};
    if (kind == Kind::cliques) return {source, source - source % width + slot % width};
    return {source, draw * draw / width};
  }
};

/// `closed` adds an edge from the last edge's end to the first one's start.
template <class Graph>
CardEdges generate_edges(cuda::Gpu& gpu, Graph graph, bool closed = false) {
  const cuda::CudaExecutor executor(gpu);
  const auto words = gpu.allocate<u32>(graph.slots + divide_up(graph.slots, 4));
  u32* slots = words.data();
  auto* is_filled = reinterpret_cast<u8*>(slots + graph.slots);
  executor.for_each("find the edges", graph.slots,
                    [=] HOST_DEVICE(u64 slot) { is_filled[slot] = graph.filled(slot); });
  const u64 filled = gpu.select_flagged(is_filled, graph.slots, slots);
  const u64 count = filled + (closed ? 1 : 0);
  CardEdges edges{graph.vertices, gpu.allocate<u32>(count), gpu.allocate<u32>(count)};
  u32* sources = edges.sources.data();
  u32* targets = edges.targets.data();
  executor.for_each("make the edges", count, [=] HOST_DEVICE(u64 i) {
    const auto arc = graph.arc(slots[i < filled ? i : filled - 1]);
    sources[i] = i < filled ? arc.first : arc.second;
    targets[i] = i < filled ? arc.second : graph.arc(slots[0]).first;
  });
  return edges;
}

/// `name` is "KIND A B", with a seed or without. A ring is a path and the edge that closes it.
inline CardEdges make_edges(cuda::Gpu& gpu, const std::string& name) {
  using enum ShapedGraph::Kind;
  std::string kind;
  u64 a = 0;
  u64 b = 0;
  u64 seed = 1;
  std::istringstream(name + " 1") >> kind >> a >> b >> seed;
  if (kind == "band") return generate_edges(gpu, ShapedGraph{band, a, b, seed});
  if (kind == "blocks") return generate_edges(gpu, ShapedGraph{blocks, a, b, seed});
  if (kind == "cliques") return generate_edges(gpu, ShapedGraph{cliques, a, b, seed});
  if (kind == "hubs") return generate_edges(gpu, ShapedGraph{hubs, a, b, seed});
  const bool ring = kind == "ring";
  return generate_edges(gpu, make_graph::Graph(ring ? "path" : kind, a, b, seed), ring);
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
