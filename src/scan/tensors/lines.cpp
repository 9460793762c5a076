#include "scan/tensors/lines.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/errors.hpp"
#include "scan/plan/arguments.hpp"

namespace surewarp::scan {
namespace {

using Arrays = std::array<const Strided*, kOrder>;

void require_shape(const char* name, const std::vector<u64>& shape,
                   const std::vector<u64>& wanted) {
  if (shape != wanted) {
    throw input_error("{} has shape {}, not {}", name, to_text(shape), to_text(wanted));
  }
}

void move_last(Strided& array, u64 axis) {
  const auto moved = array.dimensions.begin() + static_cast<i64>(axis);
  std::rotate(moved, moved + 1, array.dimensions.end());
}

void turn_around(Strided& array, bool every_dimension) {
  if (array.count() == 0) return;
  for (Strided::Dimension& dimension : array.dimensions) {
    if (dimension.size == 1 || (!every_dimension && &dimension != &array.dimensions.back()))
      continue;
    array.data += static_cast<i64>(dimension.size - 1) * dimension.step;
    dimension.step = -dimension.step;
  }
}

void require_own_places(const Strided& output) {
  if (output.may_overlap_itself()) {
    throw input_error("the output's strides let its elements overlap one another");
  }
}

/// Refuses any other overlap.
bool is_in_place(const Strided& input, const Strided& output, const detail::Extent& outputs) {
  if (!input.extent("input").overlaps(outputs)) return false;
  if (input.data != output.data || size_of(input.type) != size_of(output.type) ||
      input.merged().dimensions != output.merged().dimensions) {
    throw detail::partial_overlap();
  }
  return true;
}

/// The first `count` dimensions that the arrays share, from the last of them back.
std::vector<Axis> axes_of(const Arrays& arrays, u64 count) {
  std::vector<Axis> axes;
  for (u64 dimension = count, order = 1; dimension-- > 0;) {
    Axis axis{arrays[kInput]->dimensions[dimension].size};
    for (u32 role = 0; role < kOrder; ++role) {
      if (arrays[role] != nullptr) axis.steps[role] = arrays[role]->dimensions[dimension].step;
    }
    axis.steps[kOrder] = static_cast<i64>(std::exchange(order, order * axis.size));
    if (axis.size != 1) axes.push_back(axis);
  }
  return axes;
}

/// Joins the neighbours that continue each other in every array.
void set_across(Layout& layout, const std::vector<Axis>& axes) {
  for (const Axis& axis : axes) {
    Axis& inner = layout.across[std::max(layout.rank, 1U) - 1];
    const auto continues = [&](i64 step, i64 outer) {
      return outer == step * static_cast<i64>(inner.size);
    };
    if (layout.rank > 0 && std::ranges::equal(inner.steps, axis.steps, continues)) {
      inner.size *= axis.size;
    } else if (layout.rank < Layout::kMostAxes) {
      layout.across[layout.rank++] = axis;
    } else {
      throw input_error("more than {} axes have strides of their own; make the arrays contiguous",
                        Layout::kMostAxes);
    }
  }
}

Layout layout_along_last(const Arrays& arrays) {
  Layout layout{.along = {arrays[kInput]->dimensions.back().size}};
  for (u32 role = 0; role < kOrder; ++role) {
    if (arrays[role] == nullptr) continue;
    layout.arrays[role] = arrays[role]->data;
    if (role != kInitials) layout.along.steps[role] = arrays[role]->dimensions.back().step;
  }
  std::vector<Axis> axes = axes_of(arrays, arrays[kInput]->dimensions.size() - 1);
  // By the output, unless only the input gains from having its neighbours side by side.
  const bool output_runs_along =
      std::abs(layout.along.steps[kOutput]) == size_of(arrays[kOutput]->type);
  std::ranges::stable_sort(axes, {}, [&](const Axis& axis) {
    return static_cast<u64>(std::abs(axis.steps[output_runs_along ? kInput : kOutput])) - 1;
  });
  set_across(layout, axes);
  return layout;
}

Layout flat_layout(const Strided& input, const Strided& output) {
  std::array arrays{input.merged(), output.merged()};
  Layout layout{.arrays = {input.data, nullptr, output.data},
                .along = {input.count(),
                          {arrays[0].dimensions.back().step, 0, arrays[1].dimensions.back().step}}};
  layout.winds[kInput] = input.count() > 0 && arrays[0].dimensions.size() > 1;
  layout.winds[kOutput] = input.count() > 0 && arrays[1].dimensions.size() > 1;
  if (layout.winds[kInput] && layout.winds[kOutput]) {
    const auto size = &Strided::Dimension::size;
    if (!std::ranges::equal(input.dimensions, output.dimensions, {}, size, size)) {
      throw input_error("an output with gaps must have one axis, or the input's shape");
    }
    set_across(layout, axes_of({&input, nullptr, &output}, input.dimensions.size()));
  } else if (layout.is_wound()) {  // the other array has no use for these axes
    const Strided& wound = arrays[layout.winds[kInput] ? 0 : 1];
    set_across(layout, axes_of({&wound, nullptr, &wound}, wound.dimensions.size()));
  }
  return layout;
}

}  // namespace

Lines Lines::of(const Tensor& input, const MutableTensor& output, std::optional<int> axis,
                const Options& options, const Segments& segments) {
  const bool segmented = segments.kind != Segments::Kind::none;
  if (segmented && axis) throw input_error("give an axis or segments, not both");
  check_initial_has_a_place(options, segmented);
  Lines lines{.input = Strided::of(input, "input"),
              .output = Strided::of(output, "output"),
              .includes_initial = options.include_initial};
  const u64 count = lines.input.count();
  const u64 along = axis ? axis_of(input.shape, *axis) : 0;
  if (axis || options.include_initial) {
    std::vector<u64> wanted = axis ? input.shape : std::vector{count};
    if (options.include_initial) ++wanted[along];
    require_shape("the output", output.shape, wanted);
  } else {
    require_same_count(count, lines.output.count());
  }
  require_own_places(lines.output);
  const detail::Extent outputs = lines.output.extent("output");
  check_segments(segments, count, outputs);

  for (Strided* array : {&lines.input, &lines.output}) {
    if (axis) move_last(*array, along);
    if (options.reverse) turn_around(*array, !axis);
  }
  const bool are_rows = segments.kind == Segments::Kind::rows && count > segments.row_length;
  for (Strided* array : {&lines.input, &lines.output}) {
    if (!are_rows) break;
    *array = array->merged();
    if (array->dimensions.size() > 1) {
      throw input_error("rows take arrays with one even step; give the axis instead");
    }
    const i64 step = array->dimensions[0].step;
    const u64 length = segments.row_length;
    array->dimensions = {{count / length, step * static_cast<i64>(length)}, {length, step}};
  }
  i64 output_step = 0;
  if (options.include_initial) {
    output_step = lines.output.dimensions.back().step;
    if (lines.output.count() > 0) lines.output.data += output_step;
    --lines.output.dimensions.back().size;
  }
  lines.in_place = is_in_place(lines.input, lines.output, outputs);
  lines.piece = {.layout = axis || are_rows
                               ? layout_along_last({&lines.input, nullptr, &lines.output})
                               : flat_layout(lines.input, lines.output),
                 .segments = segments.kind == Segments::Kind::rows ? Segments{} : segments,
                 .reversed = options.reverse};
  if (options.include_initial) lines.piece.layout.along.steps[kOutput] = output_step;
  return lines;
}

Piece Lines::of(const Recurrence& recurrence) {
  const auto& [a, b, h, axis, initial, reverse] = recurrence;
  for (const Type type : {a.type, b.type, initial ? initial->type : h.type}) {
    if (type != h.type) {
      throw input_error("a recurrence takes one type, not {} and {}", name_of(type),
                        name_of(h.type));
    }
  }
  require_shape("a", a.shape, b.shape);
  require_shape("the output", h.shape, b.shape);
  const u64 along = axis_of(b.shape, axis);
  std::array arrays{Strided::of(b, "terms"), Strided::of(a, "factors"), Strided::of(h, "output")};
  require_own_places(arrays[kOutput]);
  const detail::Extent outputs = arrays[kOutput].extent("output");
  for (const Role role : {kInput, kFactors}) is_in_place(arrays[role], arrays[kOutput], outputs);
  for (Strided& array : arrays) {
    move_last(array, along);
    if (reverse) turn_around(array, false);
  }
  std::optional<Strided> initials;
  if (initial) {
    std::vector<u64> wanted = b.shape;
    wanted.erase(wanted.begin() + static_cast<i64>(along));
    require_shape("the initial state", initial->shape, wanted);
    initials = Strided::of(*initial, "initial state");
    require_apart(initials->extent("initial state"), outputs);
  }
  return {layout_along_last(
      {&arrays[kInput], &arrays[kFactors], &arrays[kOutput], initials ? &*initials : nullptr})};
}

}  // namespace surewarp::scan
