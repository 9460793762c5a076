#pragma once

// The CPU's sums along rays, with the widest vectors that it has.

#include <span>

#include "separation/model/convolution.hpp"

namespace surewarp::separation {

[[nodiscard]] Sums sum_block(const Task& task, const Block& block, const double* nodes);

/// Sets `sums[k]` to the convolved density of component k at the star. Returns the sum of the
/// components' shares.
[[nodiscard]] double convolve_star(const PreparedStar& star, const ConvolutionTable& table,
                                   std::span<const Component> components, std::span<Sums> sums);

/// Sets `totals[k]` to the sums of component k over the stars.
void sum_some_stars(std::span<const PreparedStar> stars, const ConvolutionTable& table,
                    std::span<const Component> components, StarSums* totals);

/// The same in single precision, with no component's own likelihood. The whole model's is NaN if
/// that precision cannot hold it. `products` are as in `Engine::sum_stars`.
void sum_rough_stars(std::span<const PreparedStar> stars, const ConvolutionTable& table,
                     std::span<const Component> components, StarSums* totals,
                     std::span<double> products);

}  // namespace surewarp::separation
