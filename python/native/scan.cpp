#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "surewarp/scan.hpp"

namespace surewarp::python {
namespace {

using std::uint64_t;
using std::filesystem::path;
using Elements = nb::ndarray<nb::ro>;

/// Null for arrays on the host.
using StreamAddress = std::optional<std::uintptr_t>;

template <class View, class Array>
View view_as(const Array& array) {
  std::int64_t step = 1;
  for (std::size_t axis = array.ndim(); array.size() > 0 && axis-- > 0;) {
    if (array.shape(axis) > 1 && array.stride(axis) != step) {
      throw Error(ErrorKind::input, "`out`, and arrays on a card, must be contiguous");
    }
    step *= static_cast<std::int64_t>(array.shape(axis));
  }
  return {array.data(), array.size(), scan::parse_type(name_of(array.dtype()))};
}

scan::View view_of(const Elements& array) { return view_as<scan::View>(array); }

std::string_view default_type(const std::string& input, const std::string& op) {
  return scan::name_of(
      scan::default_output_type(scan::parse_type(input), scan::parse_operator(op)));
}

scan::Segments segments_of(const std::string& kind, const std::optional<Elements>& marks,
                           uint64_t row_length) {
  if (!marks) return row_length > 0 ? scan::Segments::by_rows(row_length) : scan::Segments{};
  if (kind == "flags") return scan::Segments::by_flags(view_of(*marks));
  return (kind == "keys" ? scan::Segments::by_keys : scan::Segments::by_offsets)(view_of(*marks));
}

void run_scan(const Elements& input, const Results& output, StreamAddress stream,
              const std::string& op, bool exclusive, std::optional<scan::Number> initial, bool wrap,
              bool verify, const std::string& mark_kind, const std::optional<Elements>& marks,
              uint64_t row_length, const nb::dict& run) {
  const scan::Options options{scan::parse_operator(op), exclusive, initial, wrap, verify,
                              run_options(run)};
  const auto results = view_as<scan::MutableView>(output);
  const scan::Segments segments = segments_of(mark_kind, marks, row_length);
  without_gil([&] {
    return stream ? scan::scan_device_array(view_of(input), results,
                                            stream_at<scan::Stream>(*stream), options, segments)
                  : scan::scan_array(view_of(input), results, options, segments);
  });
}

}  // namespace

void bind_scan(nb::module_& module) {
  // A converted array would be a copy, and for an output a lost one.
  const auto array = nb::arg().noconvert();
  const auto optional = nb::arg().none();
  const nb::arg plain;
  module.def("default_type", default_type);
  module.def("default_type", [](const Elements& input, const std::string& op) {
    return default_type(name_of(input.dtype()), op);
  });
  module.def("scan", run_scan, array, array, optional, plain, plain, optional, plain, plain, plain,
             optional, plain, plain);
}

}  // namespace surewarp::python
