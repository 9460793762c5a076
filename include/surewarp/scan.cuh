#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>

#include "surewarp/scan.hpp"
#include "surewarp/scan/kernel.cuh"
#include "surewarp/scan/segments.hpp"
#include "surewarp/scan/workspace.hpp"

// Scans with your own type, operator and iterators. Compile with nvcc -std=c++20, and link the
// library. What lies in the namespace `detail` may change.
namespace surewarp::scan {

template <class T>
struct CustomOptions {
  /// Output i leaves out input i. It needs an initial value.
  bool exclusive = false;
  /// Goes in front of the input, and of each segment.
  std::optional<T> initial{};
  /// The same from device memory, read when the scan runs. It outranks `initial`.
  const T* initial_on_device = nullptr;
  /// Device memory for the last output of the inclusive scan; it may be `initial_on_device`. An
  /// empty scan with no initial value leaves it alone.
  T* total = nullptr;
  Stream stream = nullptr;
};

namespace detail {

template <class T, class Input, class Output, class Combine, class Heads>
struct CustomProblem {
  using Value = T;
  using Accumulator = T;
  static constexpr u32 kResidentTiles = 1;

  Input input;
  Output output;
  Combine user_combine;
  Heads segments;
  bool seeded;
  T initial;
  const T* initial_on_device;
  T* total;

  __device__ T lift(const T& value) const { return value; }
  __device__ T lower(const T& value) const { return value; }
  __device__ T combine(const T& left, const T& right) { return user_combine(left, right); }
  __device__ bool overflows(const T& /*left*/, const T& /*right*/) const { return false; }

  __device__ bool has_seed() const { return seeded; }
  __device__ Seed<T, T> seed() const {
    const T value = initial_on_device != nullptr ? *initial_on_device : initial;
    return {value, value};
  }

  __device__ void prefetch(u32 /*tile*/, u32 /*size*/) const {}
  __device__ u64 heads(const WarpRange& range) {
    return heads_of_run<kRunSize<T>>(segments, range);
  }

  __device__ void start_load(T* values, const WarpRange& range) {
    for_each_striped<kRunSize<T>>(range, [&](u32 i) { values[i] = input[range.start + i]; });
  }

  __device__ void finish_load() const {}

  __device__ void store(const T* values, const WarpRange& range) {
    for_each_striped<kRunSize<T>>(range, [&](u32 i) { output[range.start + i] = values[i]; });
  }

  __device__ void note_overflows(u64 /*start*/, u64 /*mask*/) const {}
  __device__ void note_total(const T& value) const {
    if (total != nullptr) *total = value;
  }
};

/// What other iterators point at cannot be known.
template <class Iterator>
Extent extent_of(const Iterator& first, u64 count, const char* name) {
  if constexpr (std::is_pointer_v<Iterator>) {
    const Extent extent{first, count, sizeof *first, name};
    require_on_device(extent);
    return extent;
  } else {
    return {nullptr, 0, 0, name};
  }
}

template <class Heads>
Extent extent_of_marks(const Heads& heads, u64 count) {
  if constexpr (requires { heads.flags; }) return extent_of(heads.flags, count, "flags");
  if constexpr (requires { heads.keys; }) return extent_of(heads.keys, count, "keys");
  if constexpr (requires { heads.offsets; }) {
    return extent_of(heads.offsets, heads.count, "offsets");
  }
  if constexpr (requires { heads.length; }) require_whole_rows(count, heads.length);
  return {nullptr, 0, 0, "segments"};
}

}  // namespace detail

/// Starts a scan of `count` elements on the current card, and does not wait for it. Calls on
/// several streams at once are safe, and so is capture into a graph.
///
/// Each `input[i]` is read once and converted to `T`, in which all the arithmetic is done.
/// `combine(earlier, later)` must be associative. It need not commute or have an identity, and
/// sees only totals of adjacent stretches of real elements, grouped in the same way on every run.
/// `segments` is a `ByFlags`, `ByKeys`, `ByOffsets` or `ByRows`, and must not read the output.
template <class T, class Input, class Output, class Combine, class Heads = Unsegmented>
void start_custom_scan(Input input, Output output, std::uint64_t count, Combine combine,
                       const CustomOptions<T>& options = {}, Heads segments = {}) {
  static_assert(std::is_trivially_copyable_v<T> && std::is_default_constructible_v<T>);
  static_assert(sizeof(T) <= 128, "a tile of such elements does not fit shared memory");
  const bool seeded = options.initial || options.initial_on_device != nullptr;
  if (options.exclusive && !seeded) {
    throw Error(ErrorKind::input, "an exclusive scan with your operator needs an initial value");
  }
  const detail::Extent outputs = detail::extent_of(output, count, "output");
  detail::require_same_or_apart(detail::extent_of(input, count, "input"), outputs);
  detail::require_apart(detail::extent_of_marks(segments, count), outputs);
  detail::extent_of(options.initial_on_device, options.initial_on_device ? 1 : 0, "initial value");
  detail::extent_of(options.total, options.total ? 1 : 0, "total");

  const detail::CustomProblem<T, Input, Output, Combine, Heads> problem{
      input,
      output,
      combine,
      segments,
      seeded,
      options.initial.value_or(T{}),
      options.initial_on_device,
      options.total};
  Stream stream = options.stream;
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM  // the library would take null for the legacy stream
  if (stream == nullptr) stream = cudaStreamPerThread;
#endif
  const detail::Workspace workspace(stream, detail::state_bytes<T, T>(count));
  detail::start_kernel(problem, {.count = count, .exclusive = options.exclusive}, workspace.state(),
                       stream);
}

}  // namespace surewarp::scan
