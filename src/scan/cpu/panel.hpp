#pragma once

#include <vector>

#include "scan/plan/piece.hpp"

namespace surewarp::scan {

/// The same stretch of several lines, each of adjacent elements.
struct Rows {
  char* first;
  i64 pitch;  ///< in bytes

  [[nodiscard]] char* operator[](u64 line) const { return first + static_cast<i64>(line) * pitch; }
};

/// One array's share of a panel: lines that are neighbours in the layout.
class Panel {
 public:
  Panel(const Layout& layout, Role role, u32 element_bytes)
      : layout_(layout), role_(role), bytes_(element_bytes), step_(layout.along.steps[role]) {}

  void choose(u64 first_line, u64 lines);

  /// Where `count` elements of each line lie from `position` on, if they are rows there, or with
  /// `dense` adjacent rows. Else null.
  [[nodiscard]] Rows own_rows(u64 position, u64 count, bool dense) const;

  /// Those, or else a copy in the buffer.
  [[nodiscard]] Rows read(u64 position, u64 count, bool dense, const Rows& buffer) const;

  /// With `past_caches`, other threads see them only after `finish_writes`.
  void write(u64 position, u64 count, const Rows& rows, bool past_caches) const;
  static void finish_writes();

 private:
  /// Lines that are evenly spaced.
  struct Stretch {
    char* start;
    u64 first_line;
    u64 lines;
  };

  [[nodiscard]] Rows own_columns(u64 position) const;

  template <class Copy>
  void for_each_strand(u64 position, u64 count, const Rows& rows, Copy copy) const;

  const Layout& layout_;
  Role role_;
  u32 bytes_;
  i64 step_;
  std::vector<Stretch> stretches_;
};

}  // namespace surewarp::scan
