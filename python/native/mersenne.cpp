#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "call.hpp"
#include "surewarp/mersenne.hpp"

namespace surewarp::python {
namespace {

using std::uint64_t;
using std::filesystem::path;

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

}  // namespace

void bind_mersenne(nb::module_& module) {
  nb::enum_<mersenne::Method>(module, "Method")
      .value("prp", mersenne::Method::prp)
      .value("ll", mersenne::Method::lucas_lehmer)
      .value("pm1", mersenne::Method::p_minus_1);
  const auto optional = nb::arg().none();
  const nb::arg plain;
  module.def("mersenne", test_mersenne, plain, plain, optional, optional, plain, plain, plain,
             plain, plain);
}

}  // namespace surewarp::python
