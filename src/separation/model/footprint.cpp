#include "separation/model/footprint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "separation/model/parameters.hpp"
#include "separation/model/sky.hpp"

namespace surewarp::separation {
namespace {

/// In degrees and magnitudes: what a catalogue rounded to two decimals can move a star by.
constexpr double kCatalogueRounding = 0.01;

/// The angle that points as `mu` does, from `lowest` up.
double unwrapped(double mu, double lowest) { return mu - 360 * std::floor((mu - lowest) / 360); }

bool overlap(const Area& a, const Area& b) {
  const auto share = [](const Axis& x, const Axis& y) {
    return std::max(x.min, y.min) + kCatalogueRounding < std::min(x.max, y.max);
  };
  const auto starts_within = [](const Axis& x, const Axis& y) {
    return unwrapped(x.min, y.min) + kCatalogueRounding < y.max;
  };
  return share(a.magnitude, b.magnitude) && share(a.nu, b.nu) &&
         (starts_within(a.mu, b.mu) || starts_within(b.mu, a.mu));
}

/// Each cut is subtracted whole, as in the original, whether or not there is that much to take.
std::string fault_of_cuts(std::span<const Area> areas) {
  for (u64 i = 1; i < areas.size(); ++i) {
    const auto& [magnitude, mu, nu] = areas[i];
    if (!contains(areas[0], {magnitude.min, mu.min, nu.min}, kCatalogueRounding) ||
        !contains(areas[0], {magnitude.max, mu.max, nu.max}, kCatalogueRounding)) {
      return fmt::format("cut {} reaches beyond the stripe; end it at the stripe's limits", i);
    }
    for (u64 earlier = 1; earlier < i; ++earlier) {
      if (!overlap(areas[earlier], areas[i])) continue;
      return fmt::format("cuts {} and {} overlap, and that part is subtracted twice; trim one",
                         earlier, i);
    }
  }
  return {};
}

Place place_of(const Stripe& stripe, const Area& area, const Star& star) {
  const Vector direction = direction_at(star.l, star.b);
  return {magnitude_at(star.r),
          unwrapped(stripe.mu_of(direction), ((area.mu.min + area.mu.max) / 2) - 180),
          stripe.nu_of(direction)};
}

/// A test of whether a star lies outside the unit's footprint. The unit must outlive it.
auto outside_of(const WorkUnit& unit) {
  return [&unit, stripe = Stripe(unit.wedge)](const Star& star) {
    return !in_footprint(unit, place_of(stripe, unit.areas.front(), star));
  };
}

}  // namespace

bool contains(const Area& area, const Place& place, double margin) {
  const auto within = [&](const Axis& axis, double x) {
    return axis.min - margin <= x && x < axis.max + margin;
  };
  return within(area.magnitude, place[0]) && within(area.nu, place[2]) &&
         within(area.mu, unwrapped(place[1], area.mu.min - margin));
}

bool in_footprint(const WorkUnit& unit, const Place& place) {
  const auto holds_it = [&](const Area& cut) { return contains(cut, place, -kCatalogueRounding); };
  return !unit.areas.empty() && contains(unit.areas.front(), place, kCatalogueRounding) &&
         std::ranges::none_of(std::span(unit.areas).subspan(1), holds_it);
}

std::vector<Place> places_of(const WorkUnit& unit, std::span<const Star> stars) {
  check_layout(unit, "the work unit");
  check_stars(stars, {});
  const Stripe stripe(unit.wedge);
  std::vector<Place> places(stars.size());
  for (u64 i = 0; i < stars.size(); ++i) places[i] = place_of(stripe, unit.areas.front(), stars[i]);
  return places;
}

std::uint64_t cut_outside(const WorkUnit& unit, std::vector<Star>& stars) {
  check_layout(unit, "the work unit");
  check_stars(stars, {});
  if (!stars.empty() && std::ranges::all_of(stars, outside_of(unit))) {
    throw input_error("no star is left, because {}", footprint_fault(Job({}), unit, stars));
  }
  return std::erase_if(stars, outside_of(unit));
}

std::string footprint_fault(const Job& job, const WorkUnit& unit, std::span<const Star> stars) {
  const Area& area = unit.areas.front();
  const auto is_outside = outside_of(unit);
  std::atomic<i64> outside = 0;
  parallel_ranges(job.threads(), stars.size(), 8192, [&](u64 begin, u64 end) {
    outside += std::ranges::count_if(stars.subspan(begin, end - begin), is_outside);
  });
  if (outside == 0) return fault_of_cuts(unit.areas);

  const auto first = std::ranges::find_if(stars, is_outside);
  const Place place = place_of(Stripe(unit.wedge), area, *first);
  const std::string where =
      contains(area, place, kCatalogueRounding)
          ? "within a cut"
          : fmt::format("where the area has {} to {}, {} to {} and {} to {}", area.magnitude.min,
                        area.magnitude.max, area.mu.min, area.mu.max, area.nu.min, area.nu.max);
  return fmt::format(
      "{} of the {} stars {} outside the area of stripe {}: star {} is at magnitude {:.2f}, mu "
      "{:.2f} and nu {:.2f}, {}. Check that they are this stripe's stars, with Galactic l and b in "
      "degrees and r in kpc; if so, {}correct the area",
      outside.load(), stars.size(), outside == 1 ? "lies" : "lie", unit.wedge,
      first - stars.begin() + 1, place[0], place[1], place[2], where,
      std::cmp_equal(outside.load(), stars.size()) ? ""
                                                   : "pass --cut to leave out those outside, or ");
}

}  // namespace surewarp::separation
