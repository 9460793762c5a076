#pragma once

#include <vector>

#include "scan/cpu/rows.hpp"
#include "scan/plan/piece.hpp"

namespace surewarp::scan {

/// One array's share of a panel: lines that are neighbours in the layout.
class Panel {
 public:
  Panel(const Layout& layout, Role role, u32 element_bytes, RowHolds row)
      : layout_(layout),
        role_(role),
        bytes_(element_bytes),
        step_(layout.along.steps[role]),
        row_(row) {}

  void choose(u64 first_line, u64 lines);

  /// Where the lines lie from `position` on, if they form such rows there. Else null.
  [[nodiscard]] Rows own_rows(u64 position) const;

  /// Those, or else a copy of `count` elements of each in the buffer.
  [[nodiscard]] Rows read(u64 position, u64 count, const Rows& buffer) const;

  /// `past_caches` is as for `copy_grid`.
  void write(u64 position, u64 count, const Rows& rows, bool past_caches) const;

  /// Where the lines lie, if they follow one another with no gap. Else null.
  [[nodiscard]] char* own_block() const;

 private:
  /// Lines that are evenly spaced.
  struct Stretch {
    char* start;
    u64 first_line;
    u64 lines;
  };

  template <class Copy>
  void for_each_grid(u64 position, u64 count, const Rows& rows, Copy copy) const;

  const Layout& layout_;
  Role role_;
  u32 bytes_;
  i64 step_;
  RowHolds row_;
  std::vector<Stretch> stretches_;
};

}  // namespace surewarp::scan
