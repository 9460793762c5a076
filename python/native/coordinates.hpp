#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/integers.hpp"

// The coordinates in which a stripe's posterior is sampled. _prior.py describes and chooses them.
// They are worked out here because NumPy takes as long for a few chains as a card for their stars.
namespace surewarp::python {

using Pair = std::array<double, 2>;

/// How one stream's parameters follow from its coordinates, which take the same places in a set.
struct StreamChart {
  u64 mu;  ///< its place; r, theta, phi and sigma follow
  bool moves;
  bool turns;
  bool widens;
  Pair start;     ///< mu and r
  Pair widening;  ///< the coordinate of sigma is its log, plus these times the tilts' squares
  /// The pole, the way along the stripe, and the line of sight.
  std::array<std::array<double, 3>, 3> axes;
};

/// A point is within the bounds where no wall's constant and terms have a negative sum.
struct Wall {
  struct Term {
    u64 place;
    double linear;
    double square;
  };

  double constant;
  std::vector<Term> terms;
};

/// A point has a coordinate for each `free` parameter, and a switch for each stream that turns.
struct Coordinates {
  using Point = std::span<const double>;
  using Switches = std::span<const bool>;

  static constexpr double kTowardFoot = 0.9;  // at 1, an axis in the plane has none along itself

  std::vector<double> fixed;  ///< a set, of which the free parameters are not read
  std::vector<u64> free;
  std::vector<StreamChart> streams;
  std::vector<Wall> walls;

  [[nodiscard]] std::vector<double> set_at(Point point, Switches mirrored) const;

  /// Adds its gradient to that of the log likelihood `by_set`, and gives the sum by the
  /// coordinates.
  double log_prior(Point point, Switches mirrored, Point by_set, std::span<double> by_point) const;

  /// For each wall; negative beyond it.
  [[nodiscard]] std::vector<double> clearances(Point point) const;
};

}  // namespace surewarp::python
