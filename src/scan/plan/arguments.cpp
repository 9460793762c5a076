#include "scan/plan/arguments.hpp"

#include "core/errors.hpp"
#include "scan/plan/heads.hpp"

namespace surewarp::scan {

Error not_on_card(std::string_view name) {
  return input_error(
      "the pointer to the {} is not to device memory; copy the data to the card, or scan host "
      "memory with scan_array",
      name);
}

void detail::require_on_device(const Extent& array) {
  if (array.count > 0 && !cuda::is_on_card(array.data)) throw not_on_card(array.name);
}

void detail::require_apart(const Extent& array, const Extent& output) {
  if (overlap(caller_array(array), caller_array(output))) {
    throw input_error("the {} and the output overlap", array.name);
  }
}

void detail::require_same_or_apart(const Extent& input, const Extent& output) {
  const bool same = input.data == output.data && input.element_bytes == output.element_bytes;
  if (!same && overlap(caller_array(input), caller_array(output))) {
    throw input_error("the input and the output overlap in part; they must be the same or apart");
  }
}

void detail::require_whole_rows(u64 count, u64 row_length) {
  if (count > 0 && (row_length == 0 || count % row_length != 0)) {
    throw input_error("{} elements are not whole rows of {}", count, row_length);
  }
}

detail::Extent extent_of(const Segments& segments) {
  switch (segments.kind) {
    case Segments::Kind::flags:
      return extent_of(segments.marks, "flags");
    case Segments::Kind::keys:
      return extent_of(segments.marks, "keys");
    case Segments::Kind::offsets:
      return extent_of(segments.marks, "offsets");
    case Segments::Kind::none:
    case Segments::Kind::rows:
      return extent_of(View{}, "segments");
  }
  throw input_error("the kind of the segments is none of those declared");
}

void check_arrays(const View& input, const MutableView& output, const Segments& segments) {
  if (input.count != output.count) {
    throw input_error("the input has {} elements, but the output has {}", input.count,
                      output.count);
  }
  const detail::Extent inputs = extent_of(input, "input");
  const detail::Extent outputs = extent_of(output, "output");
  const detail::Extent marks = extent_of(segments);
  for (const detail::Extent& array : {inputs, outputs, marks}) require_aligned(caller_array(array));
  require_same_or_apart(inputs, outputs);
  require_apart(marks, outputs);
  if (marks_each_element(segments) && marks.count != input.count) {
    throw input_error("the input has {} elements, but there are {} {}", input.count, marks.count,
                      marks.name);
  }
  if (segments.kind == Segments::Kind::offsets &&
      (is_float(segments.marks.type) || marks.element_bytes < 4)) {
    throw input_error("offsets must be 32- or 64-bit integers, not {}",
                      name_of(segments.marks.type));
  }
  if (segments.kind == Segments::Kind::rows) {
    detail::require_whole_rows(input.count, segments.row_length);
  }
}

}  // namespace surewarp::scan
