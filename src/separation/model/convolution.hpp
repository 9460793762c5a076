#pragma once

// Turn-off stars are imperfect standard candles, so the density is convolved with the spread of
// their absolute magnitudes by Gauss-Legendre quadrature, and multiplied by the survey's detection
// efficiency (Cole et al. 2008). The modified fit has a two-sided spread, and a completeness
// that depends on distance.
//
// We depart from it in the number of nodes: those on either side of the apparent distance are a
// discrete measure, whose Gauss rules give the same sum with fewer where the density is smooth.

#include <vector>

#include "separation/model/rays.hpp"
#include "separation/quadrature/gauss_rule.hpp"
#include "surewarp/separation.hpp"

namespace surewarp::separation {

/// The modified fit's share of turn-off stars that are found. It turns negative at 86.4 kpc.
[[nodiscard]] double completeness(double distance);

/// Three columns of equal length, in whole runs: each node's true distance over the apparent one,
/// its weight, and its spread (see `PreparedStar`).
struct ConvolutionTable {
  StarRules rules{};
  std::vector<double> values;
};

/// The spread of absolute magnitudes: what is seen at one apparent distance is a weighted sum of
/// the density at several true ones.
class Convolution {
 public:
  Convolution(const WorkUnit& unit, const Options& options);

  [[nodiscard]] const ConvolutionTable& table() const { return table_; }

  [[nodiscard]] PreparedStar prepare(Vector direction, double distance) const;

  /// Appends the true distances of an apparent one, with their weights times `factor`. Returns
  /// the a, b, c term there.
  double add_nodes(double distance, double factor, std::vector<QuadratureNode>& nodes) const;

 private:
  [[nodiscard]] double weight(const PreparedStar& star, u64 node) const;

  Version version_;
  bool modified_;
  Background auxiliary_;
  std::vector<double> offsets_;  // in magnitudes
  ConvolutionTable table_;
};

}  // namespace surewarp::separation
