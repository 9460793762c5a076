#pragma once

#include <array>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "separation/model/convolution.hpp"
#include "separation/model/sky.hpp"

namespace surewarp::separation {

/// Rules come in levels of 4, 6, 8, 12, 16, 24, 32, 48... nodes.
[[nodiscard]] u32 level_for(double nodes);

/// The level that leaves any axis as it is.
inline constexpr u32 kWholeAxis = 48;

/// For distance, mu and nu.
using Levels = std::array<u32, 3>;

/// What the choice of a rule needs to know of an area.
struct Extent {
  std::array<double, 3> lengths{};  ///< of each axis in kpc, the angles at the greatest distance
  double total_weight = 0;          ///< of all the terms, without their signs
  double auxiliary = 0;             ///< the sum of the a, b, c term, which needs no rule
  bool crosses_plane = false;       ///< where the disk has a kink
};

/// The areas of a stripe. The sum over an area is a product of three weighted sums, whose weights
/// do not depend on the parameters; so each axis's rules are built once, when first needed.
class Grid {
 public:
  Grid(const WorkUnit& unit, const Convolution& convolution, unsigned threads);

  /// What `nodes` can grow to.
  [[nodiscard]] static u64 max_node_values(const WorkUnit& unit);

  [[nodiscard]] std::span<const Extent> extents() const { return extents_; }
  [[nodiscard]] std::span<const double> nodes() const { return packed_nodes_; }

  /// Whether these levels compress no axis of the area.
  [[nodiscard]] bool is_whole(u64 area, const Levels& levels) const;

  [[nodiscard]] Task task(const Component& component, u64 area, const Levels& levels, double cut);

 private:
  enum Kind : u8 { distance, mu, nu };

  struct Measure {
    Kind kind = distance;
    std::vector<QuadratureNode> nodes;  // sorted
    double total_weight = 0;
    double auxiliary = 0;
    u32 first_whole_level = 0;
    std::map<u32, Rule> rules;
  };

  Measure& measure(Kind kind, const Axis& axis, const Convolution& convolution);
  Rule rule(Measure& measure, u32 level);
  Rule store(Kind kind, std::span<const QuadratureNode> nodes);

  Stripe stripe_;
  unsigned threads_;
  std::map<std::tuple<Kind, double, double, u32>, Measure> measures_;  // areas often share an axis
  std::vector<std::array<Measure*, 3>> areas_;
  std::vector<Extent> extents_;
  std::vector<double> packed_nodes_;
};

}  // namespace surewarp::separation
