#pragma once

#include <array>

#include "components/read/readers.hpp"
#include "components/read/records.hpp"

namespace surewarp::components {

/// How an edge list or a CSV file is laid out.
struct Layout {
  char separator = kBlankRuns;
  u64 head_lines = 0;               ///< through the header, if there is one
  std::vector<std::string> header;  ///< empty if there is none
  u64 width = 0;                    ///< the fields of the header or of the first edge
  std::array<u64, 2> ends{0, 1};    ///< the columns of an edge's source and target
  std::optional<u64> weight;        ///< the column whose zeros are to be dropped
  /// The first row as numbers of vertices and edges, with which some lists begin.
  std::array<u64, 2> possible_sizes{};
  u64 declared_edges = 0;  ///< in a SNAP comment
  bool names = false;
  bool bipartite = false;
  bool undirected = false;
};

/// Works out from the first lines whatever the options leave open, and tells the caller.
[[nodiscard]] Layout find_layout(const TextFile& file, const Sample& sample);

}  // namespace surewarp::components
