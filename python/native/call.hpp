#pragma once

// What every binding shares: run options, and calling the library without the GIL.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "surewarp/run.hpp"

namespace surewarp::python {

namespace nb = nanobind;

/// From the keywords of `surewarp.RunOptions`. Notices go to Python's logging.
[[nodiscard]] RunOptions run_options(const nb::dict& keywords);

/// While one lives on the main thread, SIGINT also cancels jobs. Python runs its own handlers only
/// on that thread, whereas a job may report its progress from any.
class InterruptScope {
 public:
  InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

 private:
  bool installed_ = false;
};

template <class Work>
auto without_gil(const Work& work) {
  const InterruptScope interruptible;
  const nb::gil_scoped_release released;
  return work();
}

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
void bind_scan(nb::module_& module);
void bind_separation(nb::module_& module);

}  // namespace surewarp::python
