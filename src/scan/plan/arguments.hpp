#pragma once

#include "device/cuda/caller_arrays.hpp"
#include "scan/plan/types.hpp"
#include "surewarp/scan/workspace.hpp"

namespace surewarp::scan {

template <class Void>
[[nodiscard]] detail::Extent extent_of(const BasicView<Void>& view, const char* name) {
  return {view.data, view.count, traits_of(view.type).bytes, name};
}

[[nodiscard]] detail::Extent extent_of(const Segments& segments);

[[nodiscard]] inline cuda::CallerArray caller_array(const detail::Extent& array) {
  return {array.data, array.count, array.element_bytes, array.name};
}

[[nodiscard]] Error not_on_card(std::string_view name);

/// All that can be checked without reading the arrays.
void check_arrays(const View& input, const MutableView& output, const Segments& segments);

}  // namespace surewarp::scan
