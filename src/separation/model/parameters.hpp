#pragma once

// Parameter sets: their layout, their limits, and the densities that they stand for.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "separation/model/rays.hpp"
#include "surewarp/separation.hpp"

namespace surewarp::separation {

inline constexpr u64 kBackgroundParameters = 2;
inline constexpr u64 kStreamParameters = 6;
inline constexpr u64 kMaxStreams = 1000;
inline constexpr u64 kMaxAreas = 100;
inline constexpr u64 kMaxStars = 100'000'000;
inline constexpr double kFixedR0 = 12;

[[nodiscard]] inline u64 set_size(const WorkUnit& unit) {
  return kBackgroundParameters + kStreamParameters * unit.streams.size();
}

/// Refuses a count of stars that is 0 or past the limit.
void check_star_count(u64 count);

/// Refuses a unit whose fixed parts (grid, convolution, slopes) are bad. `name` heads the message.
void check_layout(const WorkUnit& unit, std::string_view name);

/// Refuses a unit whose parameter set the model cannot take.
void check_parameters(const WorkUnit& unit, std::string_view name);

/// Why the model cannot take this star; empty if it can.
[[nodiscard]] std::string fault_of(const Star& star, const Options& options);

/// Refuses the first star that has such a fault.
void check_stars(std::span<const Star> stars, const Options& options);

/// The background, then the streams. Their integrals are still to be set.
[[nodiscard]] std::vector<Component> components_of(const WorkUnit& unit, const Options& options);

/// Lets stars take the shortest rule that holds for this component, whose integral is set.
/// Otherwise they take all the convolution's nodes.
void allow_short_rules(Component& component, Precision precision);

/// Which of these, with their integrals set, can have no share of the stars; empty if none.
[[nodiscard]] std::string fault_of(std::span<const Component> components);

/// The derivatives of the value of each component's sums by that component's parameters, as a
/// parameter set. Those by a stream's epsilon are 0.
[[nodiscard]] std::vector<double> derivatives_of(const WorkUnit& unit,
                                                 std::span<const Component> components,
                                                 std::span<const Sums> sums);

}  // namespace surewarp::separation
