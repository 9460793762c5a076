#include "separation/model/convolution.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "separation/model/sky.hpp"

namespace surewarp::separation {
namespace {

constexpr double kWidth = 0.6;
constexpr double kModifiedBrightWidth = 0.36;
constexpr double kReach = 3 * kWidth;

/// One node of a Gauss-Legendre rule. The original stops Newton's method early and takes the
/// weight from the slope before the last step; exact weights would move the integrals by 1e-11.
QuadratureNode legendre_node(u32 count, u32 index) {
  double x = std::cos(std::numbers::pi * (index + 0.75) / (count + 0.5));
  while (true) {
    double value = 1;
    double lower = 0;
    for (u32 n = 1; n <= count; ++n) {
      lower = std::exchange(value, ((2 * n - 1) * x * value - (n - 1) * lower) / n);
    }
    const double slope = count * (lower - x * value) / (1 - x * x);
    const double step = value / slope;
    x -= step;
    if (fabs(step) <= 3e-11) return {x, 2 / ((1 - x * x) * slope * slope)};
  }
}

double efficiency(double magnitude) {
  return 0.9402 / (1 + std::exp(1.6171 * (magnitude - 23.5877)));
}

}  // namespace

double completeness(double distance) {
  constexpr std::array kHighestFirst{-2.41452056e-9, 7.82787167e-7, -1.01910181e-4, 6.7085766339e-3,
                                     -0.2283911259,  3.625633392,   -27.2234833,    570.50378859};
  double value = 0;
  for (const double coefficient : kHighestFirst) value = value * distance + coefficient;
  return value / 532;
}

Convolution::Convolution(const WorkUnit& unit, const Options& options)
    : version_(unit.version),
      modified_(options.modified_fit),
      auxiliary_(options.broken_power_law ? Background{} : unit.background) {
  const auto whole = static_cast<u32>(round_up(unit.convolve, kNodeRun));
  const u32 most_runs = 2 * whole / (3 * kNodeRun);  // a longer rule would save too little
  const u64 length = whole + (u64{most_runs} * (most_runs + 1) / 2 * kNodeRun);
  table_ = {{static_cast<u32>(length), whole, most_runs}, std::vector<double>(3 * length)};
  std::fill_n(table_.values.begin(), length, 1.0);
  const auto store = [&](u64 row, const QuadratureNode& node, double offset) {
    table_.values[row] = node.position;
    table_.values[length + row] = node.weight;
    table_.values[(2 * length) + row] = modified_ && offset > 0 ? offset * offset : 0;
  };

  const double sign = version_ == Version::v1_30 || version_ == Version::v2011 ? 1 : -1;
  std::array<std::vector<QuadratureNode>, 2> halves;  // nearer than it appears, and farther
  for (u32 j = 0; j < unit.convolve; ++j) {
    const QuadratureNode node = legendre_node(unit.convolve, j);
    const double offset = kReach * node.position;
    const double stretch = std::pow(10, sign * offset / 5);
    // Only the modified fit's faint side has a width that depends on the star.
    const bool varies = modified_ && offset > 0;
    const double widths = varies ? 0 : offset / (modified_ ? kModifiedBrightWidth : kWidth);
    auto& half = halves[stretch > 1 ? 1 : 0];
    half.push_back({stretch, node.weight * std::pow(stretch, 3) * std::exp(-widths * widths / 2)});
    offsets_.push_back(offset);
    store(j, half.back(), offset);
  }

  for (auto& half : halves) std::ranges::sort(half, {}, &QuadratureNode::position);
  for (u32 nodes = kNodeRun; nodes <= most_runs * kNodeRun; nodes += kNodeRun) {
    u64 row = rule_with(table_.rules, nodes - 1).begin;
    const u32 nearer = nodes * 7 / 16;  // that half is the shorter
    for (const auto& rule :
         {gauss_rule(halves[0], nearer), gauss_rule(halves[1], nodes - nearer)}) {
      for (const QuadratureNode& node : rule) store(row++, node, sign * 5 * log10(node.position));
    }
  }
}

PreparedStar Convolution::prepare(Vector direction, double distance) const {
  const double magnitude = magnitude_at(distance);
  const auto [x, y, z] = distance * direction;
  PreparedStar star{x, y, z, efficiency(magnitude)};
  double both_widths = 2 * kWidth;
  if (modified_) {
    const double depth = version_ == Version::v1_30 ? magnitude : distance;
    const double faint_width = 0.76 + 0.52 / (1 + std::exp(12 - depth));
    both_widths = kModifiedBrightWidth + faint_width;
    star.falloff = 0.5 / (faint_width * faint_width);
    star.scale *= completeness(distance);
  }
  star.scale /= sqrt(std::numbers::pi / 2) * both_widths;
  if (version_ == Version::v2011) star.scale *= kReach;
  if (auxiliary_.a == 0 && auxiliary_.b == 0 && auxiliary_.c == 0) return star;
  for (u64 j = 0; j < offsets_.size(); ++j) {
    const double g = magnitude + offsets_[j];
    star.auxiliary += weight(star, j) * ((auxiliary_.a * g + auxiliary_.b) * g + auxiliary_.c);
  }
  return star;
}

double Convolution::add_nodes(double distance, double factor,
                              std::vector<QuadratureNode>& nodes) const {
  const PreparedStar star = prepare({}, distance);
  for (u64 j = 0; j < offsets_.size(); ++j) {
    nodes.push_back({distance * table_.values[j], factor * weight(star, j)});
  }
  return star.auxiliary;
}

double Convolution::weight(const PreparedStar& star, u64 node) const {
  const u64 length = table_.rules.length;
  return star.scale * table_.values[length + node] *
         std::exp(-star.falloff * table_.values[(2 * length) + node]);
}

}  // namespace surewarp::separation
