#include "components/strong/tarjan.hpp"

#include <fmt/core.h>

#include "components/graph/host_arcs.hpp"

namespace surewarp::components {
namespace {

/// It keeps its own stack of calls, since a path may be as long as the graph.
class Search {
 public:
  static constexpr u64 kBytesPerVertex = 28;

  Search(const Job& job, const Adjacency& graph, u64 vertices)
      : job_(job),
        graph_(graph),
        lows_(host_array<u32>(vertices)),
        leaders_(host_array<u32>(vertices)),
        open_(host_array<u32>(vertices)),
        calls_(host_array<Call>(vertices)) {}

  Array<u32> run() {
    for (u64 start = 0; start < lows_.size(); ++start) {
      if (lows_[start] == kUnseen) enter(static_cast<u32>(start));
      while (depth_ > 0) step();
    }
    return std::move(leaders_);
  }

 private:
  static constexpr u32 kUnseen = 0;
  static constexpr u32 kClosed = UINT32_MAX;

  struct Call {
    u64 next_arc;
    u32 vertex;
    u32 place;  ///< among the open vertices, from 1
  };

  void enter(u32 vertex) {
    if (++entered_ % kMiB == 0) job_.progress("searching serially", entered_, lows_.size());
    open_[open_count_++] = vertex;
    lows_[vertex] = open_count_;
    calls_[depth_++] = {graph_.offsets[vertex], vertex, open_count_};
    const u64 end = std::min(graph_.offsets[u64{vertex} + 1], graph_.offsets[vertex] + 8);
    for (u64 arc = graph_.offsets[vertex]; arc < end; ++arc) {
      prefetch(&lows_[graph_.targets[arc]]);
      prefetch(&graph_.offsets[graph_.targets[arc]]);
    }
  }

  /// Goes down the innermost call's next unseen arc, which it takes up again on its return.
  void step() {
    Call& call = calls_[depth_ - 1];
    u32& low = lows_[call.vertex];
    for (const u64 end = graph_.offsets[u64{call.vertex} + 1]; call.next_arc < end;
         ++call.next_arc) {
      const u32 target = graph_.targets[call.next_arc];
      if (lows_[target] == kUnseen) {
        enter(target);
        return;
      }
      low = std::min(low, lows_[target]);
    }
    --depth_;
    if (low != call.place) return;
    while (open_count_ >= call.place) {
      const u32 member = open_[--open_count_];
      lows_[member] = kClosed;
      leaders_[member] = call.vertex;
    }
  }

  const Job& job_;
  const Adjacency& graph_;
  Array<u32> lows_;  // the earliest place among the open vertices that each is known to reach
  Array<u32> leaders_;
  Array<u32> open_;
  Array<Call> calls_;
  u32 open_count_ = 0;
  u64 depth_ = 0;
  u64 entered_ = 0;
};

}  // namespace

Array<u32> find_leaders(const Job& job, u64 vertices, Array<u32> pairs) {
  const Arcs arcs = Arcs::of_pairs(vertices, pairs.data(), pairs.size() / 2);
  require_host_memory(Adjacency::bytes_needed(arcs) + vertices * Search::kBytesPerVertex,
                      fmt::format("a serial search of {} vertices", vertices));
  const Adjacency graph(job, arcs);
  pairs = {};
  return Search(job, graph, vertices).run();
}

}  // namespace surewarp::components
