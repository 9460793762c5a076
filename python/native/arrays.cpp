// Scan and components, on arrays that arrive by the buffer protocol or by DLPack.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "call.hpp"
#include "surewarp/components.hpp"
#include "surewarp/scan.hpp"

namespace surewarp::python {
namespace {

using std::uint64_t;
using std::filesystem::path;
using Elements = nb::ndarray<nb::ro>;
using Results = nb::ndarray<>;
using Indices = nb::ndarray<nb::ro, nb::ndim<1>>;

/// Null for arrays on the host.
using StreamAddress = std::optional<std::uintptr_t>;

/// As NumPy names it.
std::string name_of(nb::dlpack::dtype type) {
  using enum nb::dlpack::dtype_code;
  const auto code = static_cast<nb::dlpack::dtype_code>(type.code);
  if (code == Bool) return "bool";
  if (code != Int && code != UInt && code != Float) {
    throw Error(ErrorKind::input, "the elements are not booleans, integers, float32 or float64");
  }
  return (code == Float ? "float" : code == Int ? "int" : "uint") + std::to_string(type.bits);
}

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

components::Indices indices_of(const Indices& array) {
  using enum components::IndexType;
  const auto stride = array.size() > 1 ? array.stride(0) : 1;
  const std::string name = name_of(array.dtype());
  for (const auto& [known, type] :
       {std::pair{"int32", int32}, {"uint32", uint32}, {"int64", int64}, {"uint64", uint64}}) {
    if (name == known && stride > 0) {
      return {array.data(), array.size(), type, static_cast<uint64_t>(stride)};
    }
  }
  throw Error(ErrorKind::input, "indices must be 32- or 64-bit integers, not laid out backwards");
}

nb::dict fields_of(const components::Result& result) {
  nb::dict fields;
  fields["count"] = result.components;
  // Nothing else holds them, so Python may write to them.
  auto* labels = const_cast<std::uint32_t*>(result.labels.get());  // NOLINT(*-const-cast)
  fields["labels"] = numpy_array(labels, result.vertices, result.labels);
  fields["edges"] = result.edges;
  fields["device"] = result.device;
  return fields;
}

/// `first` and `second` are offsets and columns, or sources and targets if there are `vertices`.
nb::dict run_components(const Indices& first, const Indices& second,
                        std::optional<uint64_t> vertices, bool symmetric, bool strong, bool verify,
                        const nb::dict& run) {
  const components::Options options{strong, verify, run_options(run)};
  const components::Indices a = indices_of(first);
  const components::Indices b = indices_of(second);
  return fields_of(without_gil([&] {
    return vertices ? components::of_edges({*vertices, a, b}, options)
                    : components::of_csr({a, b, symmetric}, options);
  }));
}

uint64_t run_device_components(const Indices& first, const Indices& second,
                               std::optional<uint64_t> vertices, bool symmetric, bool strong,
                               bool verify, const nb::dict& run, const Results& labels,
                               std::uintptr_t stream_address) {
  const components::Options options{strong, verify, run_options(run)};
  const components::Indices a = indices_of(first);
  const components::Indices b = indices_of(second);
  auto* out = static_cast<std::uint32_t*>(labels.data());
  auto* stream = stream_at<components::Stream>(stream_address);
  return without_gil([&] {
    return vertices ? components::of_device_edges({*vertices, a, b}, out, stream, options)
                    : components::of_device_csr({a, b, symmetric}, out, stream, options);
  });
}

nb::dict run_file_components(const path& input, bool strong, bool verify, components::Format format,
                             bool drop_zeros, bool bipartite, bool all_ids, bool names,
                             std::optional<bool> header,
                             const std::optional<std::string>& separator,
                             const std::vector<std::string>& columns, const path& labels_file,
                             const path& largest_file, const nb::dict& run) {
  const components::Options options{strong, verify, run_options(run)};
  if (separator && separator->size() != 1) {
    throw Error(ErrorKind::input, "`separator` must be one ASCII character");
  }
  const auto mark = separator ? std::optional(separator->front()) : std::nullopt;
  const components::FileOptions file{format, drop_zeros, bipartite, all_ids,     names,
                                     header, mark,       columns,   labels_file, largest_file};
  return fields_of(without_gil([&] { return components::of_file(input, options, file); }));
}

}  // namespace

void bind_arrays(nb::module_& module) {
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
  module.def("components", run_components, array, array, optional, plain, plain, plain, plain);
  module.def("device_components", run_device_components, array, array, optional, plain, plain,
             plain, plain, array, plain);
  nb::enum_<components::Format>(module, "GraphFormat")
      .value("auto", components::Format::automatic)
      .value("mtx", components::Format::matrix_market)
      .value("edges", components::Format::edge_list)
      .value("csv", components::Format::edge_list)
      .value("dimacs", components::Format::dimacs)
      .value("metis", components::Format::metis)
      .value("npz", components::Format::npz);
  module.def("file_components", run_file_components, plain, plain, plain, plain, plain, plain,
             plain, plain, optional, optional, plain, plain, plain, plain);
}

}  // namespace surewarp::python
