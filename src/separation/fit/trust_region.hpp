#pragma once

// Steps that raise a quadratic model, gradient * s - s * curvature * s / 2, within a box. They are
// kept short by Levenberg and Marquardt's damping.

#include <span>
#include <vector>

#include "separation/engines/evaluator.hpp"

namespace surewarp::separation {

[[nodiscard]] double inner(std::span<const double> a, std::span<const double> b);
[[nodiscard]] std::vector<double> product_of(const Matrix& matrix, std::span<const double> vector);

/// How far each coordinate may move: `down` <= 0 <= `up`.
struct Room {
  double down = 0;
  double up = 0;
};

struct Step {
  std::vector<double> move;
  double length = 0;
  double gain = 0;  ///< that the model predicts
  double damping = 0;
};

/// The step with about the least damping, from `damping` > 0 up, that is no longer than `radius`.
/// It is empty if there is none, as when the model is not finite.
[[nodiscard]] Step step_within(const Job& job, const Matrix& curvature,
                               std::span<const double> gradient, std::span<const Room> room,
                               double radius, double damping);

}  // namespace surewarp::separation
