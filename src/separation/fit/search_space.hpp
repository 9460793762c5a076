#pragma once

#include <optional>
#include <span>
#include <vector>

#include "separation/model/counter_rng.hpp"
#include "surewarp/separation.hpp"

namespace surewarp::separation {

/// A parameter that a fit may move, and its coordinate in the search. Coordinates are scaled so
/// that the likelihood curves about equally along each, as a quasi-Newton method first assumes.
struct Coordinate {
  u64 index = 0;  ///< in a parameter set
  SearchRange range;
  SearchRange likely;  ///< where random starts fall
  double unit = 1;     ///< 0 makes the coordinate the parameter's logarithm
  double span = 1;     ///< of the values that give different models, in practice
  bool is_angle = false;

  [[nodiscard]] double from_value(double value) const;
  [[nodiscard]] double to_value(double coordinate) const;
  /// Of the value by the coordinate.
  [[nodiscard]] double slope(double value) const { return unit > 0 ? unit : value; }
  [[nodiscard]] double random_value(CounterRng& rng) const;
};

/// The unit with its first streams, or with random ones added. Those have the ranges that all the
/// unit's streams share, or else the usual ones.
[[nodiscard]] WorkUnit with_stream_count(WorkUnit unit, u64 count, u64 seed);

/// The set with one stream's axis reflected in the stripe's plane, which a thin stripe hardly tells
/// from it. Of the angles that give that axis, it takes the nearest within the ranges, if any.
[[nodiscard]] std::optional<std::vector<double>> mirror_image(
    std::vector<double> set, u64 stream, u32 wedge, std::span<const Coordinate> coordinates);

/// Refuses ranges that hold sets which the model cannot take.
[[nodiscard]] std::vector<Coordinate> coordinates_of(const WorkUnit& unit);

}  // namespace surewarp::separation
