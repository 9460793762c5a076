#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "components/graph/arcs.hpp"
#include "components/graph/bitmap.hpp"

// Gives each vertex the lowest vertex of its weak component, by concurrent union-find, written once
// for the CPU and the GPU. `join` is Rem's algorithm (Patwary, Blair and Manne, "Experiments on
// Union-Find Algorithms for the Disjoint-Set Data Structure", 2010) with path splitting, and hooks
// a root by compare-and-swap as GConn does (Hong, Dhulipala and Shun, "Exploring the Design Space
// of Static and Incremental Graph Connectivity Algorithms on GPUs", 2020). We add the `StepLimit`.
//
// A vertex's parent is never higher than itself, so each root is the lowest vertex of its tree
// whatever the order of the threads. A stale parent is still an ancestor; only the compare-and-swap
// has to be current.
namespace surewarp::components {

/// Climbs from whichever end has the higher parent, and if it `splits` points each vertex that it
/// passes at its grandparent. It stops as soon as the two meet or one is a root, or else returns
/// false after `steps`, of which there are never more than vertices.
HOST_DEVICE inline bool join(u32* parents, u32 high, u32 low, u32 steps = UINT32_MAX,
                             bool splits = true) {
  u32 above_high = load_relaxed(parents + high);
  u32 above_low = load_relaxed(parents + low);
  while (above_high != above_low) {
    if (steps-- == 0) return false;
    if (above_high < above_low) {
      const u32 vertex = high;
      const u32 above = above_high;
      high = low;
      above_high = above_low;
      low = vertex;
      above_low = above;
    }
    if (above_high == high) {
      above_high = compare_and_swap(parents + high, high, above_low);
      if (above_high == high) break;
    } else {
      const u32 grandparent = load_relaxed(parents + above_high);
      if (splits && grandparent != above_high) store_relaxed(parents + high, grandparent);
      high = above_high;
      above_high = grandparent;
    }
  }
  return true;
}

/// Vertices numbered along a path make one long chain when all are joined at once. A GPU thread
/// would take seconds to climb that alone, so it gives up, and raises `unfinished`.
struct StepLimit {
  u32* unfinished;
  u32 steps = 512;

  HOST_DEVICE void join(u32* parents, u32 one, u32 other, bool splits = true) const {
    if (!components::join(parents, one, other, steps, splits)) raise_flag(unfinished);
  }

  [[nodiscard]] StepLimit raised() const {
    return {unfinished, static_cast<u32>(std::min<u64>(u64{steps} * 4, UINT32_MAX))};
  }
};

/// Four to an item, since a GPU would take longer to start a thread for each than to write them.
template <class Executor>
void make_singletons(const Executor& executor, u32* parents, u64 vertices) {
  const u64 step = divide_up(vertices, 4);
  executor.for_each("start the forest", step, [=] HOST_DEVICE(u64 first) {
    for (u64 vertex = first; vertex < vertices; vertex += step)
      parents[vertex] = static_cast<u32>(vertex);
  });
}

/// Points a vertex at its root, and returns that. It writes only its own parent, but at every
/// step, so the threads on a long chain double one another's strides.
HOST_DEVICE inline u32 find_root(u32* parents, u64 vertex) {
  for (u32 parent = load_relaxed(parents + vertex);;) {
    const u32 above = load_relaxed(parents + parent);
    if (above == parent) return parent;
    store_relaxed(parents + vertex, parent = above);
  }
}

/// Not within a lambda, whose captures must be the same on both sides.
HOST_DEVICE inline void prefetch_later_parent([[maybe_unused]] const u32* parents,
                                              [[maybe_unused]] u64 vertex,
                                              [[maybe_unused]] u64 vertices) {
#ifndef __CUDA_ARCH__
  if (vertex + 32 < vertices) prefetch(parents + load_relaxed(parents + vertex + 32));
#endif
}

template <class Executor>
void flatten(const Executor& executor, u32* parents, u64 vertices) {
  executor.for_each("flatten the forest", vertices, [=] HOST_DEVICE(u64 vertex) {
    prefetch_later_parent(parents, vertex, vertices);
    find_root(parents, vertex);
  });
}

template <class Executor>
void set_word(const Executor& executor, u32* word, u32 value) {
  executor.for_each("set a word", 1, [=] HOST_DEVICE(u64) { *word = value; });
}

/// Repeats `pass(limit)`, on a flat forest and with a higher limit, until no join gives up.
template <class Executor, class Pass>
void join_until_done(const Executor& executor, u32* parents, u64 vertices, u32* flag, Pass pass) {
  for (StepLimit limit{flag};; limit = limit.raised()) {
    set_word(executor, flag, 0);
    pass(limit);
    u32 unfinished = 0;
    executor.download(&unfinished, flag, 1);
    if (unfinished == 0) return;
    flatten(executor, parents, vertices);
  }
}

inline constexpr u64 kSampleSize = 1024;

/// The words that `number_roots` and `mark_giant` need to spare.
constexpr u64 spare_words(u64 vertices) { return 2 * bitmap_words(vertices) + kSampleSize; }

/// `spare` holds a sample of a flat forest's roots. If a quarter of them are one, it is returned,
/// and `spare` becomes a bitmap of its tree.
template <class Executor>
std::optional<u32> mark_giant(const Executor& executor, const u32* roots, u64 vertices,
                              u32* spare) {
  constexpr u64 kGiantShare = kSampleSize / 4;
  std::array<u32, kSampleSize> sample{};
  executor.download(sample.data(), spare, kSampleSize);
  std::sort(sample.begin(), sample.end());
  for (u64 i = 0; i + kGiantShare < kSampleSize; ++i) {
    const u32 root = sample[i];
    if (root != sample[i + kGiantShare]) continue;
    fill_bitmap(executor, spare, vertices,
                [=] HOST_DEVICE(u64 vertex) { return roots[vertex] == root; });
    return root;
  }
  return std::nullopt;
}

/// Turns a flat forest into canonical labels, {0, 1, 0, 3} into {0, 1, 0, 2}, and returns their
/// number. A root's label is its rank in a bitmap of the roots, which unlike a table of labels
/// stays in cache.
template <class Executor>
u32 number_roots(const Executor& executor, u32* roots, u64 vertices, u32* spare) {
  const u64 words = bitmap_words(vertices);
  u32* bitmap = spare;
  u32* ranks = spare + words;
  fill_bitmap(executor, bitmap, vertices,
              [=] HOST_DEVICE(u64 vertex) { return roots[vertex] == vertex; });
  const u32 components = rank_words(executor, bitmap, words, ranks);
  executor.for_each("number the components", vertices, [=] HOST_DEVICE(u64 vertex) {
    roots[vertex] = rank_of(ranks, bitmap, roots[vertex]);
  });
  return components;
}

}  // namespace surewarp::components
