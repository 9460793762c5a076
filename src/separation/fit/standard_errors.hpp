#pragma once

#include "separation/engines/evaluator.hpp"
#include "separation/fit/search_space.hpp"

namespace surewarp::separation {

/// One standard deviation of each parameter at a maximum, from the inverse of the observed Fisher
/// information, which is taken by central differences of the gradient along `inside`, the
/// coordinates that are not on a bound. NaN for the other parameters.
[[nodiscard]] std::vector<double> standard_errors(Evaluator& evaluator,
                                                  const std::vector<double>& set,
                                                  std::span<const Coordinate> inside);

}  // namespace surewarp::separation
