#include <algorithm>
#include <array>

#include "components/forest.hpp"
#include "components/gpu_forest.hpp"
#include "device/cuda/executor.cuh"

namespace surewarp::components {
namespace {

using cuda::CudaExecutor;

constexpr u64 kSampleSize = 1024;
constexpr u64 kRowEdges = 256;
constexpr u64 kMaxSlices = 32;

/// Rows of edges are dealt out to slices in turn, so that even in a sorted list each slice is a
/// fair sample.
struct Slice {
  u64 index;
  u64 count;
};

void join_slice(const CudaExecutor& executor, u32* parents, Edges edges, Slice slice,
                const u32* giant_members, u32 giant_root) {
  const u64 rows = divide_up(divide_up(edges.count, kRowEdges), slice.count);
  executor.for_each("join the edges", rows * kRowEdges, [=] HOST_DEVICE(u64 item) {
    const u64 edge = (item / kRowEdges * slice.count + slice.index) * kRowEdges + item % kRowEdges;
    if (edge >= edges.count) return;
    u32 source = edges.sources[edge];
    u32 target = edges.targets[edge];
    if (giant_members != nullptr) {
      if ((giant_members[source / 32] >> (source % 32) & 1) != 0) source = giant_root;
      if ((giant_members[target / 32] >> (target % 32) & 1) != 0) target = giant_root;
    }
    if (source != target) join(parents, source, target);
  });
}

void sample_roots(const CudaExecutor& executor, const u32* roots, Edges edges, u32* sample) {
  executor.for_each("sample the edges", kSampleSize, [=] HOST_DEVICE(u64 i) {
    sample[i] = roots[edges.sources[scramble(i) % edges.count]];
  });
}

void mark_members(const CudaExecutor& executor, const u32* roots, u64 vertices, u32 root,
                  u32* bitmap) {
  fill_bitmap(executor, bitmap, vertices,
              [=] HOST_DEVICE(u64 vertex) { return roots[vertex] == root; });
}

u64 spare_words(u64 vertices) { return 2 * bitmap_words(vertices) + kSampleSize; }

}  // namespace

u64 GpuForest::bytes_needed(u64 vertices) {
  const u64 scan_bytes = bitmap_words(vertices) / 256 + 256;
  return (vertices + spare_words(vertices)) * sizeof(u32) + scan_bytes;
}

GpuForest::GpuForest(cuda::Gpu& gpu, u64 vertices)
    : gpu_(&gpu),
      parents_(gpu.allocate<u32>(vertices)),
      spare_(gpu.allocate<u32>(spare_words(vertices))) {}

void GpuForest::reset(u64 expected_edges) {
  make_singletons(CudaExecutor(*gpu_), parents_.data(), parents_.size());
  giant_members_ = nullptr;
  expected_edges_ = expected_edges;
  joined_edges_ = 0;
  next_search_ = parents_.size();
}

void GpuForest::join(const Edges& edges) {
  if (edges.count == 0) return;
  const u64 vertices = parents_.size();
  const u64 slices = std::clamp<u64>(edges.count / vertices, 1, kMaxSlices);
  for (u64 slice = 0; slice < slices; ++slice) {
    // A search passes over all vertices, so it pays only if many edges are still to come.
    if (joined_edges_ >= next_search_ && joined_edges_ + vertices <= expected_edges_) {
      find_giant(edges);
      next_search_ = 3 * joined_edges_;
    }
    join_slice(CudaExecutor(*gpu_), parents_.data(), edges, {slice, slices}, giant_members_,
               giant_root_);
    joined_edges_ += divide_up(edges.count, slices);
  }
}

void GpuForest::find_giant(const Edges& edges) {
  const CudaExecutor executor(*gpu_);
  label_by_root();
  std::array<u32, kSampleSize> sample{};
  sample_roots(executor, labels(), edges, spare_.data());
  executor.download(sample.data(), spare_.data(), kSampleSize);
  std::sort(sample.begin(), sample.end());
  giant_members_ = nullptr;
  constexpr u64 kGiantShare = kSampleSize / 4;
  for (u64 i = 0; i + kGiantShare < kSampleSize; ++i) {
    if (sample[i] != sample[i + kGiantShare]) continue;
    giant_root_ = sample[i];
    giant_members_ = spare_.data();
    mark_members(executor, labels(), parents_.size(), giant_root_, spare_.data());
    return;
  }
}

void GpuForest::label_by_root() { flatten(CudaExecutor(*gpu_), parents_.data(), parents_.size()); }

u32 GpuForest::label_by_rank() {
  return number_roots(CudaExecutor(*gpu_), parents_.data(), parents_.size(), spare_.data());
}

}  // namespace surewarp::components
