#include "scan/tensors/line_scanner.hpp"

#include <algorithm>
#include <utility>

#include "core/parallel.hpp"
#include "scan/plan/casts.hpp"

namespace surewarp::scan {

LineScanner::LineScanner(const Job& job, const Plan& plan, bool verify, const Lines& sample,
                         u64 count, Locator locator)
    : job_(job),
      plan_(plan),
      scanner_(
          job, plan, verify,
          {.count = count,
           .row_length = sample.piece.layout.along.size,
           .segmented = sample.piece.is_segmented(),
           .piece_bytes =
               sample.input.is_contiguous() && sample.output.is_contiguous() ? kGiB : 32 * kMiB,
           .locator = std::move(locator)}) {}

void LineScanner::scan(const Lines& lines) {
  const Layout& layout = lines.piece.layout;
  if (layout.count() > 0) {
    if (lines.in_place && plan_.may_fail()) scanner_.require_fit(lines.piece);
    scanner_.takes_any_layout() ? scanner_.scan_lines(lines.piece) : scan_in_pieces(lines);
  }
  if (!lines.includes_initial || layout.lines() == 0) return;
  Strided firsts = lines.output;
  firsts.data -= layout.along.steps[kOutput];
  firsts.dimensions.pop_back();
  firsts.merged().fill(first_output_of(plan_));
}

void LineScanner::scan_in_pieces(const Lines& lines) {
  constexpr u64 kGrain = 64 * kKiB;
  const Strided input = lines.input.merged();
  const Strided output = lines.output.merged();
  const Segments& segments = lines.piece.segments;
  const u64 input_bytes = size_of(plan_.input_type);
  const u64 output_bytes = size_of(plan_.output_type);
  const bool gathers = !input.is_contiguous();
  const bool scatters = !output.is_contiguous();
  for (u64 done = 0, size = 0; done < input.count(); done += size) {
    size = std::min(scanner_.next_size(), input.count() - done);
    char* from = gathers ? scanner_.room_in(inputs_, input_bytes) : input.place_of(done);
    char* to = scatters ? scanner_.room_in(outputs_, output_bytes) : output.place_of(done);
    parallel_ranges(job_.threads(), gathers ? size : 0, kGrain, [&](u64 low, u64 high) {
      input.gather(done + low, high - low, from + low * input_bytes);
    });
    if (lines.piece.reversed && lines.piece.is_segmented()) {
      auto* flags = reinterpret_cast<u8*>(scanner_.room_in(flags_, 1));
      write_reversed_flags(segments, input.count(), done, size, flags);
      scanner_.scan_next(from, to, size, Segments::by_flags({flags, size}), 0);
    } else {
      scanner_.scan_next(from, to, size, segments, done);
    }
    parallel_ranges(job_.threads(), scatters ? size : 0, kGrain, [&](u64 low, u64 high) {
      output.scatter(done + low, high - low, to + low * output_bytes);
    });
  }
}

}  // namespace surewarp::scan
