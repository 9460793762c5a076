#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/integers.hpp"

namespace surewarp::scan {

/// As Python writes a shape or a place: "(2, 3)".
[[nodiscard]] std::string to_text(const std::vector<u64>& numbers);

/// A negative axis counts from the end. Refuses one that the shape lacks.
[[nodiscard]] u64 axis_of(const std::vector<u64>& shape, int axis);

/// An element of the caller's input, for a message.
struct Place {
  u64 index;  ///< into the flattened input
  std::string text;
};

/// Finds the element that a scan takes at a given step, counted through all of its lines.
struct Locator {
  std::vector<u64> shape{};  ///< empty if the steps are the indices
  std::optional<int> axis{};
  bool reverse = false;

  [[nodiscard]] Place operator()(u64 step) const;
};

}  // namespace surewarp::scan
