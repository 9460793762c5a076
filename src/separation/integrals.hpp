#pragma once

#include <span>
#include <vector>

#include "core/job.hpp"
#include "separation/engine.hpp"
#include "separation/grid.hpp"

namespace surewarp::separation {

/// Whether no compressed rule can hold for this component over the area.
[[nodiscard]] bool needs_full_sum(const Component& component, const Extent& extent);

/// Each component's sum over the stripe's grid, less its sums over the cuts.
///
/// Unless `full_sum`, a sum is taken by a compressed rule fine enough for the component's width,
/// and again by a finer one. While the two disagree, both are refined, up to the full sum.
[[nodiscard]] std::vector<Sums> integrate(const Job& job, Engine& engine, Grid& grid,
                                          std::span<const Component> components, bool full_sum);

}  // namespace surewarp::separation
