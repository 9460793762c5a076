#pragma once

#include <type_traits>

#include "components/weak/union_find.hpp"
#include "components/weak/warp_tile.cuh"

// Rows of CSR on a card, and how a warp joins their entries.
namespace surewarp::components {

/// Indices of 32 bits that lie side by side. They take fewer instructions than an `IndexView`, and
/// being read once, they leave the cache to the forest.
struct PlainIndices {
  const u32* words;

  __device__ u32 operator[](u32 i) const {
#ifdef __CUDA_ARCH__
    return __ldcs(words + i);
#else
    return words[i];
#endif
  }
};

/// Whatever is read is checked. A bad row counts as empty, and a bad entry as a loop.
template <class Indices>
struct CardRows {
  using Index = std::conditional_t<std::is_same_v<Indices, PlainIndices>, u32, u64>;

  struct Span {
    Index begin = 0;
    Index end = 0;
  };

  Indices offsets;
  Indices columns;
  u32 vertices;
  Index entries;
  u32* parents;
  u32* fault;  ///< for a bad entry
  StepLimit limit;

  [[nodiscard]] __device__ Span row(u32 vertex) const {
    const Span span{offsets[vertex], offsets[vertex + 1]};
    return span.begin <= span.end && span.end <= entries ? span : Span{};
  }

  [[nodiscard]] __device__ u32 neighbour(Index entry, u32 vertex) const {
    const Index target = columns[entry];
    if (target < vertices) return static_cast<u32>(target);
    raise_flag(fault);
    return vertex;
  }

  /// Of the lane's `wanted` vertices, a bit for each, those whose rows have entries.
  [[nodiscard]] __device__ u32 with_entries(const WarpTile& tile, u32 wanted) const {
    u32 found = 0;
    UNROLLED for (u32 i = 0; i < kLaneVertices; ++i) {
      const u32 vertex = tile.vertex(i);
      if ((wanted >> i & 1) != 0) found |= u32{offsets[vertex] != offsets[vertex + 1]} << i;
    }
    return found;
  }
};

/// Most entries need no join, so a warp gathers those that do until it has one for each lane.
template <class Rows>
class WarpJoins {
 public:
  __device__ explicit WarpJoins(const Rows& rows, bool splits = true)
      : rows_(rows), splits_(splits) {
    __shared__ Edge lists[kBlockWarps][2 * cuda::kWarpSize];
    list_ = lists[threadIdx.x / cuda::kWarpSize];
  }

  /// The lanes have consecutive vertices, and each brings a span of its row. An entry is left out
  /// if it is `joined` to that vertex already, and unless `joins_all` if it is higher.
  __device__ void add_spans(u32 vertex, u32 joined, typename Rows::Span span, bool joins_all) {
    constexpr u32 kLaneEntries = 8;
    const auto length = static_cast<u32>(span.end - span.begin);
    if (__ballot_sync(cuda::kFullWarp, length > kLaneEntries) == 0) {
      for (u32 i = 0; __ballot_sync(cuda::kFullWarp, i < length) != 0; ++i) {
        const u32 target = i < length ? rows_.neighbour(span.begin + i, vertex) : joined;
        add({vertex, target}, joined, joins_all);
      }
      return;
    }
    // Each lane reads every 32nd entry of all the spans.
    const u32 through_lane = sum_through_lane(length);
    const u32 total = __shfl_sync(cuda::kFullWarp, through_lane, cuda::kWarpSize - 1);
    const auto shift = span.end - through_lane;
    for (u32 item = own_lane(); item - own_lane() < total; item += cuda::kWarpSize) {
      u32 owner = 0;
      UNROLLED for (u32 step = cuda::kWarpSize / 2; step > 0; step /= 2) {
        owner += __shfl_sync(cuda::kFullWarp, through_lane, owner + step - 1) <= item ? step : 0;
      }
      const auto entry = __shfl_sync(cuda::kFullWarp, shift, owner) + item;
      const u32 left_out = __shfl_sync(cuda::kFullWarp, joined, owner);
      const u32 source = vertex - own_lane() + owner;
      add({source, item < total ? rows_.neighbour(entry, source) : left_out}, left_out, joins_all);
    }
  }

  __device__ void finish() { join_last(count_); }

 private:
  struct Edge {
    u32 source;
    u32 target;
  };

  __device__ void add(Edge edge, u32 joined, bool joins_all) {
    const bool is_wanted = edge.target != joined && (edge.target < edge.source || joins_all);
    const u32 votes = __ballot_sync(cuda::kFullWarp, is_wanted);
    if (is_wanted) list_[count_ + count_ones(votes & ((1U << own_lane()) - 1))] = edge;
    count_ += count_ones(votes);
    if (count_ >= cuda::kWarpSize) join_last(cuda::kWarpSize);
  }

  __device__ void join_last(u32 count) {
    count_ -= count;
    __syncwarp();
    if (own_lane() < count) {
      const Edge edge = list_[count_ + own_lane()];
      rows_.limit.join(rows_.parents, edge.source, edge.target, splits_);
    }
    __syncwarp();
  }

  const Rows& rows_;
  bool splits_;
  Edge* list_;
  u32 count_ = 0;
};

}  // namespace surewarp::components
