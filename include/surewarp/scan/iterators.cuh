#pragma once

#ifdef __CUDACC__
#include <thrust/detail/raw_pointer_cast.h>
#include <thrust/type_traits/is_contiguous_iterator.h>
#endif

#include <string>
#include <type_traits>

#include "surewarp/scan/extent.hpp"
#include "surewarp/scan/segments.hpp"
// In angle brackets, so that the emulator's is found first.
#include <surewarp/scan/hardware.cuh>

// What can be known of the memory behind a caller's iterators.
namespace surewarp::scan::detail {

/// A plain pointer if the iterator is known to walk through memory, as that of a vector does. It
/// must point at an element.
template <class Iterator>
auto unwrapped(Iterator first) {
#ifdef __CUDACC__
  if constexpr (thrust::is_contiguous_iterator<Iterator>::value) {
    return thrust::raw_pointer_cast(&*first);
  } else {
    return first;
  }
#else
  return first;
#endif
}

/// Refuses host memory. What other iterators point at cannot be known.
template <class Iterator>
Extent extent_on_card([[maybe_unused]] const Iterator& first, [[maybe_unused]] u64 count,
                      const char* name) {
  if constexpr (std::is_pointer_v<decltype(unwrapped(first))>) {
    const auto data = count > 0 ? unwrapped(first) : nullptr;
    if (count > 0 && !Runtime::is_on_card(data)) {
      throw Error(ErrorKind::input, std::string("the pointer to the ") + name +
                                        " is not to device memory; copy the data to the card");
    }
    return {data, count, sizeof *data, name};
  } else {
    return {nullptr, 0, 0, name};
  }
}

template <class Heads>
void check_segments(const Heads& /*by*/, const Extent& /*output*/, u64 /*count*/) {}

template <class Iterator>
void check_segments(const ByFlags<Iterator>& by, const Extent& output, u64 count) {
  require_apart(extent_on_card(by.flags, count, "flags"), output);
}

template <class Iterator, class Equal>
void check_segments(const ByKeys<Iterator, Equal>& by, const Extent& output, u64 count) {
  require_apart(extent_on_card(by.keys, count, "keys"), output);
}

template <class Iterator>
void check_segments(const ByOffsets<Iterator>& by, const Extent& output, u64 /*count*/) {
  require_apart(extent_on_card(by.offsets, by.count, "offsets"), output);
}

inline void check_segments(const ByRows& by, const Extent& /*output*/, u64 count) {
  require_whole_rows(count, by.length);
}

template <class Input, class Output, class Heads = Unsegmented>
void check_iterators(const Input& input, const Output& output, u64 count, const Heads& by = {}) {
  const Extent outputs = extent_on_card(output, count, "output");
  require_same_or_apart(extent_on_card(input, count, "input"), outputs);
  check_segments(by, outputs, count);
}

}  // namespace surewarp::scan::detail
