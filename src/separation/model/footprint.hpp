#pragma once

// The footprint is what a survey saw: the stripe's area less its cuts. The model is normalised over
// it, so a likelihood means nothing for stars that lie elsewhere.

#include <array>
#include <span>
#include <string>

#include "core/job.hpp"
#include "separation/model/rays.hpp"
#include "surewarp/separation.hpp"

namespace surewarp::separation {

/// Magnitude, mu and nu.
using Place = std::array<double, 3>;

/// Whether the place is in the area, grown on every side by `margin`. Mu repeats every 360 degrees.
[[nodiscard]] bool contains(const Area& area, const Place& place, double margin = 0);

/// Why the unit's areas are not the footprint of these stars, with the remedy; empty if they are.
[[nodiscard]] std::string footprint_fault(const Job& job, const WorkUnit& unit,
                                          std::span<const PreparedStar> stars);

}  // namespace surewarp::separation
