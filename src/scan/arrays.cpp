#include "core/errors.hpp"
#include "scan/plan/arguments.hpp"
#include "scan/plan/heads.hpp"
#include "scan/plan/scanner.hpp"

namespace surewarp::scan {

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
