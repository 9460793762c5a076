#pragma once

#include <cstdint>
#include <string>

#include "surewarp/error.hpp"

// The checks of arguments that the templates share with the compiled library.
namespace surewarp::scan::detail {

/// An array, as far as the checks care.
struct Extent {
  const void* data;
  std::uint64_t count;
  std::uint64_t element_bytes;
  const char* name;

  [[nodiscard]] std::uintptr_t begin() const { return reinterpret_cast<std::uintptr_t>(data); }
  [[nodiscard]] std::uintptr_t end() const { return begin() + count * element_bytes; }

  [[nodiscard]] bool overlaps(const Extent& other) const {
    return count > 0 && other.count > 0 && begin() < other.end() && other.begin() < end();
  }
};

inline void require_apart(const Extent& array, const Extent& output) {
  if (array.overlaps(output)) {
    throw Error(ErrorKind::input, std::string("the ") + array.name + " and the output overlap");
  }
}

inline Error partial_overlap() {
  return {ErrorKind::input,
          "the input and the output overlap in part; they must be the same or apart"};
}

inline void require_same_or_apart(const Extent& input, const Extent& output) {
  const bool same = input.data == output.data && input.element_bytes == output.element_bytes;
  if (!same && input.overlaps(output)) throw partial_overlap();
}

inline void require_whole_rows(std::uint64_t count, std::uint64_t row_length) {
  if (count > 0 && (row_length == 0 || count % row_length != 0)) {
    throw Error(ErrorKind::input, std::to_string(count) + " elements are not whole rows of " +
                                      std::to_string(row_length));
  }
}

}  // namespace surewarp::scan::detail
