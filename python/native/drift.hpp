#pragma once

#include "coordinates.hpp"

namespace surewarp::python {

/// The straight part of a leapfrog step, which bounces off the walls (Neal 2011, section 5.5.1).
/// `covariance` has the rows of the metric's inverse. A step that bounces too often gets a momentum
/// of NaN, and so counts as too long.
void drift(const Coordinates& coordinates, std::span<const double> covariance, double time,
           std::span<double> point, std::span<double> momentum);

}  // namespace surewarp::python
