#pragma once

#include <functional>
#include <span>
#include <vector>

#include "separation/engines/engine.hpp"
#include "separation/quadrature/grid.hpp"

namespace surewarp::separation {

/// How far one pass over the grid has come. Every device cuts a pass into the same blocks.
struct Pass {
  u32 shape = 0;  ///< a checksum of how it is cut
  u64 blocks_done = 0;
  std::vector<Sums> sums;  ///< of each task, so far
};

/// The passes that integrating one set has made. Given them again, it goes on where they end.
struct Trail {
  std::vector<Pass> passes;
  /// Called within a long pass, when `passes` is up to date and the device is idle.
  std::function<void(u64 blocks_done, u64 block_count)> on_advance;
};

/// Whether no compressed rule can hold for this component over the area.
[[nodiscard]] bool needs_full_sum(const Component& component, const Extent& extent);

/// Each component's sum over the stripe's grid, less its sums over the cuts.
///
/// Unless `full_sum`, a sum is taken by a compressed rule fine enough for the component's width,
/// and again by a finer one. While the two disagree, both are refined, up to the full sum.
[[nodiscard]] std::vector<Sums> integrate(Engine& engine, Grid& grid,
                                          std::span<const Component> components, bool full_sum,
                                          Trail& trail);

}  // namespace surewarp::separation
