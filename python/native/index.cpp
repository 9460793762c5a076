#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "call.hpp"
#include "surewarp/index.hpp"

namespace surewarp::python {
namespace {

using std::uint64_t;
using std::filesystem::path;

nb::dict build_index(const path& input, const std::optional<path>& prefix,
                     const std::vector<index::Format>& formats, bool verify, const nb::dict& run) {
  const index::Options options{prefix.value_or(path()), formats, verify, run_options(run)};
  const index::Result result = without_gil([&] { return index::build(input, options); });
  nb::dict fields;
  fields["bases"] = result.bases;
  fields["records"] = result.records;
  fields["files"] = result.files;
  fields["device"] = result.device;
  return fields;
}

nb::dict transform(const nb::bytes& text, std::uint32_t sample_interval, const nb::dict& run) {
  const index::TransformOptions options{sample_interval, run_options(run)};
  const std::string_view letters(text.c_str(), text.size());
  const auto bwt = nb::steal(PyBytes_FromStringAndSize(nullptr, std::ssize(letters)));
  if (!bwt.is_valid()) throw nb::python_error();
  const std::span room(PyBytes_AsString(bwt.ptr()), letters.size());
  index::Transform result =
      without_gil([&] { return index::burrows_wheeler(letters, room, options); });
  nb::dict fields;
  fields["bwt"] = bwt;
  fields["primary"] = result.primary;
  fields["samples"] = numpy_array(std::move(result.samples));
  fields["device"] = result.device;
  return fields;
}

}  // namespace

void bind_index(nb::module_& module) {
  nb::enum_<index::Format>(module, "Format")
      .value("bwa", index::Format::bwa)
      .value("bwa-mem2", index::Format::bwa_mem2)
      .value("nvbwt", index::Format::nvbwt);
  const auto optional = nb::arg().none();
  const nb::arg plain;
  module.def("index", build_index, plain, optional, plain, plain, plain);
  module.def("burrows_wheeler", transform);
}

}  // namespace surewarp::python
