#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <span>
#include <thread>

#include "components/read/source.hpp"
#include "core/os/shared_mutex.hpp"

namespace surewarp::components {

/// Deals out slots to the numbers that an edge list calls its vertices, on all threads at once,
/// and passes the edges on. Low ids are their own slots. From the first that is too high for that,
/// further ones go to a hash table, whose size goes with their number, however large they are.
class IdTable {
 public:
  /// There are at most about `likely_ids`, which affects only speed and memory.
  IdTable(unsigned threads, bool bipartite, EdgeSink& sink, u64 likely_ids);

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
  [[nodiscard]] u32* own_bitmap();
  bool add_direct(std::span<const u64> ids, Role role);
  void add_hashed(std::span<const u64> ids, Role role);
  void widen(u64 highest);
  void grow();
  [[nodiscard]] u64 list_hashed(bool columns, u64 sign, u64* keys, u32* slots) const;
  void gather_bitmaps();
  /// Leaves room for `direct` ids after the negative ones, and returns the number of those.
  u64 number_hashed(bool all_ids, u64 direct, GraphFacts& facts);

  unsigned threads_;
  bool bipartite_;
  EdgeSink* sink_;
  u64 most_direct_;
  SharedMutex growth_;
  u64 direct_ = 0;   // the ids below it are their own slots; fixed once there are cells
  Array<u32> seen_;  // a bitmap of those
  std::mutex own_mutex_;
  std::map<std::thread::id, Array<u32>> own_seen_;  // to be added to it
  Array<Cell> cells_;
  std::atomic<u64> hashed_{0};
};

}  // namespace surewarp::components
