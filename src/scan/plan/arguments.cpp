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

void require_same_count(u64 input, u64 output) {
  if (input != output) {
    throw input_error("the input has {} elements, but the output has {}", input, output);
  }
}

void check_initial_has_a_place(const Options& options, bool segmented) {
  if (!options.include_initial) return;
  if (options.exclusive) throw input_error("give --exclusive or --include-initial, not both");
  if (segmented) {
    throw input_error(
        "--include-initial needs a whole array or an axis; segments take --exclusive");
  }
}

void require_type_of_marks(Type type, std::string_view name) {
  if (is_float(type) && type != Type::float32 && type != Type::float64) {
    throw input_error("{}: {} cannot mark segments; convert it to integers or float32", name,
                      name_of(type));
  }
}

void check_segments(const Segments& segments, u64 count, const detail::Extent& output) {
  const detail::Extent marks = extent_of(segments);
  require_aligned(caller_array(marks));
  require_apart(marks, output);
  if (marks_each_element(segments)) require_type_of_marks(segments.marks.type, marks.name);
  if (marks_each_element(segments) && marks.count != count) {
    throw input_error("the input has {} elements, but there are {} {}", count, marks.count,
                      marks.name);
  }
  if (segments.kind == Segments::Kind::offsets &&
      (is_float(segments.marks.type) || marks.element_bytes < 4)) {
    throw input_error("offsets must be 32- or 64-bit integers, not {}",
                      name_of(segments.marks.type));
  }
  if (segments.kind == Segments::Kind::rows) {
    detail::require_whole_rows(count, segments.row_length);
  }
}

}  // namespace surewarp::scan
