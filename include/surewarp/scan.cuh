#pragma once

#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <type_traits>

#include "surewarp/scan/custom.cuh"
#include "surewarp/scan/iterators.cuh"
#include "surewarp/scan/workspace.hpp"
#if __cplusplus >= 202002L
#include "surewarp/scan.hpp"
#endif

// Scans on a card with your own type, operator and iterators, Thrust's among them. It needs nvcc
// with C++17, and no library of ours. What lies in the namespace `detail` may change.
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
  const bool seeded = options.initial || options.initial_on_device != nullptr;
  if (options.exclusive && !seeded) {
    throw Error(ErrorKind::input, "an exclusive scan with your operator needs an initial value");
  }
  detail::check_iterators(input, output, count, segments);
  detail::extent_on_card(options.initial_on_device, options.initial_on_device ? 1 : 0,
                         "initial value");
  detail::extent_on_card(options.total, options.total ? 1 : 0, "total");

  using Op = detail::CallersOperator<T, Combine>;
  const detail::CustomProblem<Op, Input, Output, Heads> problem{{{}, combine},
                                                                input,
                                                                output,
                                                                segments,
                                                                count,
                                                                options.exclusive,
                                                                seeded,
                                                                options.initial.value_or(T{}),
                                                                options.initial_on_device,
                                                                options.total};
  Stream stream = detail::named_stream(options.stream);
  const detail::TileGrid grid = detail::grid_for<Op>(count);
  const detail::Workspace<detail::Runtime> workspace(stream, grid.state_bytes());
  detail::start_kernel(problem, grid, workspace.state(), stream);
}

/// The default operator of the functions below. Integers throw `OverflowError` at the first output
/// that their type does not hold, and floats have the bits that the library gives on any device.
struct CheckedSum {};

namespace detail {

template <class Iterator>
using ValueOf = typename std::iterator_traits<Iterator>::value_type;

template <class Range>
using IteratorOf = decltype(std::declval<Range&>().begin());

/// Sums of numbers are formed in the output's type, and other scans of them in the wider type.
template <class In, class Out, class Combine, class = void>
struct Arithmetic {
  using Type = In;
};

template <class In, class Out, class Combine>
struct Arithmetic<In, Out, Combine,
                  std::enable_if_t<std::is_arithmetic_v<In> && std::is_arithmetic_v<Out>>> {
  using Type =
      std::conditional_t<std::is_same_v<Combine, CheckedSum>, Out, std::common_type_t<In, Out>>;
};

template <class Input, class Output, class Combine>
using ArithmeticOf = typename Arithmetic<ValueOf<Input>, ValueOf<Output>, Combine>::Type;

template <class T, class Input, class Output>
void sum_and_wait(Input input, Output output, u64 count, const CustomOptions<T>& options) {
  check_iterators(input, output, count);
  Stream stream = options.stream;
  const TileGrid grid = grid_for<SumOf<T>>(count);
  const Workspace<Runtime> workspace(stream, grid.state_bytes());
  auto* control = static_cast<Control*>(workspace.state());
  const CustomProblem<SumOf<T>, Input, Output, Unsegmented> problem{{},
                                                                    input,
                                                                    output,
                                                                    {},
                                                                    count,
                                                                    options.exclusive,
                                                                    options.exclusive,
                                                                    options.initial.value_or(T{}),
                                                                    nullptr,
                                                                    nullptr};
  start_kernel(problem, grid, control, stream);
  unsigned long long inverted = 0;
  Runtime::download_on(stream, &inverted, &control->inverted_fault, sizeof inverted);
  if (inverted == 0) return;
  Runtime::zero_on(stream, &control->inverted_fault, sizeof inverted);
  const u64 index = ~inverted + (options.exclusive ? 1 : 0);
  if (index == count) return;  // no output shows the total
  throw OverflowError(index, "the sum does not fit the output's type at index " +
                                 std::to_string(index) +
                                 ", and the output is overwritten; choose a wider one");
}

/// An initial value makes it exclusive.
template <class T, class Input, class Output, class Combine>
Output scan_and_wait(Input first, Input last, Output output, const std::optional<T>& initial,
                     [[maybe_unused]] Combine combine, Stream stream) {
  const auto count = last - first;
  if (count < 0) throw Error(ErrorKind::input, "the input ends before it begins");
  if (count == 0) return output;
  const CustomOptions<T> options{initial.has_value(), initial, nullptr, nullptr,
                                 named_stream(stream)};
  if constexpr (std::is_same_v<Combine, CheckedSum>) {
    sum_and_wait(unwrapped(first), unwrapped(output), count, options);
  } else {
    start_custom_scan(unwrapped(first), unwrapped(output), count, combine, options);
    Runtime::wait_for(options.stream);
  }
  return output + count;
}

template <class Input, class Output>
void require_same_size(const Input& input, const Output& output) {
  if (input.size() == output.size()) return;
  throw Error(ErrorKind::input, "the input has " + std::to_string(input.size()) +
                                    " elements, but the output has " +
                                    std::to_string(output.size()));
}

}  // namespace detail

// These take the arguments of Thrust's functions of the same names, and then a stream. Like those,
// they wait for the scan and return the output's end. The output may be the input.

template <class Input, class Output, class Combine = CheckedSum,
          class T = detail::ArithmeticOf<Input, Output, Combine>>
Output inclusive_scan(Input first, Input last, Output output, Combine combine = {},
                      Stream stream = nullptr) {
  return detail::scan_and_wait(first, last, output, std::optional<T>(), combine, stream);
}

/// The type of `initial` does not decide that of the arithmetic, so a plain 0 serves any numbers.
template <class Input, class Output, class Combine = CheckedSum,
          class T = detail::ArithmeticOf<Input, Output, Combine>>
Output exclusive_scan(Input first, Input last, Output output, detail::NotDeduced<T> initial = T{},
                      Combine combine = {}, Stream stream = nullptr) {
  return detail::scan_and_wait(first, last, output, std::optional<T>(initial), combine, stream);
}

// The same for whole vectors of one size, such as `thrust::device_vector`.

template <class Input, class Output, class Combine = CheckedSum, class = detail::IteratorOf<Input>>
void inclusive_scan(const Input& input, Output&& output, Combine combine = {},
                    Stream stream = nullptr) {
  detail::require_same_size(input, output);
  scan::inclusive_scan(input.begin(), input.end(), output.begin(), combine, stream);
}

template <class Input, class Output, class Combine = CheckedSum,
          class T = detail::ArithmeticOf<detail::IteratorOf<const Input>,
                                         detail::IteratorOf<Output>, Combine>>
void exclusive_scan(const Input& input, Output&& output, detail::NotDeduced<T> initial = T{},
                    Combine combine = {}, Stream stream = nullptr) {
  detail::require_same_size(input, output);
  scan::exclusive_scan(input.begin(), input.end(), output.begin(), initial, combine, stream);
}

}  // namespace surewarp::scan
