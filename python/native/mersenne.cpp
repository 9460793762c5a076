#include "surewarp/mersenne.hpp"

#include "call.hpp"

namespace surewarp::python {
namespace {

nb::object test_mersenne(Call& call) {
  const auto exponent = call.get<u64>("exponent");
  const mersenne::Options options{
      .run = call.run_options(),
      .method = mersenne::parse_method(call.get<std::string>("method")),
      .folder = call.optional<path>("folder").value_or(path()),
      .iterations = call.optional<u64>("iterations"),
      .known_factors = call.get<std::vector<std::string>>("known_factors"),
      .b1 = call.get<u64>("b1"),
      .b2 = call.get<u64>("b2"),
      .proof_power = call.get<unsigned>("proof_power")};
  const mersenne::Result result = call.run([&] { return mersenne::test(exponent, options); });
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

void bind_mersenne(nb::module_& module) { define(module, "mersenne", test_mersenne); }

}  // namespace surewarp::python
