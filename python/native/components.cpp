#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "surewarp/components.hpp"

namespace surewarp::python {
namespace {

using std::uint64_t;
using std::filesystem::path;
using Indices = nb::ndarray<nb::ro, nb::ndim<1>>;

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

void bind_components(nb::module_& module) {
  // A converted array would be a copy, and for an output a lost one.
  const auto array = nb::arg().noconvert();
  const auto optional = nb::arg().none();
  const nb::arg plain;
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
