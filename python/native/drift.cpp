#include "drift.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

namespace surewarp::python {
namespace {

using Numbers = std::vector<double>;
using Row = std::span<const double>;

constexpr u32 kMostBounces = 100;
constexpr u32 kPieces = 8;  // of a step, on each of which a wall's clearance is all but quadratic
constexpr double kDifference = 1e-4;  // of a spread

double dot(Row one, Row other) {
  return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
}

Numbers product(Row matrix, Row vector) {
  Numbers result(vector.size());
  for (u64 i = 0; i < result.size(); ++i)
    result[i] = dot(matrix.subspan(i * vector.size(), vector.size()), vector);
  return result;
}

void add_multiple(std::span<double> sum, double factor, Row term) {
  for (u64 i = 0; i < sum.size(); ++i) sum[i] += factor * term[i];
}

/// The t from 0 on at which a + b t + c t^2 falls through 0.
double crossing(double a, double b, double c) {
  a = std::max(a, 0.0);  // rounding can leave a point just beyond the wall that it has met
  if ((b >= 0 && c >= 0) || b * b < 4 * a * c) return INFINITY;
  const double root = std::sqrt(b * b - 4 * a * c);
  return b < 0 ? 2 * a / (root - b) : (b + root) / (-2 * c);
}

struct Meeting {
  double share;  ///< of the time
  u64 wall;
};

std::optional<Meeting> first_wall(const Coordinates& coordinates, Row point, Row velocity,
                                  double time) {
  const auto clearances_after = [&](double pieces) {
    Numbers there(point.begin(), point.end());
    add_multiple(there, time * pieces / kPieces, velocity);
    return coordinates.clearances(there);
  };
  std::optional<Meeting> first;
  Numbers end = coordinates.clearances(point);
  for (u32 piece = 0; piece < kPieces && !first; ++piece) {
    const Numbers start = std::exchange(end, clearances_after(piece + 1));
    const Numbers middle = clearances_after(piece + 0.5);
    for (u64 wall = 0; wall < start.size(); ++wall) {
      const double bend = 2 * (start[wall] + end[wall]) - 4 * middle[wall];
      const double slope = end[wall] - start[wall] - bend;
      double within = crossing(start[wall], slope, bend);
      if (!(within <= 1)) continue;
      // A step of Newton's, so that the way back bounces at the same place.
      const double miss = clearances_after(piece + within)[wall] / (slope + 2 * bend * within);
      if (std::abs(miss) < 0.5) within -= miss;
      const double share = std::max(piece + within, 0.0) / kPieces;
      if (share < (first ? first->share : 1)) first = {share, wall};
    }
  }
  return first;
}

Numbers normal_of(const Coordinates& coordinates, u64 wall, Row covariance, Row point) {
  Numbers normal(point.size());
  Numbers near(point.begin(), point.end());
  for (u64 i = 0; i < point.size(); ++i) {
    const double nudge = kDifference * std::sqrt(covariance[i * (point.size() + 1)]);
    for (const double side : {1, -1}) {
      near[i] = point[i] + side * nudge;
      normal[i] += side * coordinates.clearances(near)[wall] / nudge;
    }
    near[i] = point[i];
  }
  return normal;
}

}  // namespace

void drift(const Coordinates& coordinates, Row covariance, double time, std::span<double> point,
           std::span<double> momentum) {
  for (u32 bounces = 0; bounces < kMostBounces; ++bounces) {
    const Numbers velocity = product(covariance, momentum);
    const std::optional<Meeting> met = first_wall(coordinates, point, velocity, time);
    add_multiple(point, time * (met ? met->share : 1), velocity);
    if (!met) return;
    time *= 1 - met->share;
    const Numbers normal = normal_of(coordinates, met->wall, covariance, point);
    add_multiple(momentum, -2 * dot(velocity, normal) / dot(product(covariance, normal), normal),
                 normal);
  }
  std::ranges::fill(momentum, NAN);
}

}  // namespace surewarp::python
