#pragma once

// Turn-off stars are imperfect standard candles, so the density is convolved with the spread of
// their absolute magnitudes by Gauss-Legendre quadrature, and multiplied by the survey's detection
// efficiency (Cole et al. 2008). The modified fit has a two-sided spread, and a completeness
// that depends on distance.

#include <span>
#include <vector>

#include "separation/model/rays.hpp"
#include "separation/quadrature/gauss_rule.hpp"
#include "surewarp/separation.hpp"

namespace surewarp::separation {

/// The modified fit's share of turn-off stars that are found. It turns negative at 86.4 kpc.
[[nodiscard]] double completeness(double distance);

/// The spread of absolute magnitudes: what is seen at one apparent distance is a weighted sum of
/// the density at several true ones.
class Convolution {
 public:
  Convolution(const WorkUnit& unit, const Options& options);

  /// Three columns of equal length, in whole runs: each node's true distance over the apparent
  /// one, its weight, and its spread (see `PreparedStar`).
  [[nodiscard]] std::span<const double> table() const { return table_; }

  [[nodiscard]] PreparedStar prepare(Vector direction, double distance) const;

  /// Appends the star's true distances, with their weights times `factor`.
  void add_nodes(const PreparedStar& star, double factor, std::vector<QuadratureNode>& nodes) const;

 private:
  [[nodiscard]] double weight(const PreparedStar& star, u64 node) const;

  Version version_;
  bool modified_;
  Background auxiliary_;
  std::vector<double> offsets_;  // in magnitudes
  u64 padded_count_;
  std::vector<double> table_;
};

}  // namespace surewarp::separation
