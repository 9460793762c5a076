#include "scan/plan/heads.hpp"

#include <algorithm>
#include <ranges>

namespace surewarp::scan {

void write_flags(const Segments& segments, u64 start, u64 count, u8* flags) {
  if (marks_each_element(segments)) {
    with_marks(segments, [=](auto by) {
      if (count == 0) return;
      flags[0] = by.is_head(start);
      // Spelled out, so that both loops are vectorised.
      const auto* marks = by.marks + start;
      if (by.are_keys) {
        for (u64 i = 1; i < count; ++i) flags[i] = marks[i] != marks[i - 1];
      } else {
        for (u64 i = 1; i < count; ++i) flags[i] = marks[i] != 0;
      }
    });
    return;
  }
  std::fill_n(flags, count, 0);
  if (segments.kind == Segments::Kind::rows) {
    const u64 length = segments.row_length;
    for (u64 i = (length - start % length) % length; i < count; i += length) flags[i] = 1;
  } else if (segments.kind == Segments::Kind::offsets) {
    const Offsets offsets{segments.marks};
    const auto places = std::views::iota(u64{0}, segments.marks.count);
    u64 next = std::ranges::partition_point(places, [&](u64 i) { return offsets[i] < start; }) -
               places.begin();
    for (; next < segments.marks.count && offsets[next] - start < count; ++next) {
      flags[offsets[next] - start] = 1;
    }
  }
}

}  // namespace surewarp::scan
