#include "separation/fit/trust_region.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

namespace surewarp::separation {
namespace {

/// Solves for `values` in place, over the `free` rows and columns, by Cholesky's method. False if
/// the damped matrix is not positive definite.
bool solve_damped(const Job& job, const Matrix& matrix, double damping, std::span<const u64> free,
                  std::span<double> values) {
  constexpr u64 kRowsBetweenPolls = 256;
  const u64 count = free.size();
  std::vector<double> factor(count * count);
  const auto row = [&](u64 i, u64 length) { return std::span(factor).subspan(i * count, length); };
  for (u64 i = 0; i < count; ++i) {
    if (i >= kRowsBetweenPolls) job.poll();
    const std::span<double> own = row(i, i + 1);
    for (u64 j = 0; j < i; ++j) {
      own[j] = (matrix[free[i]][free[j]] - inner(row(j, j), own)) / factor[(j * count) + j];
    }
    const double square = matrix[free[i]][free[i]] + damping - inner(row(i, i), own);
    if (!(square > 0)) return false;
    own[i] = sqrt(square);
    values[i] = (values[i] - inner(row(i, i), values)) / own[i];
  }
  for (u64 i = count; i-- > 0;) {
    values[i] /= factor[(i * count) + i];
    for (u64 j = 0; j < i; ++j) values[j] -= factor[(i * count) + j] * values[i];
  }
  return true;
}

/// Heads for the damped model's maximum. A coordinate that meets a bound stays there, and the
/// others head for their new maximum. Empty if it has none, or the move gets longer than `radius`.
std::vector<double> damped_move(const Job& job, const Matrix& curvature,
                                std::span<const double> gradient, std::span<const Room> room,
                                double radius, double damping) {
  std::vector<u64> free;
  for (u64 i = 0; i < gradient.size(); ++i) {
    if ((gradient[i] > 0 ? room[i].up : room[i].down) != 0) free.push_back(i);
  }
  std::vector<double> move(gradient.size());
  while (true) {
    std::vector<double> further(free.size());
    for (u64 k = 0; k < free.size(); ++k) {
      further[k] = gradient[free[k]] - inner(curvature[free[k]], move) - (damping * move[free[k]]);
    }
    if (!solve_damped(job, curvature, damping, free, further)) return {};
    double part = 1;
    u64 stopped = gradient.size();
    for (u64 k = 0; k < free.size(); ++k) {
      const u64 i = free[k];
      const double left = (further[k] > 0 ? room[i].up : room[i].down) - move[i];
      if (fabs(left) >= part * fabs(further[k])) continue;
      part = left / further[k];
      stopped = i;
    }
    for (u64 k = 0; k < free.size(); ++k) move[free[k]] += part * further[k];
    if (!(inner(move, move) <= radius * radius)) return {};
    if (std::erase(free, stopped) == 0) return move;
  }
}

}  // namespace

double inner(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

std::vector<double> product_of(const Matrix& matrix, std::span<const double> vector) {
  std::vector<double> product(matrix.size());
  for (u64 i = 0; i < matrix.size(); ++i) product[i] = inner(matrix[i], vector);
  return product;
}

Step step_within(const Job& job, const Matrix& curvature, std::span<const double> gradient,
                 std::span<const Room> room, double radius, double damping) {
  Step step{.damping = damping};
  const auto fits = [&](double trial) {
    std::vector<double> move = damped_move(job, curvature, gradient, room, radius, trial);
    if (move.empty()) return false;
    step = {.move = std::move(move), .damping = trial};
    return true;
  };
  while (!fits(step.damping)) {
    step.damping *= 4;
    if (!std::isfinite(step.damping)) return {};
  }
  if (step.damping > damping) {
    for (const double factor : {2.0, std::numbers::sqrt2}) fits(step.damping / factor);
  }
  step.length = sqrt(inner(step.move, step.move));
  step.gain = inner(gradient, step.move) - (inner(step.move, product_of(curvature, step.move)) / 2);
  return step;
}

}  // namespace surewarp::separation
