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
      auxiliary_(options.broken_power_law ? Background{} : unit.background),
      padded_count_(round_up(unit.convolve, kNodeRun)),
      table_(3 * padded_count_) {
  const double sign = version_ == Version::v1_30 || version_ == Version::v2011 ? 1 : -1;
  std::fill_n(table_.begin(), padded_count_, 1.0);
  for (u32 j = 0; j < unit.convolve; ++j) {
    const QuadratureNode node = legendre_node(unit.convolve, j);
    const double offset = kReach * node.position;
    const double stretch = std::pow(10, sign * offset / 5);
    // Only the modified fit's faint side has a width that depends on the star.
    const bool varies = modified_ && offset > 0;
    const double widths = varies ? 0 : offset / (modified_ ? kModifiedBrightWidth : kWidth);
    offsets_.push_back(offset);
    table_[j] = stretch;
    table_[padded_count_ + j] = node.weight * std::pow(stretch, 3) * std::exp(-widths * widths / 2);
    table_[2 * padded_count_ + j] = varies ? offset * offset : 0;
  }
}

PreparedStar Convolution::prepare(Vector direction, double distance) const {
  const double magnitude = magnitude_at(distance);
  PreparedStar star{direction, distance, efficiency(magnitude), 0, 0};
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

void Convolution::add_nodes(const PreparedStar& star, double factor,
                            std::vector<QuadratureNode>& nodes) const {
  for (u64 j = 0; j < offsets_.size(); ++j) {
    nodes.push_back({star.distance * table_[j], factor * weight(star, j)});
  }
}

double Convolution::weight(const PreparedStar& star, u64 node) const {
  return star.scale * table_[padded_count_ + node] *
         std::exp(-star.falloff * table_[2 * padded_count_ + node]);
}

}  // namespace surewarp::separation
