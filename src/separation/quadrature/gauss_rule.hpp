#pragma once

#include <span>
#include <vector>

#include "core/integers.hpp"

namespace surewarp::separation {

/// One term of a weighted sum over an axis.
struct QuadratureNode {
  double position = 0;
  double weight = 0;
};

/// The Gauss rule of a discrete measure: at most `order` nodes, sorted, that give the same sum as
/// `nodes` for every polynomial of degree below 2 * order. `nodes` must be sorted, with positive
/// weights.
[[nodiscard]] std::vector<QuadratureNode> gauss_rule(std::span<const QuadratureNode> nodes,
                                                     u32 order);

/// Cuts the range of `nodes` into equal panels and joins their Gauss rules.
[[nodiscard]] std::vector<QuadratureNode> composite_rule(std::span<const QuadratureNode> nodes,
                                                         u32 panels, u32 order, unsigned threads);

}  // namespace surewarp::separation
