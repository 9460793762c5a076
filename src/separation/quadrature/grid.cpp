#include "separation/quadrature/grid.hpp"

#include <algorithm>

#include "separation/quadrature/compensated_sum.hpp"

namespace surewarp::separation {
namespace {

// Panels of this order take milliseconds to build, where one rule of thousands of nodes takes
// longer than all the rest of a run.
constexpr u32 kPanelOrder = 32;

u32 nodes_at(u32 level) { return (level % 2 == 0 ? 4U : 6U) << (level / 2); }

/// Compressing an axis by less than this saves too little to be worth confirming.
constexpr double kLeastCompression = 1.5;

/// The rules of an axis, padding included, hold at most this many nodes.
u64 max_nodes(u64 nodes) { return 4 * nodes + u64{kNodeRun} * kWholeAxis; }

bool crosses_plane(const Stripe& stripe, const Area& area,
                   std::span<const QuadratureNode> mu_nodes) {
  const bool north = stripe.sight_line(area.mu.min, area.nu.min).z > 0;
  return std::ranges::any_of(mu_nodes, [&](const QuadratureNode& mu) {
    return (stripe.sight_line(mu.position, area.nu.min).z > 0) != north ||
           (stripe.sight_line(mu.position, area.nu.max).z > 0) != north;
  });
}

}  // namespace

u32 level_for(double nodes) {
  u32 level = 0;
  while (level < kWholeAxis && nodes_at(level) < nodes) ++level;
  return level;
}

Grid::Grid(const WorkUnit& unit, const Convolution& convolution, unsigned threads)
    : stripe_(unit.wedge), threads_(threads) {
  for (const Area& area : unit.areas) {
    Measure& distances = measure(distance, area.magnitude, convolution);
    Measure& along = measure(mu, area.mu, convolution);
    Measure& across = measure(nu, area.nu, convolution);
    const double farthest = distances.nodes.back().position;
    const double solid_angle = along.total_weight * across.total_weight;
    areas_.push_back({&distances, &along, &across});
    extents_.push_back({{farthest - distances.nodes.front().position,
                         farthest * (area.mu.max - area.mu.min) * kDegree,
                         farthest * (area.nu.max - area.nu.min) * kDegree},
                        distances.total_weight * solid_angle,
                        distances.auxiliary * solid_angle,
                        crosses_plane(stripe_, area, along.nodes)});
  }
}

u64 Grid::max_node_values(const WorkUnit& unit) {
  u64 values = 0;
  for (const Area& area : unit.areas) {
    values += 2 * max_nodes(u64{area.magnitude.steps} * unit.convolve) +
              kAngleFields * (max_nodes(area.mu.steps) + max_nodes(area.nu.steps));
  }
  return values;
}

bool Grid::is_whole(u64 area, const Levels& levels) const {
  return std::ranges::equal(levels, areas_[area], [](u32 level, const Measure* measure) {
    return level >= measure->first_whole_level;
  });
}

Task Grid::task(const Component& component, u64 area, const Levels& levels, double cut) {
  const auto rule_of = [&](Kind kind) { return rule(*areas_[area][kind], levels[kind]); };
  return {component, rule_of(distance), rule_of(mu), rule_of(nu), cut};
}

Grid::Measure& Grid::measure(Kind kind, const Axis& axis, const Convolution& convolution) {
  Measure& measure = measures_[{kind, axis.min, axis.max, axis.steps}];
  if (!measure.nodes.empty()) return measure;
  measure.kind = kind;
  const double step = (axis.max - axis.min) / axis.steps;
  for (u32 cell = 0; cell < axis.steps; ++cell) {
    const double middle = axis.min + step * (cell + 0.5);
    if (kind == mu) {
      measure.nodes.push_back({middle, step * kDegree});
    } else if (kind == nu) {
      measure.nodes.push_back(
          {middle, 2 * std::cos(middle * kDegree) * std::sin(step / 2 * kDegree)});
    } else {
      const double near = distance_at(axis.min + step * cell);
      const double far = distance_at(axis.min + step * (cell + 1));
      const double volume = (far - near) * (near * near + near * far + far * far) / 3;
      measure.auxiliary += volume * convolution.add_nodes((near + far) / 2, volume, measure.nodes);
    }
  }
  std::ranges::sort(measure.nodes, {}, &QuadratureNode::position);
  CompensatedSum total;
  for (const QuadratureNode& node : measure.nodes) total.add(fabs(node.weight));
  measure.total_weight = total.value();
  // A Gauss rule exists only for positive weights.
  if (std::ranges::all_of(measure.nodes,
                          [](const QuadratureNode& node) { return node.weight > 0; })) {
    measure.first_whole_level =
        level_for(static_cast<double>(measure.nodes.size()) / kLeastCompression);
  }
  return measure;
}

Rule Grid::rule(Measure& measure, u32 level) {
  level = std::min(level, measure.first_whole_level);
  if (const auto known = measure.rules.find(level); known != measure.rules.end()) {
    return known->second;
  }
  const auto panels = static_cast<u32>(divide_up(nodes_at(level), kPanelOrder));
  const Rule built = store(measure.kind, level == measure.first_whole_level
                                             ? measure.nodes
                                             : composite_rule(measure.nodes, panels,
                                                              nodes_at(level) / panels, threads_));
  return measure.rules[level] = built;
}

Rule Grid::store(Kind kind, std::span<const QuadratureNode> nodes) {
  const u64 offset = packed_nodes_.size();
  const u64 count = kind == distance ? round_up(nodes.size(), kNodeRun) : nodes.size();
  if (kind == distance) {
    for (const QuadratureNode& node : nodes) packed_nodes_.push_back(node.position);
    packed_nodes_.resize(offset + count, nodes.back().position);
    for (const QuadratureNode& node : nodes) packed_nodes_.push_back(node.weight);
    packed_nodes_.resize(offset + 2 * count);
  } else {
    for (const auto& [angle, weight] : nodes) {
      const Vector v =
          kind == mu ? stripe_.equator(angle) : std::sin(angle * kDegree) * stripe_.pole();
      packed_nodes_.insert(packed_nodes_.end(), {v.x, v.y, v.z, std::cos(angle * kDegree), weight});
    }
  }
  return {static_cast<u32>(offset), static_cast<u32>(count)};
}

}  // namespace surewarp::separation
