// Indexing, Mersenne testing and the list of cards. Results are the fields of Python's dataclasses.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "call.hpp"
#include "surewarp/index.hpp"
#include "surewarp/mersenne.hpp"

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

nb::dict test_mersenne(uint64_t exponent, mersenne::Method method,
                       const std::optional<path>& folder, std::optional<uint64_t> iterations,
                       const std::vector<std::string>& known_factors, uint64_t b1, uint64_t b2,
                       unsigned proof_power, const nb::dict& run) {
  const mersenne::Options options{.run = run_options(run),
                                  .method = method,
                                  .folder = folder.value_or(path()),
                                  .iterations = iterations,
                                  .known_factors = known_factors,
                                  .b1 = b1,
                                  .b2 = b2,
                                  .proof_power = proof_power};
  const mersenne::Result result = without_gil([&] { return mersenne::test(exponent, options); });
  nb::dict fields;
  fields["finished"] = result.finished;
  fields["iteration"] = result.iteration;
  fields["prime"] = result.prime;
  fields["res64"] = result.res64;
  fields["factor"] =
      result.factor.empty() ? nb::object(nb::none()) : nb::int_(nb::cast(result.factor));
  fields["proof"] = result.proof ? nb::cast(result.proof->path) : nb::none();
  fields["errors"] = result.errors;
  fields["device"] = result.device;
  return fields;
}

nb::list cards() {
  nb::list found;
  for (const Card& card : list_cards(without_gil(take_inventory))) {
    found.append(nb::make_tuple(card.info.name, card.info.memory_bytes, card.info.fp64));
  }
  return found;
}

}  // namespace

void bind_jobs(nb::module_& module) {
  nb::enum_<index::Format>(module, "Format")
      .value("bwa", index::Format::bwa)
      .value("bwa-mem2", index::Format::bwa_mem2)
      .value("nvbwt", index::Format::nvbwt);
  nb::enum_<mersenne::Method>(module, "Method")
      .value("prp", mersenne::Method::prp)
      .value("ll", mersenne::Method::lucas_lehmer)
      .value("pm1", mersenne::Method::p_minus_1);
  const auto optional = nb::arg().none();
  const nb::arg plain;
  module.def("index", build_index, plain, optional, plain, plain, plain);
  module.def("burrows_wheeler", transform);
  module.def("mersenne", test_mersenne, plain, plain, optional, optional, plain, plain, plain,
             plain, plain);
  module.def("cards", cards);
}

}  // namespace surewarp::python
