#include <algorithm>

#include "components/graph/gpu_arcs.cuh"
#include "components/strong/strong.hpp"
#include "components/weak/gpu_forest.hpp"
#include "components/weak/union_find.hpp"

namespace surewarp::components {
namespace {

using cuda::CudaExecutor;

constexpr u64 kRowEdges = 256;
constexpr u64 kMaxSlices = 32;

/// A caller's arcs, checked as they are read.
struct CheckedArcs : Arcs {
  u32* fault;
};

struct Edge {
  u32 source;
  u32 target;
};

HOST_DEVICE inline Edge edge_at(const Edges& edges, u64 i) {
  return {edges.sources[i], edges.targets[i]};
}

HOST_DEVICE inline Edge edge_at(const CheckedArcs& arcs, u64 i) {
  const u64 target = arcs.targets[i];
  const u64 source = arcs.source_of(i);
  if (source < arcs.vertices && target < arcs.vertices)
    return {static_cast<u32>(source), static_cast<u32>(target)};
  raise_flag(arcs.fault);
  return {0, 0};
}

/// Rows of edges are dealt out to slices in turn, so that even in a sorted list each slice is a
/// fair sample.
struct Slice {
  u64 index;
  u64 count;
};

template <class List>
void join_slice(const CudaExecutor& executor, u32* parents, List edges, Slice slice,
                const u32* giant_members, u32 giant_root, StepLimit limit) {
  const u64 rows = divide_up(divide_up(edges.count, kRowEdges), slice.count);
  executor.for_each("join the edges", rows * kRowEdges, [=] HOST_DEVICE(u64 item) {
    const u64 edge = (item / kRowEdges * slice.count + slice.index) * kRowEdges + item % kRowEdges;
    if (edge >= edges.count) return;
    auto [source, target] = edge_at(edges, edge);
    if (giant_members != nullptr) {
      if (has_bit(giant_members, source)) source = giant_root;
      if (has_bit(giant_members, target)) target = giant_root;
    }
    if (source != target) limit.join(parents, source, target);
  });
}

template <class List>
void sample_roots(const CudaExecutor& executor, const u32* roots, List edges, u32* sample) {
  executor.for_each("sample the edges", kSampleSize, [=] HOST_DEVICE(u64 i) {
    sample[i] = roots[edge_at(edges, scramble(i) % edges.count).source];
  });
}

void check_ends(const CudaExecutor& executor, Arcs arcs, u32* fault) {
  executor.for_each("check the indices", arcs.count, [=] HOST_DEVICE(u64 arc) {
    if (!arcs.has_valid_ends(arc)) raise_flag(fault);
  });
}

}  // namespace

Arcs index_rows(const CudaExecutor& executor, Arcs arcs, Array<u32>& storage, u32* fault) {
  if (!arcs.is_csr) return arcs;
  executor.for_each("check the offsets", arcs.vertices, [=] HOST_DEVICE(u64 row) {
    if (!arcs.is_row(row, arcs.sources[row], arcs.sources[row + 1])) raise_flag(fault);
  });
  if (arcs.count == 0) return arcs;
  if (storage.size() < tile_words(arcs)) storage = executor.allocate<u32>(tile_words(arcs));
  u32* rows = storage.data();
  executor.for_each("index the rows", tile_words(arcs), [=] HOST_DEVICE(u64 tile) {
    const u64 arc = tile * kTileArcs;
    rows[tile] = static_cast<u32>(arcs.source_of(arc < arcs.count ? arc : arcs.count - 1));
  });
  Arcs indexed = arcs;
  indexed.tile_rows = rows;
  return indexed;
}

u64 GpuForest::bytes_needed(u64 vertices) {
  const u64 scan_bytes = bitmap_words(vertices) / 240 + 256;
  return spare_words(vertices) * sizeof(u32) + sizeof(Flags) + scan_bytes;
}

u64 GpuForest::bytes_needed(const Arcs& arcs, bool strong) {
  return bytes_needed(arcs.vertices) + tile_words(arcs) * sizeof(u32) +
         (strong ? strong_bytes_needed(arcs) : 0);
}

GpuForest::GpuForest(cuda::Gpu& gpu, u32* labels, u64 vertices)
    : gpu_(&gpu),
      parents_(labels),
      vertices_(vertices),
      spare_(gpu.allocate<u32>(spare_words(vertices) + sizeof(Flags) / sizeof(u32))) {}

void GpuForest::reset(u64 expected_edges) {
  make_singletons(CudaExecutor(*gpu_), parents_, vertices_);
  giant_members_ = nullptr;
  expected_edges_ = expected_edges;
  joined_edges_ = 0;
  next_search_ = vertices_;
}

template <class List>
void GpuForest::join_in_slices(const List& edges, const StepLimit& limit) {
  const CudaExecutor executor(*gpu_);
  const u64 slices = std::clamp<u64>(edges.count / vertices_, 1, kMaxSlices);
  for (u64 slice = 0; slice < slices; ++slice) {
    // A search passes over all vertices, so it pays only if many edges are still to come.
    if (joined_edges_ >= next_search_ && joined_edges_ + vertices_ <= expected_edges_) {
      label_by_root();
      sample_roots(executor, parents_, edges, spare_.data());
      const auto giant = mark_giant(executor, parents_, vertices_, spare_.data());
      giant_members_ = giant ? spare_.data() : nullptr;
      giant_root_ = giant.value_or(0);
      next_search_ = 3 * joined_edges_;
    }
    join_slice(executor, parents_, edges, {slice, slices}, giant_members_, giant_root_, limit);
    joined_edges_ += divide_up(edges.count, slices);
  }
}

template <class List>
void GpuForest::join_all(const List& edges) {
  if (edges.count == 0) return;
  join_until_done(CudaExecutor(*gpu_), parents_, vertices_, flags() + 1,
                  [&, before = joined_edges_](const StepLimit& limit) {
                    joined_edges_ = before;
                    join_in_slices(edges, limit);
                  });
}

void GpuForest::join(const Edges& piece) { join_all(piece); }

GpuForest::Flags GpuForest::read_flags() const {
  Flags seen{};
  gpu_->copy(&seen, flags(), sizeof seen);
  return seen;
}

bool GpuForest::find_weak(const Arcs& arcs) {
  const CudaExecutor executor(*gpu_);
  gpu_->zero(flags(), sizeof(Flags));
  reset(arcs.count);
  join_all(CheckedArcs{index_rows(executor, arcs, tile_rows_, flags()), flags()});
  label_by_root();
  return read_flags().fault == 0;
}

bool GpuForest::find_strong(const Job& job, const Arcs& arcs) {
  const CudaExecutor executor(*gpu_);
  gpu_->zero(flags(), sizeof(Flags));
  const Arcs indexed = index_rows(executor, arcs, tile_rows_, flags());
  check_ends(executor, arcs, flags());
  if (read_flags().fault != 0) return false;
  find_strong_roots(job, executor, indexed, parents_);
  return true;
}

void GpuForest::label_by_root() { flatten(CudaExecutor(*gpu_), parents_, vertices_); }

u32 GpuForest::label_by_rank() {
  return number_roots(CudaExecutor(*gpu_), parents_, vertices_, spare_.data());
}

}  // namespace surewarp::components
