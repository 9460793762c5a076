#include "coordinates.hpp"

#include <algorithm>
#include <cmath>

#include "separation/model/sky.hpp"

namespace surewarp::python {
namespace {

using separation::kDegree;

constexpr double kTowardFoot = Coordinates::kTowardFoot;
constexpr double kThickness = 0.04;  // of a stripe, in radians: a line in its plane still meets it

// The places of a stream's values, from that of mu.
constexpr u64 kTilt = 2;
constexpr u64 kSigma = 4;

/// From a stream's coordinates of position to where it crosses the plane. Each pair has a value
/// along the stripe and one outward.
struct Slide {
  Pair offset;  ///< from the start
  Pair tilt;
  double square = dot(tilt, tilt);
  /// Along the axis, which makes it the Jacobian too.
  double stretch = 1 / (1 - kTowardFoot * square * (1 - square / 4));
  double gain = kTowardFoot * (1 - square / 4) * stretch;
  double reach = dot(tilt, offset);

  Slide(const StreamChart& chart, const double* own)
      : offset{own[0], own[1] - chart.start[1]}, tilt{own[kTilt], own[kTilt + 1]} {}

  static double dot(Pair one, Pair other) { return one[0] * other[0] + one[1] * other[1]; }

  void move(double* own) const {
    for (const u64 i : {0, 1}) own[i] += gain * reach * tilt[i];
  }

  /// What the move and the Jacobian add.
  void add_to_gradient(double* by) const {
    const double pull = dot(tilt, {by[0], by[1]});
    const double stretching = kTowardFoot * (1 - square / 2) * stretch;
    const double gaining = gain * stretching - kTowardFoot / 4 * stretch;
    for (const u64 i : {0, 1}) {
      by[kTilt + i] += gain * (reach * by[i] + pull * offset[i]) +
                       2 * (gaining * reach * pull + stretching) * tilt[i];
      by[i] += gain * pull * tilt[i];
    }
  }
};

/// From Lambert's equal-area disc about the pole, or its mirror image.
struct Direction {
  const StreamChart& chart;
  Pair tilt;
  double side;
  double up = 1 - Slide::dot(tilt, tilt) / 2;
  double scale = std::sqrt((1 + up) / 2);
  std::array<double, 3> axis{};

  Direction(const StreamChart& of, const double* own, bool mirrored)
      : chart(of), tilt{own[kTilt], own[kTilt + 1]}, side(mirrored ? -1 : 1) {
    const auto& [pole, along, away] = chart.axes;
    for (u64 i = 0; i < axis.size(); ++i)
      axis[i] = side * up * pole[i] + scale * (tilt[0] * along[i] + tilt[1] * away[i]);
  }

  [[nodiscard]] double theta() const { return std::atan2(std::hypot(axis[0], axis[1]), axis[2]); }
  [[nodiscard]] double phi() const { return std::atan2(axis[1], axis[0]); }
  [[nodiscard]] double chance() const { return std::hypot(up, kThickness); }

  /// From that by the angles, and with the log of the chance.
  void turn_gradient(double* by) const {
    const double sine = std::hypot(axis[0], axis[1]);
    const double cos_phi = std::cos(phi());
    const double sin_phi = std::sin(phi());
    const double south = by[kTilt];
    const double east = by[kTilt + 1] / (1e-12 + sine);
    const auto by_way = [&](const std::array<double, 3>& way) {
      return south * (axis[2] * (cos_phi * way[0] + sin_phi * way[1]) - sine * way[2]) +
             east * (cos_phi * way[1] - sin_phi * way[0]);
    };
    const Pair flat{by_way(chart.axes[1]), by_way(chart.axes[2])};
    const double inward = side * by_way(chart.axes[0]) + Slide::dot(tilt, flat) / (4 * scale) +
                          up / (chance() * chance());
    for (const u64 i : {0, 1}) by[kTilt + i] = scale * flat[i] - tilt[i] * inward;
  }
};

double sigma_of(const StreamChart& chart, const double* own) {
  const Pair squares{own[kTilt] * own[kTilt], own[kTilt + 1] * own[kTilt + 1]};
  return std::exp(own[kSigma] - Slide::dot(chart.widening, squares));
}

std::vector<double> in_places(const Coordinates& coordinates, Coordinates::Point point) {
  std::vector<double> all = coordinates.fixed;
  for (u64 i = 0; i < point.size(); ++i) all[coordinates.free[i]] = point[i];
  return all;
}

/// With each stream where it crosses the plane.
std::vector<double> slid(const Coordinates& coordinates, Coordinates::Point point) {
  std::vector<double> all = in_places(coordinates, point);
  for (const StreamChart& chart : coordinates.streams) {
    if (chart.moves && chart.turns) Slide(chart, &all[chart.mu]).move(&all[chart.mu]);
  }
  return all;
}

}  // namespace

std::vector<double> Coordinates::set_at(Point point, Switches mirrored) const {
  std::vector<double> set = slid(*this, point);
  auto next_switch = mirrored.begin();
  for (const StreamChart& chart : streams) {
    double* own = &set[chart.mu];
    if (chart.widens) own[kSigma] = sigma_of(chart, own);
    if (chart.moves) {
      const double r = std::hypot(own[0], own[1]);
      own[0] = chart.start[0] + std::atan2(own[0], own[1]) / kDegree;
      own[1] = r;
    }
    if (chart.turns) {
      const Direction direction(chart, own, *next_switch++);
      own[kTilt] = direction.theta();
      own[kTilt + 1] = direction.phi();
    }
  }
  return set;
}

double Coordinates::log_prior(Point point, Switches mirrored, Point by_set,
                              std::span<double> by_point) const {
  std::vector<double> all = in_places(*this, point);
  std::vector<double> gradient(by_set.begin(), by_set.end());
  auto next_switch = mirrored.begin();
  double sum = 0;
  for (const StreamChart& chart : streams) {
    double* own = &all[chart.mu];
    double* by = &gradient[chart.mu];
    const Slide slide(chart, own);
    if (chart.moves && chart.turns) slide.move(own);
    if (chart.moves) {
      const double r = std::hypot(own[0], own[1]);
      const double by_mu = by[0] / kDegree / (r * r);
      const double by_r = (by[1] - 1 / r) / r;
      by[0] = by_mu * own[1] + by_r * own[0];
      by[1] = by_r * own[1] - by_mu * own[0];
      sum -= std::log(r);
    }
    if (chart.turns) {
      const Direction direction(chart, own, *next_switch++);
      direction.turn_gradient(by);
      sum += std::log(direction.chance());
    }
    if (chart.widens) {
      const double sigma = sigma_of(chart, own);
      by[kSigma] = by[kSigma] * sigma + 1;
      for (const u64 i : {0, 1})
        by[kTilt + i] -= 2 * own[kTilt + i] * chart.widening[i] * by[kSigma];
      sum += std::log(sigma);
    }
    if (chart.moves && chart.turns) {
      slide.add_to_gradient(by);
      sum += std::log(slide.stretch);
    }
  }
  std::ranges::transform(free, by_point.begin(), [&](u64 place) { return gradient[place]; });
  return sum;
}

std::vector<double> Coordinates::clearances(Point point) const {
  const std::vector<double> all = slid(*this, point);
  std::vector<double> sums(walls.size());
  std::ranges::transform(walls, sums.begin(), [&](const Wall& wall) {
    double sum = wall.constant;
    for (const auto& [place, linear, square] : wall.terms)
      sum += (linear + square * all[place]) * all[place];
    return sum;
  });
  return sums;
}

}  // namespace surewarp::python
