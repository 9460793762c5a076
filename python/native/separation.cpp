#include "surewarp/separation.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <mutex>

#include "call.hpp"

namespace surewarp::python {
namespace {

using namespace separation;
using std::filesystem::path;
using Numbers = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;

std::span<const double> span_of(const Numbers& array) { return {array.data(), array.size()}; }

std::vector<Star> stars_of(const Numbers& rows) {
  std::vector<Star> stars(rows.size() / 3);
  for (const double* row = rows.data(); Star& star : stars) {
    star = {row[0], row[1], row[2]};
    row += 3;
  }
  return stars;
}

nb::object rows_of(const std::vector<Star>& stars) {
  std::vector<double> rows;
  for (const Star& star : stars) rows.insert(rows.end(), {star.l, star.b, star.r});
  return numpy_array(std::move(rows));
}

nb::dict fields_of(Result result) {
  nb::dict fields;
  fields["search_likelihood"] = result.search_likelihood;
  fields["gradient"] = numpy_array(std::move(result.gradient));
  fields["background_integral"] = result.background_integral;
  fields["stream_integral"] = result.stream_integral;
  fields["background_likelihood"] = result.background_likelihood;
  fields["stream_only_likelihood"] = result.stream_only_likelihood;
  fields["device"] = result.device;
  return fields;
}

/// A parameter file with the options of its model.
class Stripe {
 public:
  Stripe(const path& file, std::optional<Version> version, bool modified_fit, bool broken_power_law,
         std::uint64_t expected_sets, const nb::dict& run)
      : options_{modified_fit, broken_power_law, false, expected_sets, run_options(run)},
        unit_(without_gil([&] { return read_work_unit(file, {version, {}, options_.run}); })) {}

  [[nodiscard]] const WorkUnit& unit() const { return unit_; }

  [[nodiscard]] nb::object read(const path& file) const {
    return rows_of(without_gil([&] { return read_stars(file, options_); }));
  }

  void load(const Numbers& rows) {
    stars_ = stars_of(rows);
    without_gil([&] { model_ = std::make_unique<Model>(unit_, stars_, options_); });
  }

  nb::list evaluate(const Numbers& sets) {
    nb::list results;
    for (Result& result : with_model([&] { return model_->evaluate(span_of(sets)); })) {
      results.append(fields_of(std::move(result)));
    }
    return results;
  }

  nb::object membership(const Numbers& set) {
    return numpy_array(with_model([&] { return model_->membership(span_of(set)); }));
  }

  /// Rows of x, y and z, which do not depend on the stars' probabilities.
  [[nodiscard]] nb::object places(const Numbers& rows) const {
    const std::vector<Star> stars = stars_of(rows);
    const std::vector<double> membership(stars.size() * (unit_.streams.size() + 1));
    std::vector<double> values;
    for (const SeparatedStar& star : separate(unit_, stars, membership)) {
      values.insert(values.end(), {star.x, star.y, star.z});
    }
    return numpy_array(std::move(values));
  }

  [[nodiscard]] nb::dict climb(const Numbers& start, std::uint32_t starts,
                               std::uint64_t seed) const {
    Fit best = without_gil([&] {
      return fit(with_parameters(unit_, span_of(start)), stars_, {starts, seed, {}, options_});
    });
    nb::dict fields;
    fields["parameters"] = numpy_array(parameters_of(best.unit));
    fields["search_likelihood"] = best.result.search_likelihood;
    fields["errors"] = numpy_array(std::move(best.errors));
    fields["on_bound"] = best.on_bound;
    fields["agreeing_starts"] = best.agreeing_starts;
    fields["device"] = best.result.device;
    return fields;
  }

  [[nodiscard]] nb::object sample(const Numbers& set, std::uint64_t count,
                                  std::uint64_t seed) const {
    return rows_of(without_gil([&] {
      return simulate(with_parameters(unit_, span_of(set)), count, {seed, options_}).stars;
    }));
  }

 private:
  template <class Work>
  auto with_model(const Work& work) -> decltype(work()) {
    return without_gil([&] {
      const std::scoped_lock one_thread_at_a_time(mutex_);
      return work();
    });
  }

  Options options_;
  WorkUnit unit_;
  std::vector<Star> stars_;
  std::unique_ptr<Model> model_;
  std::mutex mutex_;
};

/// Rows of the least and the greatest value.
nb::object bounds_of(const Stripe& stripe) {
  const std::vector<double> own = parameters_of(stripe.unit());
  std::vector<double> bounds;
  for (auto value = own.begin(); const auto& [min, max, optimize] : ranges_of(stripe.unit())) {
    bounds.insert(bounds.end(), {optimize ? min : *value, optimize ? max : *value});
    ++value;
  }
  return numpy_array(std::move(bounds));
}

}  // namespace

void bind_separation(nb::module_& module) {
  nb::enum_<Version>(module, "Version")
      .value("1.46", Version::v1_46)
      .value("1.36", Version::v1_36)
      .value("1.30", Version::v1_30)
      .value("2011", Version::v2011);
  const nb::arg plain;
  nb::class_<Stripe>(module, "Stripe")
      .def(nb::init<path, std::optional<Version>, bool, bool, std::uint64_t, nb::dict>(), plain,
           nb::arg().none(), plain, plain, plain, plain)
      .def("parameters", [](const Stripe& self) { return numpy_array(parameters_of(self.unit())); })
      .def("names", [](const Stripe& self) { return parameter_names(self.unit()); })
      .def("bounds", bounds_of)
      .def("text",
           [](const Stripe& self, const Numbers& set) {
             return format_work_unit(with_parameters(self.unit(), span_of(set)));
           })
      .def("read_stars", &Stripe::read)
      .def("load", &Stripe::load)
      .def("evaluate", &Stripe::evaluate)
      .def("membership", &Stripe::membership)
      .def("places", &Stripe::places)
      .def("fit", &Stripe::climb)
      .def("simulate", &Stripe::sample);
}

}  // namespace surewarp::python
