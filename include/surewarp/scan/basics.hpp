#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "surewarp/error.hpp"

struct CUstream_st;  // NOLINT(readability-identifier-naming): CUDA's name

#pragma GCC visibility push(default)

// What scan.hpp shares with scan.cuh. Like all of this folder, it is C++17 and needs no library.
namespace surewarp::scan {

/// A `cudaStream_t`.
using Stream = CUstream_st*;

/// A value left the range of the output's type.
class OverflowError : public Error {
 public:
  OverflowError(std::uint64_t index, const std::string& message)
      : Error(ErrorKind::input, message), index_(index) {}

  /// The first output that is out of range, as an index into the flattened input.
  [[nodiscard]] std::uint64_t index() const noexcept { return index_; }

 private:
  std::uint64_t index_;
};

namespace detail {

template <class T>
using NotDeduced = std::enable_if_t<sizeof(T) != 0, T>;

}  // namespace detail
}  // namespace surewarp::scan

#pragma GCC visibility pop
