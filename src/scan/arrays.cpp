#include <cstdint>

#include "core/errors.hpp"
#include "scan/scanner.hpp"

namespace surewarp::scan {
namespace {

template <class In, class Out>
Result scan_spans(std::span<const In> input, std::span<Out> output, const Options& options) {
  if (input.size() != output.size()) {
    throw input_error("the input has {} elements, but the output has {}", input.size(),
                      output.size());
  }
  const auto from = reinterpret_cast<std::uintptr_t>(input.data());
  const auto to = reinterpret_cast<std::uintptr_t>(output.data());
  const bool same = from == to && sizeof(In) == sizeof(Out);
  if (!same && from < to + output.size_bytes() && to < from + input.size_bytes()) {
    throw input_error("the input and the output overlap in part; they must be the same or apart");
  }
  const Job job(options.run);
  const auto scanner = Scanner<In, Out>::create(job, options, input.size(), kGiB);
  for (u64 done = 0; done < input.size();) {
    const u64 size = scanner->next_size();
    scanner->scan_next(input.data() + done, output.data() + done);
    done += size;
  }
  return scanner->result();
}

}  // namespace

Result scan_array(std::span<const i32> input, std::span<i32> output, const Options& options) {
  return scan_spans(input, output, options);
}

Result scan_array(std::span<const i32> input, std::span<i64> output, const Options& options) {
  return scan_spans(input, output, options);
}

Result scan_array(std::span<const i64> input, std::span<i64> output, const Options& options) {
  return scan_spans(input, output, options);
}

Result scan_array(std::span<const float> input, std::span<float> output, const Options& options) {
  return scan_spans(input, output, options);
}

Result scan_array(std::span<const double> input, std::span<double> output, const Options& options) {
  return scan_spans(input, output, options);
}

}  // namespace surewarp::scan
