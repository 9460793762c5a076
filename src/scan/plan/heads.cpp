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
  if (segments.kind == Segments::Kind::offsets) {
    const Offsets offsets{segments.marks};
    const auto places = std::views::iota(u64{0}, segments.marks.count);
    u64 next = std::ranges::partition_point(places, [&](u64 i) { return offsets[i] < start; }) -
               places.begin();
    for (; next < segments.marks.count && offsets[next] - start < count; ++next) {
      flags[offsets[next] - start] = 1;
    }
  }
}

void write_reversed_flags(const Segments& segments, u64 length, u64 done, u64 count, u8* flags) {
  // An element ends its segment if the next is a head.
  const u64 last = done == 0 ? 1 : 0;
  write_flags(segments, length - done - count + 1, count - last, flags + last);
  std::reverse(flags + last, flags + count);
  if (last > 0) flags[0] = 1;
}

}  // namespace surewarp::scan
