#include "separation/fit/search_space.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <utility>

#include "core/errors.hpp"
#include "separation/model/parameters.hpp"
#include "separation/model/sky.hpp"

namespace surewarp::separation {
namespace {

constexpr double kPi = std::numbers::pi;

/// Each parameter with its usual range.
std::vector<Coordinate> usual_coordinates(const WorkUnit& unit) {
  const Coordinate f{.range{0.95, 1}, .likely{0.99, 1}, .unit = 0.005, .span = 0.05};
  const Coordinate q{.range{0.3, 1}, .likely{0.4, 0.9}, .unit = 0, .span = 0.7};
  const Coordinate r0{.range{1, 30}, .likely{5, 25}, .unit = 10, .span = 29};
  const Coordinate angle{
      .range{-2 * kPi, 2 * kPi}, .likely{-kPi, kPi}, .unit = 0.7, .span = kPi, .is_angle = true};
  const SearchRange along{unit.areas[0].mu.min, unit.areas[0].mu.max};
  std::vector all = unit.version == Version::v1_46 ? std::vector{f, q} : std::vector{q, r0};
  for (u64 k = 0; k < unit.streams.size(); ++k) {
    all.insert(all.end(),
               {{.range{-20, 20}, .likely{-3, -1}, .unit = 1, .span = 10},
                {.range = along, .likely = along, .unit = 15, .span = along.max - along.min},
                {.range{2.3, 57.5}, .likely{5, 45}, .unit = 10, .span = 55},
                angle,
                angle,
                {.range{0.1, 25}, .likely{1.5, 10}, .unit = 0, .span = 25}});
  }
  return all;
}

}  // namespace

double Coordinate::from_value(double value) const {
  value = std::clamp(value, range.min, range.max);
  return unit > 0 ? value / unit : std::log(value);
}

double Coordinate::to_value(double coordinate) const {
  // A search that ends on a bound may stop a rounding error short of it.
  constexpr double kNear = 1e-9;
  if (coordinate <= from_value(range.min) + kNear) return range.min;
  if (coordinate >= from_value(range.max) - kNear) return range.max;
  return unit > 0 ? coordinate * unit : std::exp(coordinate);
}

double Coordinate::random_value(CounterRng& rng) const {
  const bool overlap = likely.min < range.max && range.min < likely.max;
  const SearchRange& from = overlap ? likely : range;
  return to_value(std::lerp(from_value(from.min), from_value(from.max), rng.uniform()));
}

std::vector<SearchRange> ranges_of(const WorkUnit& unit) {
  check_layout(unit, "the work unit");
  if (!unit.ranges.empty()) return unit.ranges;
  std::vector<SearchRange> ranges;
  for (const Coordinate& usual : usual_coordinates(unit)) ranges.push_back(usual.range);
  return ranges;
}

WorkUnit with_stream_count(WorkUnit unit, u64 count, u64 seed) {
  const u64 given = set_size(unit);
  unit.streams.resize(count);
  std::vector<Coordinate> usual = usual_coordinates(unit);
  std::vector<double> set = parameters_of(unit);
  for (u64 i = given; i < set.size(); ++i) {
    SearchRange& range = usual[i].range;
    const u64 first = kBackgroundParameters + ((i - kBackgroundParameters) % kStreamParameters);
    if (!unit.ranges.empty()) {
      bool is_shared = first < given;
      for (u64 other = first; other < given; other += kStreamParameters) {
        const auto& [min, max, optimize] = unit.ranges[other];
        is_shared = is_shared && optimize && min < max && min == unit.ranges[first].min &&
                    max == unit.ranges[first].max;
      }
      if (is_shared) range = unit.ranges[first];
      unit.ranges.push_back(range);
    }
    CounterRng rng(~seed, i);
    set[i] = usual[i].random_value(rng);
  }
  if (!unit.ranges.empty()) unit.ranges.resize(set.size());
  return with_parameters(std::move(unit), set);
}

std::optional<std::vector<double>> mirror_image(std::vector<double> set, u64 stream, u32 wedge,
                                                std::span<const Coordinate> coordinates) {
  const u64 first = kBackgroundParameters + (kStreamParameters * stream) + 3;
  const auto angles = std::ranges::find(coordinates, first, &Coordinate::index);
  if (coordinates.end() - angles < 2 || angles[1].index != first + 1) return std::nullopt;
  const std::array own{set[first], set[first + 1]};
  const Vector axis = direction_at(own[1] / kDegree, 90 - (own[0] / kDegree));
  const Vector pole = Stripe(wedge).pole();
  const Vector image = axis + (-2 * inner(axis, pole)) * pole;
  const double theta = std::atan2(std::hypot(image.x, image.y), image.z);
  const double phi = std::atan2(image.y, image.x);
  std::optional<double> least;
  // An axis has two ends, so theta repeats after half a turn.
  for (std::array other : {std::array{theta, phi}, std::array{-theta, phi + kPi}}) {
    bool is_within = true;
    for (int i = 0; i < 2; ++i) {
      const double period = (i + 1) * kPi;
      const SearchRange& range = angles[i].range;
      other[i] += period * std::round((own[i] - other[i]) / period);
      other[i] += other[i] < range.min ? period : other[i] > range.max ? -period : 0;
      is_within = is_within && range.min <= other[i] && other[i] <= range.max;
    }
    const double distance = std::hypot(other[0] - own[0], other[1] - own[1]);
    if (!is_within || (least && distance >= *least)) continue;
    least = distance;
    std::ranges::copy(other, &set[first]);
  }
  return least ? std::optional(std::move(set)) : std::nullopt;
}

std::vector<Coordinate> coordinates_of(const WorkUnit& unit) {
  const std::vector<SearchRange> ranges = ranges_of(unit);
  if (ranges.size() != set_size(unit)) {
    throw input_error("there are {} ranges for {} parameters", ranges.size(), set_size(unit));
  }
  std::vector<double> lowest = parameters_of(unit);
  std::vector<double> highest = lowest;
  std::vector<Coordinate> coordinates;
  for (u64 i = 0; Coordinate coordinate : usual_coordinates(unit)) {
    const SearchRange range = coordinate.range = ranges[i];
    coordinate.index = i++;
    if (!range.optimize) continue;
    if (!(range.min <= range.max) || (coordinate.unit == 0 && range.min <= 0)) {
      throw input_error(
          "parameter {} ranges from {} to {}; a range must rise, and for q and sigma "
          "lie above 0",
          i, range.min, range.max);
    }
    lowest[coordinate.index] = range.min;
    highest[coordinate.index] = range.max;
    coordinates.push_back(coordinate);
  }
  check_parameters(with_parameters(unit, lowest), "the lower bounds");
  check_parameters(with_parameters(unit, highest), "the upper bounds");
  if (coordinates.empty()) throw input_error("no parameter has its optimize switch on");
  return coordinates;
}

}  // namespace surewarp::separation
