#include "separation/model/sky.hpp"

#include <algorithm>

namespace surewarp::separation {
namespace {

/// The right ascension at which every stripe crosses the celestial equator.
constexpr double kNode = 95;

Vector to_galactic(Vector equatorial) {
  return {inner({-0.054875539726, -0.873437108010, -0.483834985808}, equatorial),
          inner({0.494109453312, -0.444829589425, 0.746982251810}, equatorial),
          inner({-0.867666135858, -0.198076386122, 0.455983795705}, equatorial)};
}

}  // namespace

Vector direction_at(double longitude, double latitude) {
  const double across = std::cos(latitude * kDegree);
  return {std::cos(longitude * kDegree) * across, std::sin(longitude * kDegree) * across,
          std::sin(latitude * kDegree)};
}

Stripe::Stripe(u32 wedge) : node_(to_galactic(direction_at(kNode, 0))) {
  constexpr u32 kLastNorthernWedge = 46;
  const double inclination = 2.5 * wedge - 25 - (wedge > kLastNorthernWedge ? 180 : 0);
  quarter_ = to_galactic(direction_at(kNode + 90, inclination));
  pole_ = to_galactic(direction_at(kNode + 90, inclination + 90));
}

Vector Stripe::equator(double mu) const {
  const double angle = (mu - kNode) * kDegree;
  return std::cos(angle) * node_ + std::sin(angle) * quarter_;
}

Vector Stripe::sight_line(double mu, double nu) const {
  const Vector v = std::cos(nu * kDegree) * equator(mu) + std::sin(nu * kDegree) * pole_;
  return 1 / sqrt(inner(v, v)) * v;
}

double Stripe::mu_of(Vector direction) const {
  return kNode + std::atan2(inner(direction, quarter_), inner(direction, node_)) / kDegree;
}

double Stripe::nu_of(Vector direction) const {
  return std::asin(std::clamp(inner(direction, pole_), -1.0, 1.0)) / kDegree;
}

}  // namespace surewarp::separation
