#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "components/read/readers.hpp"

namespace surewarp::components {

/// What a chunk held, up to its first bad line, in a format with one entry a line.
struct ChunkEntries {
  u64 entries = 0;
  u64 edges = 0;
  std::vector<u32> other_lines;  ///< for each blank line or comment, the entries before it
  std::string fault;             ///< of the line after those counted

  void skip_line() { other_lines.push_back(static_cast<u32>(entries)); }

  /// The lines of the chunk before an entry.
  [[nodiscard]] u64 lines_before(u64 entry) const {
    return entry + (std::ranges::upper_bound(other_lines, entry) - other_lines.begin());
  }
};

/// Holds the chunks of a file, in order, to the number of entries that its head declares.
class EntryCount {
 public:
  /// `head` is such as "size line".
  EntryCount(const TextFile& file, u64 declared, std::string_view head)
      : file_(&file), declared_(declared), head_(head), lines_(file.input->line_number()) {}

  /// Returns the number of entries before the chunk.
  u64 add(const ChunkEntries& chunk) {
    if (const u64 room = declared_ - entries_; chunk.entries > room) {
      throw file_->fault(lines_ + chunk.lines_before(room) + 1,
                         fmt::format("too many entries: the {} declares {}", head_, declared_));
    }
    lines_ += chunk.lines_before(chunk.entries);
    if (!chunk.fault.empty()) throw file_->fault(lines_ + 1, chunk.fault);
    edges_ += chunk.edges;
    return std::exchange(entries_, entries_ + chunk.entries);
  }

  /// Returns the number of entries that were edges.
  [[nodiscard]] u64 finish() const {
    if (entries_ == declared_) return edges_;
    throw file_->fault(
        lines_,
        fmt::format("too few entries: the file ends after {} of the {} that its {} declares",
                    entries_, declared_, head_));
  }

 private:
  const TextFile* file_;
  u64 declared_;
  std::string_view head_;
  u64 lines_;
  u64 entries_ = 0;
  u64 edges_ = 0;
};

}  // namespace surewarp::components
