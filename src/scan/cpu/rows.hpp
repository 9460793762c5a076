#pragma once

#include "core/integers.hpp"

namespace surewarp::scan {

/// Evenly spaced rows, each of adjacent elements.
struct Rows {
  char* first = nullptr;
  i64 pitch = 0;  ///< in bytes

  [[nodiscard]] char* operator[](u64 row) const { return first + static_cast<i64>(row) * pitch; }
};

/// A stretch of one line, or one element of every line.
enum class RowHolds : u8 { line, position };

/// Some elements of each of several lines. The distances are in bytes.
struct Grid {
  char* first;
  i64 apart;  ///< from line to line
  i64 step;   ///< along a line

  [[nodiscard]] static Grid of(const Rows& rows, RowHolds row, u32 element_bytes) {
    const Grid grid{rows.first, rows.pitch, element_bytes};
    return row == RowHolds::line ? grid : grid.turned();
  }

  [[nodiscard]] char* at(u64 line, u64 position) const {
    return first + static_cast<i64>(line) * apart + static_cast<i64>(position) * step;
  }

  /// Lines become positions, and positions lines.
  [[nodiscard]] Grid turned() const { return {first, step, apart}; }
  [[nodiscard]] Rows rows() const { return {first, apart}; }
};

/// Copies `count` elements of `bytes` each, of every line. With `past_caches`, other threads see
/// them only after `finish_writes`.
void copy_grid(const Grid& from, const Grid& to, u64 lines, u64 count, u32 bytes, bool past_caches);
void finish_writes();

}  // namespace surewarp::scan
