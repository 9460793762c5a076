#include "surewarp/separation.hpp"

#include <nanobind/stl/tuple.h>

#include <cstring>

#include "call.hpp"
#include "core/errors.hpp"

namespace surewarp::python {
namespace {

using namespace separation;
using Numbers = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;

/// A model keeps the callbacks that it was made with, so it needs a relay that lasts as long.
struct LoadedModel {
  Relay relay;
  std::optional<Model> model;
};

std::vector<double> sets_of(const Call& call) {
  const auto array = call.get<Numbers>("parameters");
  return {array.data(), array.data() + array.size()};
}

/// The call's unit, with its parameters.
WorkUnit unit_of(const Call& call) {
  return with_parameters(call.get<WorkUnit>("unit"), sets_of(call));
}

Options options_of(Call& call, Relay* relay = nullptr) {
  return {.modified_fit = call.get<bool>("modified_fit"),
          .broken_power_law = call.get<bool>("broken_power_law"),
          .expected_sets = call.get<u64>("expected_sets"),
          .run = call.run_options(relay)};
}

std::vector<Star> stars_of(const Call& call) {
  const auto rows = call.get<Numbers>("stars");
  std::vector<Star> stars(rows.size() / 3);
  for (const double* row = rows.data(); Star& star : stars) {
    star = {row[0], row[1], row[2]};
    row += 3;
  }
  return stars;
}

template <std::size_t kWidth>
nb::object flattened(const std::vector<std::array<double, kWidth>>& rows) {
  std::vector<double> values;
  for (const auto& row : rows) values.insert(values.end(), row.begin(), row.end());
  return numpy_array(std::move(values));
}

nb::object rows_of(const std::vector<Star>& stars) {
  std::vector<double> rows;
  for (const Star& star : stars) rows.insert(rows.end(), {star.l, star.b, star.r});
  return numpy_array(std::move(rows));
}

/// Rows of the parameters' least and greatest values.
nb::object bounds_of(const WorkUnit& unit) {
  const std::vector<double> own = parameters_of(unit);
  std::vector<double> bounds;
  for (auto value = own.begin(); const auto& [min, max, optimize] : ranges_of(unit)) {
    bounds.insert(bounds.end(), {optimize ? min : *value, optimize ? max : *value});
    ++value;
  }
  return numpy_array(bounds);
}

/// The unit's parameters, their names and their bounds.
nb::object describe_unit(Call& call) {
  const auto unit = call.get<WorkUnit>("unit");
  return nb::make_tuple(numpy_array(parameters_of(unit)), parameter_names(unit), bounds_of(unit));
}

nb::object read_unit(Call& call) {
  ReadOptions options{.script_arguments = call.get<std::vector<double>>("script_arguments"),
                      .run = call.run_options()};
  if (call.has("version")) options.version = parse_version(call.get<std::string>("version"));
  const auto file = call.get<path>("parameter_file");
  return nb::cast(call.run([&] { return read_work_unit(file, options); }));
}

/// Rows of the limits in magnitude, mu and nu of the stripe and of each cut.
nb::object areas(Call& call) {
  const auto unit = call.get<WorkUnit>("unit");
  std::vector<double> rows;
  for (const auto& [magnitude, mu, nu] : unit.areas) {
    rows.insert(rows.end(), {magnitude.min, magnitude.max, mu.min, mu.max, nu.min, nu.max});
  }
  return numpy_array(std::move(rows));
}

/// Rows of the stars' magnitude, mu and nu; and 1 for each that lies outside the footprint.
nb::object footprint(Call& call) {
  const auto unit = call.get<WorkUnit>("unit");
  const std::vector<Place> places = places_of(unit, stars_of(call));
  std::vector<u8> outside(places.size());
  for (u64 i = 0; i < places.size(); ++i) outside[i] = in_footprint(unit, places[i]) ? 0 : 1;
  return nb::make_tuple(flattened(places), numpy_array(std::move(outside)));
}

nb::object read_star_file(Call& call) {
  const Options options = options_of(call);
  const StarTable table{call.get<std::vector<std::string>>("columns"),
                        call.optional<bool>("header"), call.separator(),
                        call.optional<bool>("comments")};
  const auto file = call.get<path>("stars");
  return rows_of(call.run([&] { return read_stars(file, options, table); }));
}

/// Where l, b and r stand among a table's titles, and the factors that give degrees and kpc.
nb::object find_columns(Call& call) {
  auto titles = call.get<std::vector<std::string>>("titles");
  auto units = call.get<std::vector<std::string>>("units");
  const auto asked = call.get<std::vector<std::string>>("columns");
  for (u64 i = 0; i < titles.size(); ++i) {
    const std::string in_title = unit_in_title(titles[i]);
    if (units[i].empty()) {
      units[i] = in_title;
    } else if (in_title.empty() && asked.empty()) {
      titles[i] += " [" + units[i] + "]";  // an r in kpc is no magnitude
    }
  }
  nb::list found;
  for (const u64 place : star_columns(titles, asked)) {
    found.append(nb::make_tuple(place, star_unit(found.size(), units[place])));
  }
  return found;
}

nb::object load(Call& call) {
  auto* loaded = call.get<LoadedModel*>("model");
  const Options options = options_of(call, &loaded->relay);
  const auto unit = call.get<WorkUnit>("unit");
  const std::vector<Star> stars = stars_of(call);
  loaded->model =
      call.run([&] { return Model(unit, stars, options); }, Call::kManyItems, &loaded->relay);
  return nb::none();
}

nb::object fields_of(Result result) {
  if (!result.fault.empty()) return nb::none();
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

/// The results, with None for a set that has no likelihood, and the message that says why.
nb::object evaluate(Call& call) {
  auto* loaded = call.get<LoadedModel*>("model");
  const std::vector<double> sets = sets_of(call);
  std::string fault;
  const auto work = [&] {
    try {
      return loaded->model->evaluate(sets);
    } catch (const NoLikelihood& error) {
      fault = error.what();
      return error.results();
    }
  };
  const u64 items = call.get<bool>("batch") ? Call::kManyItems : 1;
  nb::list results;
  for (Result& result : call.run(work, items, &loaded->relay)) {
    results.append(fields_of(std::move(result)));
  }
  return nb::make_tuple(results, fault);
}

/// Each set's likelihood, or NaN, and its gradient. A sampler's few sets are not worth a thread.
nb::object likelihoods(Call& call) {
  constexpr u64 kItemsInValue = 1024;
  auto* loaded = call.get<LoadedModel*>("model");
  const std::vector<double> sets = sets_of(call);
  const bool rough = call.optional<bool>("rough").value_or(false);
  Likelihoods all = call.run([&] { return loaded->model->likelihoods(sets, rough); },
                             sets.size() * kItemsInValue, &loaded->relay);
  return nb::make_tuple(numpy_array(std::move(all.values)), numpy_array(std::move(all.gradients)));
}

nb::object density(Call& call) {
  auto* loaded = call.get<LoadedModel*>("model");
  const std::vector<double> set = sets_of(call);
  const auto rows = call.get<Numbers>("places");
  std::vector<Place> places(rows.size() / 3);
  for (u64 i = 0; i < 3 * places.size(); ++i) places[i / 3][i % 3] = rows.data()[i];
  return numpy_array(call.run([&] { return loaded->model->density(set, places); }, Call::kManyItems,
                              &loaded->relay));
}

nb::object membership(Call& call) {
  auto* loaded = call.get<LoadedModel*>("model");
  const std::vector<double> set = sets_of(call);
  return numpy_array(
      call.run([&] { return loaded->model->membership(set); }, Call::kManyItems, &loaded->relay));
}

/// Rows of x, y and z, which do not depend on the stars' probabilities.
nb::object places(Call& call) {
  const auto unit = call.get<WorkUnit>("unit");
  const std::vector<Star> stars = stars_of(call);
  const std::vector<double> shares(stars.size() * (unit.streams.size() + 1));
  std::vector<double> values;
  for (const SeparatedStar& star : separate(unit, stars, shares)) {
    values.insert(values.end(), {star.x, star.y, star.z});
  }
  return numpy_array(std::move(values));
}

FitOptions fit_options_of(Call& call) {
  return {call.get<u32>("starts"), call.get<u64>("seed"), {}, options_of(call)};
}

nb::object fields_of(Fit best) {
  nb::dict fields;
  fields["parameters"] = numpy_array(parameters_of(best.unit));
  fields["search_likelihood"] = best.result.search_likelihood;
  fields["errors"] = numpy_array(std::move(best.errors));
  fields["on_bound"] = best.on_bound;
  fields["agreeing_starts"] = best.agreeing_starts;
  fields["device"] = best.result.device;
  fields["covariance"] = numpy_array(std::move(best.covariance));
  fields["intervals"] = flattened(best.intervals);
  fields["flat"] = best.flat_directions;
  fields["aic"] = best.aic;
  fields["bic"] = best.bic;
  fields["unit"] = std::move(best.unit);
  return fields;
}

nb::object run_fit(Call& call) {
  const FitOptions options = fit_options_of(call);
  const WorkUnit unit = unit_of(call);
  const std::vector<Star> stars = stars_of(call);
  return fields_of(call.run([&] { return fit(unit, stars, options); }));
}

nb::object run_fit_streams(Call& call) {
  const FitOptions options = fit_options_of(call);
  const WorkUnit unit = unit_of(call);
  const std::vector<Star> stars = stars_of(call);
  const auto fewest = call.get<u32>("fewest");
  const auto most = call.get<u32>("most");
  nb::list fits;
  for (Fit& each : call.run([&] { return fit_streams(unit, stars, fewest, most, options).fits; })) {
    fits.append(fields_of(std::move(each)));
  }
  return fits;
}

nb::object run_simulation(Call& call) {
  const SimulateOptions options{call.get<u64>("seed"), options_of(call)};
  const WorkUnit unit = unit_of(call);
  const auto count = call.get<u64>("count");
  return rows_of(call.run([&] { return simulate(unit, count, options).stars; }));
}

// A unit is pickled as the bytes of its parts, since no form of file holds every unit whole.
using Pickle = std::tuple<std::string, int, u32, u32, nb::bytes, nb::bytes, nb::bytes, nb::bytes>;

template <class Part>
nb::bytes to_bytes(const std::vector<Part>& parts) {
  return nb::bytes(parts.data(), parts.size() * sizeof(Part));
}

template <class Part>
std::vector<Part> from_bytes(const nb::bytes& bytes) {
  std::vector<Part> parts(bytes.size() / sizeof(Part));
  if (!parts.empty()) std::memcpy(parts.data(), bytes.data(), parts.size() * sizeof(Part));
  return parts;
}

Pickle pickle(const WorkUnit& unit) {
  const auto& [release, wedge, convolve, background, streams, areas, ranges] = unit;
  return {std::string(version()),
          static_cast<int>(release),
          wedge,
          convolve,
          to_bytes<Background>({background}),
          to_bytes(streams),
          to_bytes(areas),
          to_bytes(ranges)};
}

void unpickle(WorkUnit* unit, const Pickle& state) {
  const auto& [writer, release, wedge, convolve, background, streams, areas, ranges] = state;
  if (writer != version()) {
    throw input_error("the model was pickled by surewarp {}; make it anew from its files", writer);
  }
  new (unit) WorkUnit{static_cast<Version>(release),
                      wedge,
                      convolve,
                      from_bytes<Background>(background).at(0),
                      from_bytes<Stream>(streams),
                      from_bytes<Area>(areas),
                      from_bytes<SearchRange>(ranges)};
}

}  // namespace

void bind_separation(nb::module_& module) {
  nb::class_<WorkUnit>(module, "WorkUnit")
      .def("__getstate__", pickle)
      .def("__setstate__", unpickle);
  nb::class_<LoadedModel>(module, "LoadedModel").def(nb::init());
  define(module, "read_unit", read_unit);
  define(module, "format_unit",
         [](Call& call) { return nb::cast(format_work_unit(unit_of(call))); });
  define(module, "read_stars", read_star_file);
  define(module, "star_columns", find_columns);
  define(module, "load", load);
  define(module, "evaluate", evaluate);
  define(module, "likelihoods", likelihoods);
  define(module, "density", density);
  define(module, "describe_unit", describe_unit);
  define(module, "areas", areas);
  define(module, "footprint", footprint);
  define(module, "fit_streams", run_fit_streams);
  define(module, "membership", membership);
  define(module, "places", places);
  define(module, "fit", run_fit);
  define(module, "simulate", run_simulation);
}

}  // namespace surewarp::python
