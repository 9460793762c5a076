#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "components/read/edge_layout.hpp"

// Turns a chunk of an edge list, or of a list of vertices, into ids.
namespace surewarp::components {

inline constexpr u64 kNever = UINT64_MAX;

/// What a chunk held, up to its first bad line, supposing that it does not start within quotes.
/// Its lines count from 0.
struct ParsedChunk {
  std::vector<u64> ids;  ///< sources and targets in turn; for names, their hashes
  Names names;
  std::vector<u64> unjoined;                  ///< of names: the pairs that are no edges
  std::array<std::vector<u64>, 2> lone_ends;  ///< of numbers: the sources and targets of those
  u64 lines = 0;
  u64 rows = 0;
  u64 rows_without_end = 0;
  u64 rows_without_weight = 0;
  u64 negative_line = kNever;  ///< the first with an id that only an int64 holds
  u64 unsigned_line = kNever;  ///< and only a uint64
  u64 doubt_line = kNever;
  std::string doubt;
  std::string fault;       ///< of the line after those counted
  std::string unfinished;  ///< a last record whose quotes are still open
  std::string text;        ///< in case the supposition is wrong
};

/// It takes over the largest buffers of the `spent` chunk.
[[nodiscard]] ParsedChunk parse_rows(const EdgeLayout& layout, const FileOptions& options,
                                     std::string_view text, ParsedChunk spent = {});

}  // namespace surewarp::components
