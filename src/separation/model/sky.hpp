#pragma once

#include <cmath>
#include <numbers>

#include "separation/model/rays.hpp"

namespace surewarp::separation {

inline constexpr double kDegree = std::numbers::pi / 180;

[[nodiscard]] inline double magnitude_at(double distance) { return 14.2 + 5 * log10(distance); }
[[nodiscard]] inline double distance_at(double magnitude) {
  return std::pow(10, (magnitude - 14.2) / 5);
}

[[nodiscard]] inline Vector operator*(double factor, Vector v) {
  return {factor * v.x, factor * v.y, factor * v.z};
}
[[nodiscard]] inline Vector operator+(Vector a, Vector b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}

/// The unit vector at a longitude and latitude in degrees.
[[nodiscard]] Vector direction_at(double longitude, double latitude);

/// The great circle along which a stripe runs, in Galactic coordinates. Mu and nu are the SDSS's
/// great-circle coordinates: degrees along it and across it.
class Stripe {
 public:
  explicit Stripe(u32 wedge);

  /// These two are unit vectors to 12 digits only, as the original's matrix is.
  [[nodiscard]] Vector equator(double mu) const;
  [[nodiscard]] Vector pole() const { return pole_; }

  [[nodiscard]] Vector sight_line(double mu, double nu) const;

  /// The inverse of `sight_line`.
  [[nodiscard]] double mu_of(Vector direction) const;
  [[nodiscard]] double nu_of(Vector direction) const;

 private:
  Vector node_{};
  Vector quarter_{};
  Vector pole_{};
};

}  // namespace surewarp::separation
