#include "separation/model/parameters.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/words.hpp"
#include "separation/model/convolution.hpp"
#include "separation/model/sky.hpp"

namespace surewarp::separation {
namespace {

// Within these, no product in a density overflows.
constexpr double kLargest = 1e50;
constexpr double kSmallest = 1e-50;

/// The original gives a stream this narrow no integral.
constexpr double kNarrowestStream = 1e-4;

// With these, a grid's rays and all its nodes can be counted in 32 bits.
constexpr u32 kMaxMagnitudeSteps = 20'000;
constexpr u32 kMaxAngleSteps = 50'000;

void check_number(double value, std::string_view what, std::string_view name) {
  if (!(fabs(value) <= kLargest)) {
    throw input_error("{}: {} is {}; it must be a number between {} and {}", name, what, value,
                      -kLargest, kLargest);
  }
}

void check_divisor(double value, std::string_view what, std::string_view name) {
  if (fabs(value) < kSmallest) {
    throw input_error("{}: {} is {}, but the model divides by it", name, what, value);
  }
}

void check_axis(const Axis& axis, const Axis& limits, std::string_view what,
                std::string_view name) {
  const bool fits = limits.min <= axis.min && axis.min < axis.max && axis.max <= limits.max;
  if (!fits) {
    throw input_error("{}: {} runs from {} to {}; it must rise, and stay between {} and {}", name,
                      what, axis.min, axis.max, limits.min, limits.max);
  }
  if (axis.steps == 0 || axis.steps > limits.steps) {
    throw input_error("{}: {} has {} steps; it must have 1 to {}", name, what, axis.steps,
                      limits.steps);
  }
}

Component background_component(const WorkUnit& unit, const Options& options) {
  const Background& background = unit.background;
  const bool current = unit.version == Version::v1_46;
  Component component{};
  component.kind =
      background.inner_power == 1 && background.outer_power == 1 ? kHernquist : kPowerLaw;
  if (options.broken_power_law) component.kind = kBrokenPowerLaw;
  component.halo_share = current && !options.broken_power_law ? background.epsilon : 1;
  component.q = background.q;
  component.r0 = current ? kFixedR0 : background.r0;
  component.inner_power = background.inner_power;
  component.outer_power = background.outer_power;
  component.weight = current ? 1 : std::exp(background.epsilon);
  return component;
}

Component stream_component(const Stream& stream, const Stripe& stripe) {
  const double scale = 1 / (std::numbers::sqrt2 * fabs(stream.sigma));
  const Vector outward{std::cos(stream.phi), std::sin(stream.phi), 0};
  const Vector up{0, 0, 1};
  const Vector anchor = stream.r * stripe.sight_line(stream.mu, 0);
  Component component{};
  component.kind = kStream;
  component.has_no_integral = fabs(stream.sigma) <= kNarrowestStream ? 1 : 0;
  // The two across it are the directions in which the axis turns with theta and with phi.
  component.along = scale * (std::sin(stream.theta) * outward + std::cos(stream.theta) * up);
  component.across1 = scale * (std::cos(stream.theta) * outward + -std::sin(stream.theta) * up);
  component.across2 = scale * Vector{-outward.y, outward.x, 0};
  component.anchor = {inner(anchor, component.across1), inner(anchor, component.across2),
                      inner(anchor, component.along)};
  component.weight = std::exp(stream.epsilon);
  return component;
}

}  // namespace

Version parse_version(std::string_view name) {
  using enum Version;
  return parse_choice<Version>(
      name, {{"1.46", v1_46}, {"1.36", v1_36}, {"1.30", v1_30}, {"2011", v2011}});
}

std::vector<double> parameters_of(const WorkUnit& unit) {
  const Background& background = unit.background;
  std::vector<double> set = unit.version == Version::v1_46
                                ? std::vector{background.epsilon, background.q}
                                : std::vector{background.q, background.r0};
  for (const Stream& s : unit.streams) {
    set.insert(set.end(), {s.epsilon, s.mu, s.r, s.theta, s.phi, s.sigma});
  }
  return set;
}

std::vector<std::string> parameter_names(const WorkUnit& unit) {
  std::vector<std::string> names{"f", "q"};
  if (unit.version != Version::v1_46) names = {"q", "r0"};
  for (u64 k = 1; k <= unit.streams.size(); ++k) {
    for (const char* name : {"epsilon", "mu", "r", "theta", "phi", "sigma"}) {
      names.push_back(fmt::format("stream {} {}", k, name));
    }
  }
  return names;
}

WorkUnit with_parameters(WorkUnit unit, std::span<const double> set) {
  if (set.size() != set_size(unit)) {
    throw input_error("{} values are not one parameter set: with {} streams a set has {}",
                      set.size(), unit.streams.size(), set_size(unit));
  }
  const bool current = unit.version == Version::v1_46;
  (current ? unit.background.epsilon : unit.background.q) = set[0];
  (current ? unit.background.q : unit.background.r0) = set[1];
  for (u64 k = 0; k < unit.streams.size(); ++k) {
    const auto p = set.subspan(kBackgroundParameters + kStreamParameters * k);
    unit.streams[k] = {p[0], p[1], p[2], p[3], p[4], p[5]};
  }
  return unit;
}

void check_star_count(u64 count) {
  if (count == 0 || count > kMaxStars) {
    throw input_error("there are {} stars; there must be 1 to {}", count, kMaxStars);
  }
}

void check_layout(const WorkUnit& unit, std::string_view name) {
  if (unit.convolve == 0 || unit.convolve % 2 != 0 || unit.convolve > kMaxConvolve) {
    throw input_error("{}: convolve is {}; it must be even, from 2 to {}", name, unit.convolve,
                      u32{kMaxConvolve});
  }
  if (unit.streams.size() > kMaxStreams) {
    throw input_error("{}: {} streams; the limit is {}", name, unit.streams.size(), kMaxStreams);
  }
  if (unit.areas.empty() || unit.areas.size() > kMaxAreas) {
    throw input_error("{}: {} areas; there must be 1 to {}", name, unit.areas.size(), kMaxAreas);
  }
  for (u64 i = 0; i < unit.areas.size(); ++i) {
    const std::string whose = i == 0 ? "the stripe's" : fmt::format("cut {}'s", i);
    check_axis(unit.areas[i].magnitude, {0, 40, kMaxMagnitudeSteps}, whose + " r (a magnitude)",
               name);
    check_axis(unit.areas[i].mu, {-720, 720, kMaxAngleSteps}, whose + " mu", name);
    check_axis(unit.areas[i].nu, {-90, 90, kMaxAngleSteps}, whose + " nu", name);
  }
  const Background& b = unit.background;
  for (const double value : {b.epsilon, b.inner_power, b.outer_power, b.a, b.b, b.c}) {
    check_number(value, "a value of the background", name);
  }
}

void check_parameters(const WorkUnit& unit, std::string_view name) {
  const std::vector<double> set = parameters_of(unit);
  for (u64 i = 0; i < set.size(); ++i) {
    if (!(fabs(set[i]) <= kLargest)) check_number(set[i], fmt::format("value {}", i + 1), name);
  }
  const Background& background = unit.background;
  check_divisor(background.q, "q", name);
  if (unit.version == Version::v1_46 && (background.epsilon < 0 || background.epsilon > 1)) {
    throw input_error("{}: the background's weight f is {}; it must lie between 0 and 1", name,
                      background.epsilon);
  }
  if (unit.version != Version::v1_46 && background.r0 < 0) {
    throw input_error("{}: r0 is {}; it cannot be negative", name, background.r0);
  }
  for (u64 k = 0; k < unit.streams.size(); ++k) {
    check_divisor(unit.streams[k].sigma, fmt::format("sigma of stream {}", k + 1), name);
  }
}

std::string fault_of(const Star& star, const Options& options) {
  constexpr double kFarthest = 1e6;
  if (!std::isfinite(star.l)) return fmt::format("l is {}", star.l);
  if (!(fabs(star.b) <= 90)) return fmt::format("b is {}; it must lie between -90 and 90", star.b);
  if (!(star.r > 0) || star.r > kFarthest) {
    return fmt::format("r is {}; it must be above 0 and at most {} kpc", star.r, kFarthest);
  }
  if (options.modified_fit && completeness(star.r) <= 0) {
    return fmt::format("r is {}, but the modified fit holds only below 86.4 kpc", star.r);
  }
  return {};
}

void check_stars(std::span<const Star> stars, const Options& options) {
  for (u64 i = 0; i < stars.size(); ++i) {
    const std::string fault = fault_of(stars[i], options);
    if (!fault.empty()) throw input_error("star {}: {}", i + 1, fault);
  }
}

std::vector<Component> components_of(const WorkUnit& unit, const Options& options) {
  const Stripe stripe(unit.wedge);
  std::vector components{background_component(unit, options)};
  for (const Stream& stream : unit.streams) components.push_back(stream_component(stream, stripe));
  double all_weights = 0;
  for (const Component& component : components) all_weights += component.weight;
  for (Component& component : components) {
    component.all_weights = all_weights;
    component.cut = LOWEST_EXPONENT;
    component.spare_nodes = kMaxConvolve;
  }
  return components;
}

void allow_short_rules(Component& component, Precision precision) {
  const auto within = [](double x, double least, double most) { return least <= x && x <= most; };
  if (component.kind == kStream) {
    constexpr double kMostWeight = 32;  // of all a star's nodes
    const double negligible = LEAST_BACKGROUND * (precision == Precision::rough ? 1e-6 : 1e-13);
    const double cut = std::log(negligible / (kMostWeight * fabs(share_of(&component, 1))));
    if (cut > LOWEST_EXPONENT) component.cut = cut;
    component.spare_nodes = 0;
    return;
  }
  // Beyond these the disk or the halo may fall too steeply.
  if (component.kind == kBrokenPowerLaw || component.halo_share < 0.5 ||
      !within(fabs(component.q), 0.2, 5) || component.r0 > 50 ||
      !within(component.inner_power, 0, 3) || !within(outer_exponent(&component), 0, 6)) {
    return;
  }
  component.spare_nodes = component.kind == kHernquist ? 0 : 2 * kNodeRun;
}

std::string fault_of(std::span<const Component> components) {
  for (u64 k = 0; k < components.size(); ++k) {
    const Component& component = components[k];
    if (const double share = share_of(&component, 1); share >= 0 && std::isfinite(share)) continue;
    const bool misses = k > 0 && component.integral == 0;
    return fmt::format("{} has weight {:.3g} and integral {:.3g}{}",
                       k == 0 ? "the background" : fmt::format("stream {}", k), component.weight,
                       component.integral,
                       misses ? ", being too narrow or too far from the stripe" : "");
  }
  return {};
}

std::vector<double> derivatives_of(const WorkUnit& unit, std::span<const Component> components,
                                   std::span<const Sums> sums) {
  const Stripe stripe(unit.wedge);
  const u64 first = unit.version == Version::v1_46 ? kByHaloShare : kByQ;
  std::vector derivatives{sums[0].slot[first], sums[0].slot[first + 1]};
  for (u64 k = 1; k < components.size(); ++k) {
    const Stream& stream = unit.streams[k - 1];
    const auto& slot = sums[k].slot;
    const Vector by_anchor =
        2 * (slot[kTimesY1] * components[k].across1 + slot[kTimesY2] * components[k].across2);
    derivatives.insert(
        derivatives.end(),
        {0, stream.r * kDegree * inner(by_anchor, stripe.equator(stream.mu + 90)),
         inner(by_anchor, stripe.equator(stream.mu)), 2 * slot[kTimesY1Y3],
         2 * slot[kTimesY2Y3] * std::sin(stream.theta), 2 * slot[kTimesExponent] / stream.sigma});
  }
  return derivatives;
}

}  // namespace surewarp::separation
