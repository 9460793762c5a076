#include "scan/plan/locator.hpp"

#include "core/errors.hpp"

namespace surewarp::scan {

std::string to_text(const std::vector<u64>& numbers) {
  std::string text;
  for (const u64 number : numbers) text += (text.empty() ? "" : ", ") + std::to_string(number);
  return '(' + text + (numbers.size() == 1 ? ",)" : ")");
}

u64 axis_of(const std::vector<u64>& shape, int axis) {
  const i64 rank = std::ssize(shape);
  if (axis < -rank || axis >= rank) {
    throw input_error("an array of shape {} has no axis {}", to_text(shape), axis);
  }
  return (axis + rank) % rank;
}

Place Locator::operator()(u64 step) const {
  const u64 along = axis ? axis_of(shape, *axis) : 0;
  u64 length = 1;
  u64 inner = 1;
  for (u64 i = along; i < shape.size(); ++i) (axis && i > along ? inner : length) *= shape[i];
  u64 index = step;
  if (!shape.empty()) {
    const u64 line = step / length;
    const u64 position = reverse ? length - 1 - step % length : step % length;
    index = (line / inner * length + position) * inner + line % inner;
  }
  if (!axis || shape.size() < 2) return {index, std::to_string(index)};
  std::vector<u64> place(shape.size());
  for (u64 i = shape.size(), rest = index; i-- > 0; rest /= shape[i]) place[i] = rest % shape[i];
  return {index, to_text(place)};
}

}  // namespace surewarp::scan
