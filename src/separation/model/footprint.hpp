#pragma once

// The footprint is what a survey saw: the stripe's area less its cuts. The model is normalised over
// it, so a likelihood means nothing for stars that lie elsewhere.

#include <span>
#include <string>

#include "core/job.hpp"
#include "surewarp/separation.hpp"

namespace surewarp::separation {

/// Whether the place is in the area, grown on every side by `margin`. Mu repeats every 360 degrees.
[[nodiscard]] bool contains(const Area& area, const Place& place, double margin = 0);

/// Why the unit's areas are not the footprint of these stars, with the remedy; empty if they are.
[[nodiscard]] std::string footprint_fault(const Job& job, const WorkUnit& unit,
                                          std::span<const Star> stars);

}  // namespace surewarp::separation
