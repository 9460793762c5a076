#pragma once

// The CPU's sums along rays, with the widest vectors that it has.

#include <span>

#include "separation/model/rays.hpp"

namespace surewarp::separation {

[[nodiscard]] Sums sum_block(const Task& task, const Block& block, const double* nodes);

/// Sets `sums[k]` to the convolved density of component k at the star. `table` is the
/// convolution's. Returns the sum of the components' shares.
[[nodiscard]] double convolve_star(const PreparedStar& star, std::span<const double> table,
                                   std::span<const Component> components, std::span<Sums> sums);

}  // namespace surewarp::separation
