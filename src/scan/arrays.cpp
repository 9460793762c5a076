#include <algorithm>

#include "core/errors.hpp"
#include "scan/plan/arguments.hpp"
#include "scan/plan/heads.hpp"
#include "scan/plan/key_history.hpp"
#include "scan/plan/scanner.hpp"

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

Result scan_array(View input, MutableView output, const Options& options,
                  const Segments& segments) {
  const Plan plan = make_plan(input.type, output.type, options);
  check_arrays(input, output, segments);
  for (u64 i = 0; segments.kind == Segments::Kind::offsets && i < segments.marks.count; ++i) {
    if (const Offsets offsets{segments.marks}; offsets.is_bad(i, input.count)) {
      throw input_error("offset {} is {}; offsets must go from 0 to {} and never fall", i,
                        static_cast<i64>(offsets[i]), input.count);
    }
  }
  const Job job(options.run);
  if (segments.kind == Segments::Kind::keys && options.run.on_warning) {
    warn_if_key_comes_back(job, segments.marks);
  }
  Scanner scanner(job, plan, options.verify, input.count, kGiB,
                  segments.kind != Segments::Kind::none);
  for (u64 done = 0; done < input.count; done += scanner.piece_size()) {
    scanner.scan_next(element_at(input, done),
                      static_cast<char*>(output.data) + done * size_of(output.type),
                      std::min(scanner.piece_size(), input.count - done), segments, done);
  }
  return scanner.result();
}

}  // namespace surewarp::scan
