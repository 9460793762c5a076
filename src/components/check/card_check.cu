#include <algorithm>

#include "components/check/card_check.hpp"
#include "components/graph/gpu_arcs.cuh"
#include "device/choice.hpp"
#include "scan/in_place.hpp"

namespace surewarp::components {
namespace {

/// What each step of a proof works with. Kernels capture copies of its members, never itself.
struct Proof {
  const Job& job;
  cuda::CudaExecutor executor;
  Arcs arcs;
  const u32* labels;
  u64 components;
  Array<u32> flag = executor.allocate<u32>(1);

  /// For a kernel to raise.
  [[nodiscard]] u32* lowered_flag() const {
    job.poll();
    executor.gpu().zero(flag.data(), sizeof(u32));
    return flag.data();
  }

  [[nodiscard]] bool is_flag_raised() const {
    u32 seen = 0;
    executor.download(&seen, flag.data(), 1);
    return seen != 0;
  }

  [[nodiscard]] Array<u32> zeros(u64 count) const {
    auto words = executor.allocate<u32>(count);
    executor.gpu().zero(words.data(), count * sizeof(u32));
    return words;
  }
};

template <class Predicate>
bool holds_for_all(const Proof& proof, u64 count, Predicate holds) {
  u32* flag = proof.lowered_flag();
  proof.executor.for_each("check the labels", count, [=] HOST_DEVICE(u64 i) {
    if (!holds(i)) raise_flag(flag);
  });
  return !proof.is_flag_raised();
}

/// The engines find an arc's row in the same way, so that is checked too.
bool has_valid_arcs(const Proof& proof) {
  const Arcs arcs = proof.arcs;
  return holds_for_all(proof, arcs.count, [=] HOST_DEVICE(u64 arc) {
    const u64 source = arcs.source_of(arc);
    return source < arcs.vertices && arcs.targets[arc] < arcs.vertices &&
           (!arcs.is_csr || (arcs.sources[source] <= arc && arc < arcs.sources[source + 1]));
  });
}

/// Finds each label's lowest vertex. Every label must have one, and they must ascend.
bool is_numbered_in_order(const Proof& proof, u32* firsts) {
  const u32* labels = proof.labels;
  const u64 components = proof.components;
  proof.executor.for_each("check the labels", components,
                          [=] HOST_DEVICE(u64 label) { firsts[label] = UINT32_MAX; });
  const bool are_in_range = holds_for_all(proof, proof.arcs.vertices, [=] HOST_DEVICE(u64 vertex) {
    if (labels[vertex] >= components) return false;
    lower_to(firsts + labels[vertex], static_cast<u32>(vertex));
    return true;
  });
  return are_in_range && holds_for_all(proof, components, [=] HOST_DEVICE(u64 label) {
           return firsts[label] != UINT32_MAX && (label == 0 || firsts[label - 1] < firsts[label]);
         });
}

/// Returns whether an edge still joined two groups. Each vertex must point at its group's leader.
bool hook_groups(const Proof& proof, const Arcs& edges, u32* leaders) {
  u32* flag = proof.lowered_flag();
  for_each_arc(proof.executor, "check the edges", edges, [=] HOST_DEVICE(u32 source, u32 target) {
    const u32 one = load_relaxed(leaders + source);
    const u32 other = load_relaxed(leaders + target);
    if (one == other) return;
    lower_to(leaders + (one < other ? other : one), one < other ? one : other);
    raise_flag(flag);
  });
  return proof.is_flag_raised();
}

/// Points each node at the end of its chain of leaders. False if one goes round in a circle.
bool shortcut(const Proof& proof, u64 nodes, u32* leaders) {
  const auto jumps_to_the_end = [=] HOST_DEVICE(u64 node) {
    constexpr int kJumps = 16;
    u32 leader = load_relaxed(leaders + node);
    for (int jump = 0; jump < kJumps; ++jump) {
      const u32 next = load_relaxed(leaders + leader);
      if (next == leader) return true;
      store_relaxed(leaders + node, leader = next);
    }
    return false;
  };
  for (int round = 0; round <= 32; ++round) {  // each at least doubles every stride
    if (holds_for_all(proof, nodes, jumps_to_the_end)) return true;
  }
  return false;
}

/// The lowest vertex that the edges connect each one with.
Array<u32> lowest_connected(const Proof& proof, const Arcs& edges) {
  auto storage = proof.executor.allocate<u32>(edges.vertices);
  u32* leaders = storage.data();
  proof.executor.for_each("check the labels", edges.vertices, [=] HOST_DEVICE(u64 vertex) {
    leaders[vertex] = static_cast<u32>(vertex);
  });
  // Leaders only ever fall, so they form no circle.
  while (hook_groups(proof, edges, leaders)) shortcut(proof, edges.vertices, leaders);
  return storage;
}

bool are_weak_components(const Proof& proof, const u32* firsts) {
  const Array<u32> storage = lowest_connected(proof, proof.arcs);
  const u32* leaders = storage.data();
  const u32* labels = proof.labels;
  return holds_for_all(proof, proof.arcs.vertices, [=] HOST_DEVICE(u64 vertex) {
    return leaders[vertex] == firsts[labels[vertex]];
  });
}

/// A node is set free when as many links as it waits for have come from nodes that are free.
struct Cascade {
  struct Level {
    u32 begin;  ///< in the queue
    u32 count;
  };

  u32* waits;
  u32* ends;  ///< of each node's links
  u32* targets;
  u32* queue;     ///< of links, so that a hub's are shared among threads
  Level* levels;  ///< three in turn: one is read, the next is filled, and the third is cleared

  HOST_DEVICE void set_free(u32 node, Level* level, u32 begin) const {
    const u32 first = node > 0 ? ends[node - 1] : 0;
    const u32 count = ends[node] - first;
    if (count == 0) return;
    u32* places = queue + begin + fetch_add(&level->count, count);
    for (u32 i = 0; i < count; ++i) places[i] = first + i;
  }
};

/// Returns when a level is empty, or when launches have cost more than the host would have taken.
void run_levels(const Proof& proof, Cascade cascade, u64 links) {
  constexpr u64 kLaunchLinks = 64;  // as many as the host follows while a launch takes its time
  constexpr u64 kLaunchesBetweenLooks = 16;
  // The host does not wait to learn a level's size, so all launches have one width.
  const u64 threads = std::clamp<u64>(links / 64, 32, 64 * kKiB);
  for (u64 round = 0;; ++round) {
    if (round % kLaunchesBetweenLooks == 0) {
      Cascade::Level level{};
      proof.executor.download(&level, cascade.levels + round % 3, 1);
      if (level.count == 0 || round * kLaunchLinks > level.begin + links / 64 + 16 * kKiB) return;
      proof.job.poll();
    }
    proof.executor.for_each("follow the edges", threads, [=] HOST_DEVICE(u64 thread) {
      const Cascade::Level level = cascade.levels[round % 3];
      Cascade::Level* next = cascade.levels + (round + 1) % 3;
      if (thread == 0) {
        next->begin = level.begin + level.count;
        cascade.levels[(round + 2) % 3].count = 0;
      }
      for (u64 i = thread; i < level.count; i += threads) {
        const u32 node = cascade.targets[cascade.queue[level.begin + i]];
        if (fetch_add(cascade.waits + node, UINT32_MAX) == 1)
          cascade.set_free(node, next, level.begin + level.count);
      }
    });
  }
}

/// A node that waits for just one other is free exactly if that one is. Each gets the first node up
/// its chain that is not of this kind, so that no search has to creep along it.
template <class IsLink>
bool find_proxies(const Proof& proof, u64 nodes, const u32* waits, IsLink is_link, u32* proxies) {
  constexpr u32 kNone = UINT32_MAX;
  const cuda::CudaExecutor& executor = proof.executor;
  executor.for_each("find the chains", nodes, [=] HOST_DEVICE(u64 node) { proxies[node] = kNone; });
  for_each_arc(executor, "find the chains", proof.arcs, [=] HOST_DEVICE(u32 source, u32 target) {
    if (!is_link(source, target)) return;
    u32 seen = load_relaxed(proxies + target);
    if (seen == kNone) seen = compare_and_swap(proxies + target, kNone, source);
    if (seen != kNone && seen != source && seen != target) store_relaxed(proxies + target, target);
  });
  executor.for_each("find the chains", nodes, [=] HOST_DEVICE(u64 node) {
    if (proxies[node] == kNone || waits[node] == 0) proxies[node] = static_cast<u32>(node);
  });
  return shortcut(proof, nodes, proxies);
}

/// `is_link(source, target)` picks arcs, and turns their ends into nodes.
template <class IsLink>
bool sets_all_free(const Proof& proof, u64 nodes, u32* waits, IsLink is_link) {
  if (proof.arcs.count > INT32_MAX) return false;
  const cuda::CudaExecutor& executor = proof.executor;
  const Array<u32> words = proof.zeros(2 * nodes);
  u32* ends = words.data();
  u32* proxies = ends + nodes;
  if (!find_proxies(proof, nodes, waits, is_link, proxies)) return false;
  for_each_arc(executor, "count the edges", proof.arcs, [=] HOST_DEVICE(u32 source, u32 target) {
    if (is_link(source, target) && proxies[target] == target) fetch_add(ends + proxies[source], 1);
  });
  const u64 links = scan::exclusive_sum(executor, ends, nodes);
  const auto lists = executor.allocate<u32>(2 * links);
  const auto levels = executor.allocate<Cascade::Level>(3);
  executor.gpu().zero(levels.data(), 3 * sizeof(Cascade::Level));
  const Cascade cascade{waits, ends, lists.data(), lists.data() + links, levels.data()};
  for_each_arc(executor, "list the edges", proof.arcs, [=] HOST_DEVICE(u32 source, u32 target) {
    if (is_link(source, target) && proxies[target] == target)
      cascade.targets[fetch_add(ends + proxies[source], 1)] = target;
  });
  executor.for_each("start the search", nodes, [=] HOST_DEVICE(u64 node) {
    if (waits[node] == 0) cascade.set_free(static_cast<u32>(node), cascade.levels, 0);
  });
  run_levels(proof, cascade, links);
  return holds_for_all(proof, nodes, [=] HOST_DEVICE(u64 node) {
    return static_cast<i32>(waits[proxies[node]]) <= 0;
  });
}

constexpr u32 kFromFirst = 1;  // a path within its label leads to it from the first vertex
constexpr u32 kToFirst = 2;

/// Leaders of groups within labels, whose vertices reach one another by arcs that go both ways.
/// Only those to a vertex's lowest and highest neighbour count, which is enough for a two-way path.
Array<u32> two_way_groups(const Proof& proof) {
  const u64 vertices = proof.arcs.vertices;
  const u32* labels = proof.labels;
  const auto storage = proof.executor.allocate<u32>(4 * vertices);
  u32* extremes = storage.data();  // the lowest, and the complement of the highest
  u32* pairs = extremes + 2 * vertices;
  proof.executor.for_each("find two-way arcs", vertices, [=] HOST_DEVICE(u64 vertex) {
    extremes[2 * vertex] = extremes[2 * vertex + 1] = UINT32_MAX;
  });
  for_each_arc(proof.executor, "find two-way arcs", proof.arcs,
               [=] HOST_DEVICE(u32 source, u32 target) {
                 if (source == target || labels[source] != labels[target]) return;
                 lower_to(extremes + 2 * u64{source}, target);
                 lower_to(extremes + 2 * u64{source} + 1, ~target);
               });
  proof.executor.for_each("find two-way arcs", 2 * vertices, [=] HOST_DEVICE(u64 i) {
    const auto vertex = static_cast<u32>(i / 2);
    const u64 other = i % 2 == 0 ? extremes[i] : ~extremes[i];
    const auto has_arcs = [&](u64 end) { return extremes[2 * end] != UINT32_MAX; };
    const bool is_two_way = has_arcs(vertex) && has_arcs(other) &&
                            (extremes[2 * other] == vertex || ~extremes[2 * other + 1] == vertex);
    pairs[i] = is_two_way ? static_cast<u32>(other) : vertex;
  });
  proof.executor.for_each("find two-way arcs", 2 * vertices,
                          [=] HOST_DEVICE(u64 i) { extremes[i] = static_cast<u32>(i / 2); });
  return lowest_connected(proof, {vertices, 2 * vertices, {extremes, 1}, {pairs, 1}});
}

/// The groups that no path is known to lead to, or from, wait for one link.
bool has_paths_to_the_rest(const Proof& proof, const u32* paths, const u32* leaders,
                           u32 direction) {
  const auto storage = proof.executor.allocate<u32>(proof.arcs.vertices);
  u32* waits = storage.data();
  const u32* labels = proof.labels;
  proof.executor.for_each("start the search", proof.arcs.vertices, [=] HOST_DEVICE(u64 vertex) {
    waits[vertex] = leaders[vertex] == vertex && (paths[vertex] & direction) == 0 ? 1 : 0;
  });
  return sets_all_free(proof, proof.arcs.vertices, waits,
                       [=] HOST_DEVICE(u32 & source, u32 & target) {
                         const u32 from = leaders[direction == kToFirst ? target : source];
                         target = leaders[direction == kToFirst ? source : target];
                         source = from;
                         return source != target && (paths[target] & direction) == 0 &&
                                labels[source] == labels[target];
                       });
}

/// A few sweeps over the arcs as they lie settle a shallow graph, which saves sorting them.
bool has_paths_within_labels(const Proof& proof, const u32* firsts) {
  constexpr int kSweeps = 8;
  const u64 vertices = proof.arcs.vertices;
  const Array<u32> storage = proof.zeros(vertices);
  u32* paths = storage.data();
  const u32* labels = proof.labels;
  proof.executor.for_each("start the search", proof.components, [=] HOST_DEVICE(u64 label) {
    paths[firsts[label]] = kFromFirst | kToFirst;
  });
  const auto has_both = [=] HOST_DEVICE(u64 vertex) {
    return paths[vertex] == (kFromFirst | kToFirst);
  };
  for (int sweep = 0; !holds_for_all(proof, vertices, has_both); ++sweep) {
    if (sweep == kSweeps) {
      const Array<u32> leaders = two_way_groups(proof);
      return has_paths_to_the_rest(proof, paths, leaders.data(), kFromFirst) &&
             has_paths_to_the_rest(proof, paths, leaders.data(), kToFirst);
    }
    for_each_arc(proof.executor, "follow the edges", proof.arcs,
                 [=] HOST_DEVICE(u32 source, u32 target) {
                   const u32 at_source = load_relaxed(paths + source);
                   const u32 at_target = load_relaxed(paths + target);
                   const bool leads_on = (at_source & ~at_target & kFromFirst) != 0;
                   const bool leads_back = (at_target & ~at_source & kToFirst) != 0;
                   if (!(leads_on || leads_back) || labels[source] != labels[target]) return;
                   if (leads_on) fetch_or(paths + target, kFromFirst);
                   if (leads_back) fetch_or(paths + source, kToFirst);
                 });
  }
  return true;
}

bool has_no_cycle_of_labels(const Proof& proof) {
  const Array<u32> storage = proof.zeros(proof.components);
  u32* waits = storage.data();
  const u32* labels = proof.labels;
  u32* descends = proof.lowered_flag();
  for_each_arc(proof.executor, "count the edges", proof.arcs,
               [=] HOST_DEVICE(u32 source, u32 target) {
                 if (labels[source] != labels[target]) fetch_add(waits + labels[target], 1);
                 if (labels[source] > labels[target]) raise_flag(descends);
               });
  if (!proof.is_flag_raised()) return true;
  return sets_all_free(proof, proof.components, waits, [=] HOST_DEVICE(u32 & source, u32 & target) {
    source = labels[source];
    target = labels[target];
    return source != target;
  });
}

}  // namespace

bool is_proved_on_card(const Job& job, cuda::Gpu& gpu, const Arcs& arcs, bool strong,
                       const u32* labels, u64 components) try {
  Proof proof{job, cuda::CudaExecutor(gpu), arcs, labels, components};
  Array<u32> tile_rows;
  proof.arcs = index_rows(proof.executor, arcs, tile_rows, proof.lowered_flag());
  if (proof.is_flag_raised() || !has_valid_arcs(proof)) return false;
  const auto firsts = gpu.allocate<u32>(components);
  if (!is_numbered_in_order(proof, firsts.data())) return false;
  if (!strong) return are_weak_components(proof, firsts.data());
  return has_no_cycle_of_labels(proof) && has_paths_within_labels(proof, firsts.data());
} catch (const OutOfDeviceMemory&) {
  return false;
}

}  // namespace surewarp::components
