#pragma once

#include <span>
#include <vector>

#include "core/integers.hpp"

namespace surewarp::separation {

/// One term of a weighted sum over an axis.
struct Atom {
  double position = 0;
  double weight = 0;
};

/// The Gauss rule of a discrete measure: at most `order` atoms, sorted, that give the same sum as
/// `atoms` for every polynomial of degree below 2 * order. `atoms` must be sorted, with positive
/// weights.
[[nodiscard]] std::vector<Atom> gauss_rule(std::span<const Atom> atoms, u32 order);

/// Cuts the range of `atoms` into equal panels and joins their Gauss rules.
[[nodiscard]] std::vector<Atom> composite_rule(std::span<const Atom> atoms, u32 panels, u32 order,
                                               unsigned threads);

}  // namespace surewarp::separation
