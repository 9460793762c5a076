#pragma once

#include <string>

#include "components/read/source.hpp"

namespace surewarp::components {

/// How the entries of a matrix of a declared size become edges.
struct Shape {
  u64 rows = 0;
  u64 columns = 0;
  bool bipartite = false;
  bool symmetric = false;  ///< an entry stands for its mirror image too

  /// Why it is no graph; empty if it is one.
  [[nodiscard]] std::string fault() const;

  [[nodiscard]] u64 vertices() const { return rows + (bipartite ? columns : 0); }

  /// `row` and `column` count from 0.
  void add_entry(EdgeBatcher& batcher, u32 row, u32 column) const {
    const auto first_column = static_cast<u32>(bipartite ? rows : 0);
    batcher.add(row, first_column + column);
    if (bipartite && symmetric) batcher.add(column, first_column + row);
  }

  /// `read_entries` returns the number that were edges. The file calls its first row `first_id`.
  [[nodiscard]] Source source(u64 entries, u64 first_id,
                              std::function<u64(EdgeSink&)> read_entries) const;
};

}  // namespace surewarp::components
