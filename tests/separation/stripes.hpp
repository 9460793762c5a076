#pragma once

#include <random>
#include <vector>

#include "separation/model/sky.hpp"
#include "surewarp/separation.hpp"

namespace surewarp::separation {

/// Stripe 19 with two streams, on a grid of this many steps.
inline WorkUnit stripe_19(u32 magnitude_steps, u32 mu_steps, u32 nu_steps) {
  return {.wedge = 19,
          .convolve = 30,
          .background = {.epsilon = 0.99, .q = 0.6},
          .streams = {{-1.9, 151.5, 23.6, -2.4, -0.1, 1.5}, {-0.3, 195, 12, 2.4, -0.3, 6.8}},
          .areas = {{{16, 22.5, magnitude_steps}, {135, 230, mu_steps}, {-1.25, 1.25, nu_steps}}}};
}

inline std::vector<Star> strewn_stars(const WorkUnit& unit, u64 count) {
  std::mt19937_64 random(count);
  const auto within = [&](const Axis& axis) {
    return std::uniform_real_distribution(axis.min, axis.max)(random);
  };
  const Area& area = unit.areas.front();
  std::vector<Star> stars(count);
  for (Star& star : stars) {
    const double mu = within(area.mu);
    const Vector v = Stripe(unit.wedge).sight_line(mu, within(area.nu));
    star = {std::atan2(v.y, v.x) / kDegree, std::asin(v.z) / kDegree,
            distance_at(within(area.magnitude))};
  }
  return stars;
}

}  // namespace surewarp::separation
