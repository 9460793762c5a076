#pragma once

// A local maximum of the likelihood within bounds, by Newton's steps in a trust region. The
// curvature is the covariance of the stars' own gradients (Berndt, Hall, Hall and Hausman,
// "Estimation and inference in nonlinear structural models", 1974). That is the true one only where
// the model fits, so we correct it by a BFGS update from the last step.

#include <functional>

#include "separation/engines/evaluator.hpp"
#include "separation/fit/search_space.hpp"

namespace surewarp::separation {

struct LocalOptimum {
  double likelihood = kNoLikelihood;
  std::vector<double> set;
};

/// It gives up once it is far below the likelihood `rival` and gains little. `report` is called
/// before each evaluation, and may throw.
[[nodiscard]] LocalOptimum find_local_optimum(Evaluator& evaluator,
                                              std::span<const Coordinate> coordinates,
                                              const std::vector<double>& start, Precision precision,
                                              double rival, const std::function<void()>& report);

}  // namespace surewarp::separation
