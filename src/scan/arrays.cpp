#include <algorithm>

#include "core/errors.hpp"
#include "scan/plan/heads.hpp"
#include "scan/plan/key_history.hpp"
#include "scan/tensors/line_scanner.hpp"

namespace surewarp::scan {
namespace {

/// A serial pass over all of the keys would take longer than the scan.
void warn_if_key_comes_back(const Job& job, View keys) {
  keys.count = std::min(keys.count, 64 * kKiB);
  const auto ascend = [&](auto by) { return std::is_sorted(by.marks, by.marks + keys.count); };
  if (!is_float(keys.type) && with_marks(Segments::by_keys(keys), ascend)) return;
  if (const auto warning = KeyHistory(keys.count).add(keys, 0)) job.warn(*warning);
}

}  // namespace

Result scan_tensor(const Tensor& input, const MutableTensor& output, std::optional<int> axis,
                   const Options& options, const Segments& segments) {
  const Plan plan = make_plan(input.type, output.type, options);
  const Lines lines = Lines::of(input, output, axis, options, segments);
  const u64 count = lines.input.count();
  for (u64 i = 0; segments.kind == Segments::Kind::offsets && i < segments.marks.count; ++i) {
    if (const Offsets offsets{segments.marks}; offsets.is_bad(i, count)) {
      throw input_error("offset {} is {}; offsets must go from 0 to {} and never fall", i,
                        static_cast<i64>(offsets[i]), count);
    }
  }
  const Job job(options.run);
  if (segments.kind == Segments::Kind::keys && options.run.on_warning) {
    warn_if_key_comes_back(job, segments.marks);
  }
  LineScanner scanner(job, plan, options.verify, lines, count,
                      {input.shape, axis, options.reverse});
  scanner.scan(lines);
  return scanner.result();
}

Result scan_array(View input, MutableView output, const Options& options,
                  const Segments& segments) {
  return scan_tensor({input.data, input.type, {input.count}},
                     {output.data, output.type, {output.count}}, std::nullopt, options, segments);
}

void linear_recurrence(const Recurrence& recurrence, const RunOptions& run) {
  const Plan plan = make_recurrence_plan(recurrence.h.type);
  const Piece lines = Lines::of(recurrence);
  const Job job(run);
  const u64 count = lines.layout.count();
  Scanner scanner(job, plan, false, {.count = count, .piece_bytes = 1});
  if (!scanner.takes_any_layout()) {
    throw input_error(
        "a recurrence in host memory runs on the CPU; for a card, put the arrays there");
  }
  if (count > 0) scanner.scan_lines(lines);
}

}  // namespace surewarp::scan
