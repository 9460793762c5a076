#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "components/graph/arcs.hpp"
#include "components/strong/peel.hpp"
#include "components/strong/tarjan.hpp"
#include "components/weak/union_find.hpp"
#include "core/job.hpp"

// Gives each vertex the lowest vertex of its strong component, written once for the CPU and the
// GPU. The method is forward-backward search (Fleischer, Hendrickson and Pinar, "On Identifying
// Strongly Connected Components in Parallel", 2000) with trimming (McLendon and others, "Finding
// Strongly Connected Components in Distributed Graphs", 2005).
//
// We neither recurse nor build a transpose. Each step sweeps the arcs as they lie, joins vertices
// that it has shown to reach each other, and keeps only the arcs that may still lie on a cycle.
// Chains of `kLink` vertices, which have one arc in and one out, are contracted, and so are mutual
// arcs, which make a road network shallow. A card also peels a deep graph level by level. What no
// step shrinks further goes to Tarjan's algorithm.
namespace surewarp::components {

/// Four bits for each vertex, so that they stay in cache. Within a sweep they are only ever set,
/// so a stale one costs no more than a needless atomic.
struct Marks {
  static constexpr u32 kForward = 1;   ///< the pivot reaches it
  static constexpr u32 kBackward = 2;  ///< it reaches the pivot
  static constexpr u32 kBothWays = kForward | kBackward;

  static constexpr u32 kArcOut = 1;
  static constexpr u32 kArcIn = 2;
  static constexpr u32 kMoreShift = 2;  ///< from "has an arc" to "has several"
  static constexpr u32 kLink = kArcOut | kArcIn;

  static constexpr u64 words_for(u64 vertices) { return divide_up(vertices, 8); }

  u32* words;

  HOST_DEVICE u32 operator[](u32 vertex) const {
    return load_relaxed(words + vertex / 8) >> (vertex % 8 * 4) & 15;
  }

  /// Returns the vertex's earlier marks.
  HOST_DEVICE u32 add(u32 vertex, u32 marks) const {  // NOLINT(modernize-use-nodiscard)
    return fetch_or(words + vertex / 8, marks << (vertex % 8 * 4)) >> (vertex % 8 * 4) & 15;
  }

  HOST_DEVICE void count_arc(u32 vertex, u32 direction) const {
    const u32 seen = (*this)[vertex];
    if ((seen & direction << kMoreShift) != 0) return;
    if ((seen & direction) != 0 || (add(vertex, direction) & direction) != 0)
      add(vertex, direction << kMoreShift);
  }

  /// After counting: nothing leads to the arc, or nothing leads on from it.
  [[nodiscard]] HOST_DEVICE bool is_dead_end(u32 source, u32 target) const {
    return source == target || ((*this)[source] & kArcIn) == 0 || ((*this)[target] & kArcOut) == 0;
  }
};

/// The source that is most often both a source and a target. It sorts the two samples.
inline u32 highest_degree_vertex(std::span<u32> sources, std::span<u32> targets) {
  std::sort(sources.begin(), sources.end());
  std::sort(targets.begin(), targets.end());
  const auto count = [](std::span<const u32> sorted, u32 vertex) {
    const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), vertex);
    return last - first;
  };
  std::pair<i64, u32> best;
  for (const u32 vertex : sources) {
    best =
        std::max(best, {(count(sources, vertex) + 1) * (2 * count(targets, vertex) + 1), vertex});
  }
  return best.second;
}

/// The most that `find_strong_roots` allocates through its executor.
inline u64 strong_bytes_needed(const Arcs& arcs) {
  const u64 to_pair = arcs.vertices * 25 + arcs.count * 2 * sizeof(u32);
  const u64 to_shrink = arcs.vertices * 17 + arcs.count * 4 * sizeof(u32);
  const u64 to_peel = arcs.vertices * 21 + arcs.count * 3 * sizeof(u32);
  return std::max({to_pair, to_shrink, to_peel}) + 4 * kSampleSize * sizeof(u32);
}

// Its members are public because nvcc allows no device lambda in a private one.
template <class Executor>
struct StrongSearch {
  static constexpr int kMaxSweeps = 16;
  static constexpr u64 kListed = 4;

  const Job& job;
  const Executor& executor;
  Arcs arcs;  ///< those that remain
  u32* forest;
  u64 all_arcs = arcs.count;
  u64 arcs_when_paired = 0;
  Array<u32> pairs{};
  Array<u32> mark_words = executor.template allocate<u32>(Marks::words_for(arcs.vertices) + 2);
  Array<u32> sample = executor.template allocate<u32>(2 * kSampleSize);

  void report() const {
    job.progress("finding strong components", all_arcs - arcs.count, all_arcs);
  }

  void clear(u32* words, u64 count) const {
    executor.for_each("clear the marks", count, [=] HOST_DEVICE(u64 word) { words[word] = 0; });
  }

  /// Returns false, and changes nothing, unless an eighth of the arcs would go.
  template <class Keep>
  bool shrink(Keep keep) {
    report();
    const u64 count = copy_arcs(executor, arcs, nullptr, keep);
    if (count > arcs.count - divide_up(arcs.count, 8)) return false;
    auto kept = executor.template allocate<u32>(2 * count);
    if (count > 0) copy_arcs(executor, arcs, kept.data(), keep);
    pairs = std::move(kept);
    arcs = Arcs::of_pairs(arcs.vertices, pairs.data(), count);
    return true;
  }

  [[nodiscard]] u32 choose_pivot() const {
    const Arcs from = arcs;
    u32* ends = sample.data();
    executor.for_each("sample the arcs", kSampleSize, [=] HOST_DEVICE(u64 i) {
      const u64 arc = scramble(i) % from.count;
      ends[i] = static_cast<u32>(from.source_of(arc));
      ends[kSampleSize + i] = static_cast<u32>(from.targets[arc]);
    });
    std::vector<u32> on_host(sample.size());
    executor.download(on_host.data(), ends, on_host.size());
    return highest_degree_vertex(std::span(on_host).first(kSampleSize),
                                 std::span(on_host).last(kSampleSize));
  }

  /// Finds what a likely member of a giant component reaches and is reached by, and makes one
  /// vertex of all that does both. If the search ends, no cycle joins vertices of different marks.
  bool forward_backward() {
    const Marks marks{mark_words.data()};
    const u32 pivot = choose_pivot();
    u32* parents = forest;
    u32* changed = sample.data();
    clear(marks.words, mark_words.size());
    executor.for_each("mark the pivot", 1,
                      [=] HOST_DEVICE(u64) { marks.add(pivot, Marks::kBothWays); });
    u32 unfinished = 1;
    for (int sweep = 0; sweep < kMaxSweeps && unfinished != 0; ++sweep) {
      report();
      clear(changed, 1);
      for_each_arc(executor, "search from the pivot", arcs,
                   [=] HOST_DEVICE(u32 source, u32 target) {
                     const u32 at_source = marks[source];
                     const u32 at_target = marks[target];
                     const u32 forward = at_source & ~at_target & Marks::kForward;
                     const u32 backward = at_target & ~at_source & Marks::kBackward;
                     if ((forward | backward) == 0) return;
                     if (forward != 0) marks.add(target, forward);
                     if (backward != 0) marks.add(source, backward);
                     raise_flag(changed);
                   });
      executor.download(&unfinished, changed, 1);
    }
    executor.for_each("join the pivot's component", arcs.vertices, [=] HOST_DEVICE(u64 vertex) {
      if (marks[static_cast<u32>(vertex)] == Marks::kBothWays)
        join(parents, static_cast<u32>(vertex), pivot);
    });
    return shrink([=] HOST_DEVICE(u32 & source, u32 & target) {
      const u32 at_source = marks[source];
      const u32 at_target = marks[target];
      if (at_source == Marks::kBothWays) source = pivot;
      if (at_target == Marks::kBothWays) target = pivot;
      return source != target && (unfinished != 0 || at_source == at_target);
    });
  }

  /// Lists, for each vertex, up to `kListed` of the higher vertices that it has arcs to.
  void list_rising_arcs(u32* lists) const {
    clear(lists, kListed * arcs.vertices);
    for_each_arc(executor, "list the arcs", arcs, [=] HOST_DEVICE(u32 source, u32 target) {
      for (u64 i = 0; i < kListed && source < target; ++i) {
        u32* entry = lists + kListed * source + i;
        u32 held = load_relaxed(entry);
        if (held == 0) held = compare_and_swap(entry, 0, target);
        if (held == 0 || held == target) return;
      }
    });
  }

  void join_mutual_arcs(const u32* lists, StepLimit limit) const {
    u32* parents = forest;
    for_each_arc(executor, "join the mutual arcs", arcs, [=] HOST_DEVICE(u32 source, u32 target) {
      if (source <= target) return;
      const u32* list = lists + kListed * target;
      bool is_mutual = false;
      UNROLLED for (u64 i = 0; i < kListed; ++i) is_mutual |= list[i] == source;
      if (is_mutual) limit.join(parents, source, target);
    });
  }

  /// Makes one vertex of two that have arcs both ways. A pair that is missed costs only time.
  bool contract_mutual_arcs() {
    if (std::exchange(arcs_when_paired, arcs.count) == arcs.count) return false;
    report();
    u32* parents = forest;
    {
      const auto lists = executor.template allocate<u32>(kListed * arcs.vertices);
      list_rising_arcs(lists.data());
      join_until_done(executor, parents, arcs.vertices, sample.data(),
                      [&](const StepLimit& limit) { join_mutual_arcs(lists.data(), limit); });
    }
    flatten(executor, parents, arcs.vertices);
    return shrink([=] HOST_DEVICE(u32 & source, u32 & target) {
      source = parents[source];
      target = parents[target];
      return source != target;
    });
  }

  [[nodiscard]] Marks count_arcs() const {
    const Marks marks{mark_words.data()};
    clear(marks.words, mark_words.size());
    for_each_arc(executor, "count the arcs", arcs, [=] HOST_DEVICE(u32 source, u32 target) {
      if (source == target) return;
      marks.count_arc(source, Marks::kArcOut);
      marks.count_arc(target, Marks::kArcIn);
    });
    return marks;
  }

  bool trim() {
    const Marks marks = count_arcs();
    return shrink(
        [=] HOST_DEVICE(u32 & source, u32 & target) { return !marks.is_dead_end(source, target); });
  }

  bool drop_peeled(bool backward) {
    const Array<u32> counts = peel(job, executor, arcs, backward);
    const u32* entering = counts.data();
    return shrink([=] HOST_DEVICE(u32 & source, u32 & target) {
      return source != target && entering[backward ? target : source] != 0;
    });
  }

  /// On the CPU, Tarjan's search peels for itself.
  bool peel_either_way() {
    if constexpr (requires { executor.gpu(); }) {
      return arcs.count <= UINT32_MAX && (drop_peeled(false) || drop_peeled(true));
    }
    return false;
  }

  void join_links(u32* chains, Marks marks, StepLimit limit) const {
    for_each_arc(executor, "join the chains", arcs, [=] HOST_DEVICE(u32 source, u32 target) {
      if (marks[source] == Marks::kLink && marks[target] == Marks::kLink)
        limit.join(chains, source, target);
    });
  }

  /// Each chain of links shrinks to its lowest vertex, so that no step has to creep along it.
  /// `exits` gets the vertex after the chain; a ring is its own.
  void contract_chains(u32* chains, u32* exits) {
    const Marks marks = count_arcs();
    make_singletons(executor, chains, arcs.vertices);
    make_singletons(executor, exits, arcs.vertices);
    join_until_done(executor, chains, arcs.vertices, sample.data(),
                    [&](const StepLimit& limit) { join_links(chains, marks, limit); });
    flatten(executor, chains, arcs.vertices);
    for_each_arc(executor, "find the chains' exits", arcs, [=] HOST_DEVICE(u32 source, u32 target) {
      if (marks[source] == Marks::kLink && marks[target] != Marks::kLink)
        exits[chains[source]] = target;
    });
    shrink([=] HOST_DEVICE(u32 & source, u32 & target) {
      const bool from_link = marks[source] == Marks::kLink;
      const bool to_link = marks[target] == Marks::kLink;
      if ((from_link && to_link) || marks.is_dead_end(source, target)) return false;
      if (from_link) source = chains[source];
      if (to_link) target = chains[target];
      return true;
    });
  }

  /// A chain lies on a cycle, whole, just if its exit leads back to it.
  void expand_chains(u32* chains, const u32* exits) const {
    u32* parents = forest;
    flatten(executor, parents, arcs.vertices);
    executor.for_each("judge the chains", arcs.vertices, [=] HOST_DEVICE(u64 vertex) {
      const u32 chain = chains[vertex];
      if (chain != vertex && parents[chain] != parents[exits[chain]])
        chains[vertex] = static_cast<u32>(vertex);
    });
    executor.for_each("expand the chains", arcs.vertices, [=] HOST_DEVICE(u64 vertex) {
      if (chains[vertex] != vertex) join(parents, static_cast<u32>(vertex), chains[vertex]);
    });
  }

  /// Numbers the vertices that still have arcs, so that the host works on those alone.
  void finish_serially() {
    const u64 words = bitmap_words(arcs.vertices);
    u32* parents = forest;
    u32* bitmap = mark_words.data();
    u32* ranks = bitmap + words;
    clear(bitmap, words);
    for_each_arc(executor, "mark what remains", arcs, [=] HOST_DEVICE(u32 source, u32 target) {
      set_bit(bitmap, source);
      set_bit(bitmap, target);
    });
    const u32 count = rank_words(executor, bitmap, words, ranks);
    const auto originals = executor.template allocate<u32>(count);
    u32* original = originals.data();
    executor.for_each("list what remains", arcs.vertices, [=] HOST_DEVICE(u64 index) {
      const auto vertex = static_cast<u32>(index);
      if (has_bit(bitmap, vertex)) original[rank_of(ranks, bitmap, vertex)] = vertex;
    });
    auto renumbered = executor.template allocate<u32>(2 * arcs.count);
    copy_arcs(executor, arcs, renumbered.data(), [=] HOST_DEVICE(u32 & source, u32 & target) {
      source = rank_of(ranks, bitmap, source);
      target = rank_of(ranks, bitmap, target);
      return true;
    });
    pairs = {};

    Array<u32> on_host = move_to_host(executor, std::move(renumbered));
    const Arcs left = Arcs::of_pairs(count, on_host.data(), arcs.count);
    const Array<u32> found = tarjan_roots(job, left, std::move(on_host));
    Array<u32> storage;
    const u32* roots = executor.share(found.data(), count, storage);
    executor.for_each("join what remained", count, [=] HOST_DEVICE(u64 i) {
      if (roots[i] != i) join(parents, original[i], original[roots[i]]);
    });
  }
};

/// Sets `roots[v]` to the lowest vertex of v's strong component. The arcs must be valid.
template <class Executor>
void find_strong_roots(const Job& job, const Executor& executor, const Arcs& arcs, u32* roots) {
  make_singletons(executor, roots, arcs.vertices);
  if (arcs.count == 0) return;
  StrongSearch<Executor> search{job, executor, arcs, roots};
  const Arcs& left = search.arcs;
  // As in a road network, or a mesh: a search would take thousands of sweeps.
  if (left.count > left.vertices && left.count <= 4 * left.vertices) search.contract_mutual_arcs();
  while (left.count >= 2 * left.vertices && search.forward_backward()) {
  }
  if (left.count > 0) {
    const auto chains = executor.template allocate<u32>(2 * arcs.vertices);
    u32* exits = chains.data() + arcs.vertices;
    search.contract_chains(chains.data(), exits);
    while (left.count > 0 && (search.trim() || search.forward_backward() ||
                              search.contract_mutual_arcs() || search.peel_either_way())) {
    }
    if (left.count > 0) search.finish_serially();
    search.expand_chains(chains.data(), exits);
  }
  flatten(executor, roots, arcs.vertices);
}

}  // namespace surewarp::components
