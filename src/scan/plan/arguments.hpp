#pragma once

#include "device/cuda/caller_arrays.hpp"
#include "scan/plan/types.hpp"
#include "surewarp/scan/extent.hpp"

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

void require_same_count(u64 input, u64 output);
void check_initial_has_a_place(const Options& options, bool segmented);
void require_type_of_marks(Type type, std::string_view name);
void check_segments(const Segments& segments, u64 count, const detail::Extent& output);

}  // namespace surewarp::scan
