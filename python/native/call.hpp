#pragma once

// What every binding shares: arguments by name, calls without the GIL, and arrays.

#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <limits>
#include <utility>

#include "core/errors.hpp"
#include "relay.hpp"

namespace surewarp::python {

using std::filesystem::path;

/// One call from Python: this side of `Call` in _call.py.
class Call {
 public:
  explicit Call(nb::handle call);

  [[nodiscard]] bool has(const char* name) const { return !find(name).is_none(); }

  /// An argument of the wrong type raises a TypeError that names it.
  template <class T>
  [[nodiscard]] T get(const char* name) const {
    const nb::handle value = find(name);
    // A converted array would be a copy, and for an output a lost one.
    if (T result{}; nb::try_cast(value, result, !requires { result.ndim(); })) {
      if constexpr (std::is_same_v<T, path>) {  // as from an unset variable, it would pass for none
        if (result.empty()) throw input_error("`{}` is empty; it must be a file name", name);
      }
      return result;
    }
    if constexpr (std::is_same_v<T, bool>) {  // NumPy's truth values, 0 and 1
      if (double number = 0; nb::try_cast(value, number) && (number == 0 || number == 1)) {
        return number == 1;
      }
    }
    refuse(name, description<T>());
  }

  template <class T>
  [[nodiscard]] std::optional<T> optional(const char* name) const {
    return has(name) ? std::optional(get<T>(name)) : std::nullopt;
  }

  [[nodiscard]] std::optional<char> separator() const;

  /// Their callbacks lead to `relay`, or else to this call's own.
  [[nodiscard]] RunOptions run_options(Relay* relay = nullptr);

  /// Work on few `items` is not worth a thread. Nor may work on a card's arrays leave the caller's
  /// thread, to which a stream can belong: it gives 0.
  template <class Work>
  auto run(const Work& work, u64 items = kManyItems, Relay* relay = nullptr) {
    std::optional<decltype(work())> result;
    (relay != nullptr ? *relay : relay_).run(call_, items < kManyItems, [&] { result = work(); });
    return std::move(*result);
  }

  static constexpr u64 kManyItems = u64{1} << 22;

 private:
  template <class T>
  static std::string description() {
    if constexpr (std::is_same_v<T, bool>) return "True or False";
    if constexpr (std::is_integral_v<T>) {
      return "a whole number from 0 to " + std::to_string(std::numeric_limits<T>::max());
    }
    if constexpr (std::is_floating_point_v<T>) return "a number";
    if constexpr (std::is_same_v<T, std::vector<path>>) return "a list of file names";
    if constexpr (std::is_same_v<T, std::string>) return "a string";
    return std::is_same_v<T, path> ? "a file name" : "an array of numbers";
  }

  /// None if it was not given.
  [[nodiscard]] nb::handle find(std::string_view name) const;
  [[noreturn]] void refuse(const char* name, const std::string& expected) const;

  nb::handle call_;
  std::vector<std::pair<std::string_view, nb::handle>> arguments_;  // quicker than their dict
  Relay relay_;
};

/// Raises the exception that is being handled, in the words of a `Call` of _call.py.
[[noreturn]] void raise_in_python(nb::handle call);

/// Adds a function that takes a `Call` of _call.py, and raises the library's errors as Python's.
void define(nb::module_& module, const char* name, nb::object (*function)(Call&));

/// As NumPy names it.
[[nodiscard]] std::string name_of(nb::dlpack::dtype type);

/// A NumPy array over `data`, which lives as long as `owner`.
template <class T, class Owner>
[[nodiscard]] nb::object numpy_array(T* data, std::size_t count, Owner owner) {
  const nb::capsule keeper(new Owner(std::move(owner)),
                           [](void* kept) noexcept { delete static_cast<Owner*>(kept); });
  return nb::ndarray<nb::numpy, T>(data, {count}, keeper).cast();
}

template <class T>
[[nodiscard]] nb::object numpy_array(std::vector<T> values) {
  T* data = values.data();
  const std::size_t count = values.size();
  return numpy_array(data, count, std::move(values));
}

/// A `cudaStream_t` from the number by which Python knows it.
template <class Stream>
[[nodiscard]] Stream stream_at(std::uintptr_t address) {
  return reinterpret_cast<Stream>(address);  // NOLINT(performance-no-int-to-ptr)
}

void bind_components(nb::module_& module);
void bind_index(nb::module_& module);
void bind_mersenne(nb::module_& module);
void bind_posterior(nb::module_& module);
void bind_program(nb::module_& module);
void bind_scan(nb::module_& module);
void bind_separation(nb::module_& module);
void bind_star_text(nb::module_& module);
void bind_tables(nb::module_& module);

}  // namespace surewarp::python
