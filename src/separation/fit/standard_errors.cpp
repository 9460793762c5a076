#include "separation/fit/standard_errors.hpp"

#include <limits>
#include <numbers>
#include <utility>

namespace surewarp::separation {
namespace {

using Matrix = std::vector<std::vector<double>>;

/// Gauss-Jordan elimination in place. Fails unless the matrix is positive definite.
bool invert(Matrix& matrix) {
  for (u64 k = 0; k < matrix.size(); ++k) {
    const double pivot = std::exchange(matrix[k][k], 1);
    if (!(pivot > 0)) return false;
    for (double& value : matrix[k]) value /= pivot;
    for (u64 row = 0; row < matrix.size(); ++row) {
      if (row == k) continue;
      const double factor = std::exchange(matrix[row][k], 0);
      for (u64 i = 0; i < matrix.size(); ++i) matrix[row][i] -= factor * matrix[k][i];
    }
  }
  return true;
}

}  // namespace

std::vector<double> standard_errors(Evaluator& evaluator, const std::vector<double>& set,
                                    std::span<const Coordinate> inside) {
  constexpr double kStep = 1e-4;
  const double scale = -std::numbers::ln10 * static_cast<double>(evaluator.stars().size());
  Matrix information;
  for (const Coordinate& along : inside) {
    evaluator.job().progress("estimating errors", information.size(), inside.size());
    std::vector<double> below = set;
    std::vector<double> above = set;
    below[along.index] = along.to_value(along.from_value(set[along.index]) - kStep);
    above[along.index] = along.to_value(along.from_value(set[along.index]) + kStep);
    const std::vector<double> from = evaluator.evaluate(below).gradient;
    const std::vector<double> to = evaluator.evaluate(above).gradient;
    std::vector<double>& row = information.emplace_back();
    for (const Coordinate& other : inside) {
      row.push_back(scale * (to[other.index] - from[other.index]) /
                    (above[along.index] - below[along.index]));
    }
  }
  std::vector errors(set.size(), std::numeric_limits<double>::quiet_NaN());
  if (invert(information)) {
    for (u64 i = 0; i < inside.size(); ++i) errors[inside[i].index] = sqrt(information[i][i]);
  } else {
    evaluator.job().warn("the stars do not determine every parameter, so no errors");
  }
  return errors;
}

}  // namespace surewarp::separation
