#pragma once

#include <atomic>
#include <shared_mutex>
#include <span>

#include "components/read/source.hpp"

namespace surewarp::components {

/// Deals out slots to the numbers that an edge list calls its vertices, on all threads at once,
/// and passes the edges on. Its size goes with the number of ids, however large they are.
class IdTable {
 public:
  IdTable(unsigned threads, bool bipartite, EdgeSink& sink)
      : threads_(threads), bipartite_(bipartite), sink_(&sink) {}

  /// The source and the target of each edge in turn.
  void add_edges(std::span<const u64> ids) { add(ids, Role::edges); }

  /// Sources or targets that are vertices although their rows give no edge.
  void add_vertices(std::span<const u64> ids, bool are_targets) {
    add(ids, are_targets ? Role::targets : Role::sources);
  }

  /// Puts the vertices in the order of their ids. With `all_ids`, each id is its vertex.
  [[nodiscard]] GraphFacts finish(bool all_ids, bool is_signed);

 private:
  enum class Role { edges, sources, targets };
  enum class State : u8 { empty, claimed, has_id, has_slot };

  struct Cell {
    u64 id;
    u32 slot;
    bool is_column;
    State state;
  };

  [[nodiscard]] u64 home_of(u64 id) const;
  [[nodiscard]] bool is_crowded() const;
  Cell& find_or_claim(u64 id, bool is_column, bool& claimed);
  void add(std::span<const u64> ids, Role role);
  void add_batch(std::span<const u64> ids, Role role);
  void grow();

  unsigned threads_;
  bool bipartite_;
  EdgeSink* sink_;
  std::shared_mutex growth_;
  Array<Cell> cells_;
  std::atomic<u64> slots_{0};
};

}  // namespace surewarp::components
