#pragma once

// The integrals that normalise the model. The original defines each as a midpoint sum over a grid
// of 2e10 terms, and hosts must agree on that sum, grid error included. We take the same sum by
// adaptive product Gauss quadrature: each axis's terms are a discrete measure with Gauss rules of
// its own (gauss_rule.cpp). A rule fine enough for the component's width is compared with the next
// finer one, and while they disagree both are refined, up to the full sum.

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "separation/engines/engine.hpp"
#include "separation/quadrature/compensated_sum.hpp"
#include "separation/quadrature/grid.hpp"

namespace surewarp::separation {

/// How far one pass over the grid has come. Every device cuts a pass into the same blocks.
struct GridPass {
  u32 shape = 0;  ///< a checksum of how it is cut
  u64 blocks_done = 0;
  /// Of each task, so far. The corrections are kept so that resuming changes no bit.
  std::vector<std::array<CompensatedSum, kSlots>> totals;
};

/// The passes that integrating some components has made. Given them again, it goes on where they
/// end.
struct IntegrationState {
  std::vector<GridPass> passes;
  /// Called within a long pass, when `passes` is up to date and the device is idle.
  std::function<void(u64 blocks_done, u64 block_count)> on_advance;
  Precision precision = Precision::exact;
};

/// A rough integral below this is lost in the underflow of single precision.
inline constexpr double kLeastRoughIntegral = 1e-20;

/// Whether no compressed rule can hold for this component over the area.
[[nodiscard]] bool needs_full_sum(const Component& component, const Extent& extent);

/// Each component's sum over the stripe's grid, less its sums over the cuts.
[[nodiscard]] std::vector<Sums> integrate(Engine& engine, Grid& grid,
                                          std::span<const Component> components, bool full_sum,
                                          IntegrationState& state);

}  // namespace surewarp::separation
