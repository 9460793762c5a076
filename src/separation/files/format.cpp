// Writes parameter files. Numbers have the fewest digits that read back exactly.

#include <fmt/format.h>

#include <algorithm>

#include "separation/model/parameters.hpp"

namespace surewarp::separation {
namespace {

bool fits_legacy_form(const WorkUnit& unit) {
  const auto is_even = [](const Area& area) {
    return (area.magnitude.steps | area.mu.steps | area.nu.steps) % 2 == 0;
  };
  const Background& b = unit.background;
  return unit.ranges.size() == set_size(unit) && b.a == 0 && b.b == 0 && b.c == 0 &&
         std::ranges::all_of(unit.areas, is_even);
}

/// The step of the project's own search, which the original reads and does not use.
constexpr double kStep = 1e-4;

std::string weight_lines(std::string_view key, double value, std::string_view switch_key,
                         const SearchRange& range) {
  return fmt::format("{0}: {1}\n{0}_step: {2}\n{0}_min: {3}\n{0}_max: {4}\n{5}: {6:d}\n", key,
                     value, kStep, range.min, range.max, switch_key, range.optimize);
}

std::string array_lines(std::string_view owner, std::span<const double> values,
                        std::span<const SearchRange> ranges) {
  std::string text;
  const auto add = [&](const std::string& key, auto value_at) {
    text += fmt::format("{}[{}]", key, values.size());
    for (u64 i = 0; i < values.size(); ++i) text += fmt::format("{} {}", ":,"[i > 0], value_at(i));
    text += '\n';
  };
  add(fmt::format("{}_parameters", owner), [&](u64 i) { return values[i]; });
  add(fmt::format("{}_step", owner), [](u64) { return kStep; });
  add(fmt::format("{}_min", owner), [&](u64 i) { return ranges[i].min; });
  add(fmt::format("{}_max", owner), [&](u64 i) { return ranges[i].max; });
  add("optimize_parameter", [&](u64 i) { return ranges[i].optimize ? 1 : 0; });
  return text;
}

std::string area_lines(const Area& area, std::string_view key_end) {
  const auto line = [&](std::string_view name, const Axis& axis) {
    return fmt::format("{}{}: {}, {}, {}\n", name, key_end, axis.min, axis.max, axis.steps);
  };
  return line("r", area.magnitude) + line("mu", area.mu) + line("nu", area.nu);
}

std::string legacy_form(const WorkUnit& unit) {
  const Background& b = unit.background;
  const std::span ranges(unit.ranges);
  const auto fixed = [](double value) { return SearchRange{value, value, false}; };
  const bool current = unit.version == Version::v1_46;
  std::string text = "number_parameters: 4\n";
  text += current ? weight_lines("background_weight", b.epsilon, "optimize_background_weight",
                                 ranges[0])
                  : fmt::format("background_weight: {}\n", b.epsilon);
  text += array_lines("background", std::array{b.inner_power, b.q, b.r0, b.outer_power},
                      std::array{fixed(b.inner_power), ranges[current ? 1 : 0],
                                 current ? fixed(b.r0) : ranges[1], fixed(b.outer_power)});
  text += fmt::format("number_streams: {}, 5\n", unit.streams.size());
  const std::vector<double> set = parameters_of(unit);
  for (u64 i = kBackgroundParameters; i < set.size(); i += kStreamParameters) {
    text += weight_lines("stream_weight", set[i], "optimize_weight", ranges[i]);
    text += array_lines("stream", std::span(set).subspan(i + 1, 5), ranges.subspan(i + 1, 5));
  }
  text +=
      fmt::format("convolve: {}\nsgr_coordinates: 0\nwedge: {}\n{}number_cuts: {}\n", unit.convolve,
                  unit.wedge, area_lines(unit.areas[0], "[min,max,steps]"), unit.areas.size() - 1);
  for (const Area& cut : std::span(unit.areas).subspan(1)) {
    text += area_lines(cut, "_cut[min,max,steps][3]");
  }
  return text;
}

std::string lua_form(const WorkUnit& unit) {
  const Background& b = unit.background;
  const bool current = unit.version == Version::v1_46;
  std::string text = fmt::format("wedge = {}\nconvolve = {}\nbackground = {{ q = {}, ", unit.wedge,
                                 unit.convolve, b.q);
  if (current || b.epsilon != 0) text += fmt::format("epsilon = {}, ", b.epsilon);
  if (!current) text += fmt::format("r0 = {}, ", b.r0);
  text += fmt::format("innerPower = {}, outerPower = {}, a = {}, b = {}, c = {} }}\nstreams = {{\n",
                      b.inner_power, b.outer_power, b.a, b.b, b.c);
  for (const Stream& s : unit.streams) {
    text +=
        fmt::format("  {{ epsilon = {}, mu = {}, r = {}, theta = {}, phi = {}, sigma = {} }},\n",
                    s.epsilon, s.mu, s.r, s.theta, s.phi, s.sigma);
  }
  text += "}\narea = {\n";
  const auto fields = [](std::string_view name, const Axis& axis) {
    return fmt::format("{0}_min = {1}, {0}_max = {2}, {0}_steps = {3}", name, axis.min, axis.max,
                       axis.steps);
  };
  for (const Area& area : unit.areas) {
    text += fmt::format("  {{ {}, {}, {} }},\n", fields("r", area.magnitude), fields("mu", area.mu),
                        fields("nu", area.nu));
  }
  return text + "}\n";
}

}  // namespace

std::string format_work_unit(const WorkUnit& unit) {
  check_layout(unit, "the work unit");
  return fits_legacy_form(unit) ? legacy_form(unit) : lua_form(unit);
}

}  // namespace surewarp::separation
