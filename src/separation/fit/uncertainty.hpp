#pragma once

// What the stars leave open of the parameters at a maximum, by Laplace's method: the log likelihood
// is taken to be quadratic, with the observed Fisher information as its curvature. We depart from
// it in two ways. A direction with next to no curvature is named, and given the width of its
// parameters' usual ranges. And the quadratic form is cut off at the bounds, one after another, as
// in assumed density filtering (Minka 2001), so a parameter on a bound may still move inward.
// Intervals follow Feldman and Cousins, "A unified approach to the classical statistical analysis
// of small signals" (1998).

#include <span>
#include <vector>

#include "separation/engines/evaluator.hpp"
#include "separation/fit/search_space.hpp"

namespace surewarp::separation {

/// Of the log likelihood of all stars, along some coordinates, by the parameters' values.
struct QuadraticForm {
  std::vector<double> slope;
  Matrix information;  ///< minus the Hessian
};

/// By differences of the gradient. The coordinates must have room to move.
[[nodiscard]] QuadraticForm quadratic_form(Evaluator& evaluator, const std::vector<double>& set,
                                           std::span<const Coordinate> coordinates);

/// Sets the errors, covariance, intervals and flat directions of a fit that has its `on_bound`.
void set_uncertainty(const Job& job, const QuadraticForm& form, const std::vector<double>& set,
                     std::span<const Coordinate> coordinates, Fit& fit);

/// Widens the intervals to hold those around another maximum at `set`, as far as the likelihood
/// ratio admits them. Its natural log likelihood is lower by `loss`.
void admit_other_maximum(const std::vector<double>& set, double loss, Fit& fit);

}  // namespace surewarp::separation
