#pragma once

#include <algorithm>
#include <atomic>
#include <vector>

#include "components/graph/arcs.hpp"
#include "components/graph/edges.hpp"
#include "core/job.hpp"
#include "device/cpu_executor.hpp"

// Passes over arcs in host memory. gpu_arcs.cuh has the same ones for a card.
namespace surewarp::components {

inline constexpr u64 kShareArcs = 64 * kKiB;

/// Calls `visit(source, target)` for the arcs from `begin` up to `end`, in order.
template <class Visit>
void visit_arcs(const Arcs arcs, u64 begin, u64 end, Visit visit) {
  if (!arcs.is_csr) {
    for (u64 arc = begin; arc < end; ++arc)
      visit(static_cast<u32>(arcs.sources[arc]), static_cast<u32>(arcs.targets[arc]));
    return;
  }
  for (u64 arc = begin, row = arcs.source_of(begin); arc < end; ++row) {
    for (const u64 stop = std::min(end, arcs.sources[row + 1]); arc < stop; ++arc) {
      visit(static_cast<u32>(row), static_cast<u32>(arcs.targets[arc]));
    }
  }
}

/// The same for all arcs, in any order.
template <class Visit>
void for_each_arc(const CpuExecutor& executor, const char* /*what*/, const Arcs& arcs,
                  Visit visit) {
  parallel_ranges(executor.threads(), arcs.count, kShareArcs,
                  [&](u64 begin, u64 end) { visit_arcs(arcs, begin, end, visit); });
}

/// Counts the arcs for which `keep(source, target)`, which may change both. Unless `pairs` is
/// null they are written there, in any order.
template <class Keep>
u64 copy_arcs(const CpuExecutor& executor, const Arcs& arcs, u32* pairs, Keep keep) {
  std::atomic<u64> total{0};
  parallel_ranges(executor.threads(), arcs.count, kShareArcs, [&](u64 begin, u64 end) {
    std::vector<u32> kept(pairs != nullptr ? 2 * (end - begin) : 0);
    u64 count = 0;
    visit_arcs(arcs, begin, end,
               [&count, keep, next = kept.data(), copy = pairs != nullptr](u32 source, u32 target) {
                 const bool is_kept = keep(source, target);
                 if (copy) {
                   next[2 * count] = source;
                   next[2 * count + 1] = target;
                 }
                 count += is_kept ? 1 : 0;
               });
    const u64 first = total.fetch_add(count);
    if (pairs != nullptr) std::copy_n(kept.data(), 2 * count, pairs + 2 * first);
  });
  return total;
}

inline Array<u32> move_to_host(const CpuExecutor& /*executor*/, Array<u32> values) {
  return values;
}

/// Checks a caller's arrays as far as can be done without reading them.
[[nodiscard]] Arcs arcs_of(const EdgeList& graph);
[[nodiscard]] Arcs arcs_of(const Csr& graph);

/// Throws at the first offset or end that is out of range. All else here takes them on trust.
void validate_arcs(const Job& job, const Arcs& arcs);

void send_arcs(const Job& job, const Arcs& arcs, EdgeSink& sink);

/// CSR whose rows are in no order.
struct Adjacency {
  Array<u64> offsets;
  Array<u32> targets;

  static u64 bytes_needed(const Arcs& arcs) {
    return arcs.vertices * sizeof(u64) + arcs.count * sizeof(u32);
  }

  Adjacency(const Job& job, const Arcs& arcs);
  [[nodiscard]] Arcs arcs() const;
};

}  // namespace surewarp::components
