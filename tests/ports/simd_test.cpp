// The code that differs with the processor's vectors, against plain loops. It needs only
// simd.cpp, so that scripts/test-arm.sh can try it quickly.

#include "separation/engines/simd.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <random>

namespace surewarp {
namespace {

using separation::Component;
using separation::real;  // for the constants

/// The model's density at a point as seen from the Sun, by its published formulas.
double density(const Component& component, double x, double y, double z) {
  if (component.kind == separation::kStream) {  // with its axis along z
    return std::exp(-std::pow(x - component.anchor.x, 2) - std::pow(y - component.anchor.y, 2));
  }
  const double radius = std::hypot(x - SUN_DISTANCE, y);
  const double s = std::hypot(radius, z / component.q);
  if (component.kind == separation::kBrokenPowerLaw) {
    const double power = s < component.r0 ? component.inner_power : component.outer_power;
    return component.halo_share * std::pow(SUN_DISTANCE / s, power);
  }
  const double halo = std::pow(s, -component.inner_power) *
                      std::pow(s + component.r0, component.inner_power - component.outer_power - 3);
  const double disk = std::exp(-radius * DISK_RADIAL_FALLOFF - z * DISK_VERTICAL_FALLOFF);
  return component.halo_share * halo + (1 - component.halo_share) * disk;
}

/// The sums in single precision, of a few stars that are all alike, against the exact `sums`.
void expect_rough_sums(const separation::PreparedStar& star,
                       const separation::ConvolutionTable& table, std::span<const Component> set,
                       std::span<const separation::Sums> sums) {
  using namespace separation;
  constexpr u64 kStars = 37;
  const double shares =
      share_of(&set[0], sums[0].slot[kValue]) + share_of(&set[1], sums[1].slot[kValue]);
  const auto score = [&](u64 i) {
    return share_of(&set[i / kSlots], sums[i / kSlots].slot[i % kSlots]) / shares;
  };
  std::vector<StarSums> totals(set.size());
  const u64 width = set.size() * kSlots;
  std::vector<double> products(width * width);
  sum_rough_stars(std::vector(kStars, star), table, set, totals.data(), products);
  EXPECT_NEAR(totals[0].slot[kOverallSlot] / kStars, std::log10(shares), 1e-5);
  for (u64 i = 0; i < width; ++i) {
    EXPECT_NEAR(totals[i / kSlots].slot[i % kSlots] / kStars, score(i), 1e-5) << i;
    EXPECT_NEAR(products[i * width] / kStars, score(i) * score(0), 1e-5) << i;
  }
}

TEST(StarConvolution, MatchesAPlainLoopInEveryInstructionSet) {
  using namespace separation;
  const auto background = [](u32 kind, double inner_power, double outer_power) {
    return Component{.halo_share = 0.9,
                     .q = 0.6,
                     .r0 = 12,
                     .inner_power = inner_power,
                     .outer_power = outer_power,
                     .weight = 1,
                     .integral = kind == kBrokenPowerLaw ? 1 : 1e-4,
                     .all_weights = 1,
                     .kind = kind};
  };
  const Component stream{.across1 = {1, 0, 0},
                         .across2 = {0, 1, 0},
                         .along = {0, 0, 1},
                         .anchor = {4, 5, 0},
                         .weight = 1,
                         .integral = 1,
                         .cut = LOWEST_EXPONENT,
                         .kind = kStream};
  const PreparedStar star{.x = 4.32, .y = 5.4, .z = 5.76, .scale = 1, .falloff = 0.7};
  constexpr u64 kNodes = u64{3} * kNodeRun;
  ConvolutionTable table{{kNodes, kNodes, 0}, std::vector<double>(3 * kNodes)};
  std::ranges::generate(table.values, [random = std::minstd_rand(2)]() mutable {
    return std::uniform_real_distribution(0.5, 2.0)(random);
  });
  const auto convolved = [&](const Component& component) {
    double sum = 0;
    for (u64 i = 0; i < kNodes; ++i) {
      const double stretch = table.values[i];
      sum += table.values[kNodes + i] * std::exp(-star.falloff * table.values[2 * kNodes + i]) *
             density(component, stretch * star.x, stretch * star.y, stretch * star.z);
    }
    return sum;
  };

  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    SCOPED_TRACE(hwy::TargetName(target));
    for (const Component& smooth : {background(kHernquist, 1, 1), background(kPowerLaw, 0.8, 1.3),
                                    background(kBrokenPowerLaw, 2.8, 5)}) {
      const std::vector set{smooth, stream};
      std::vector<Sums> sums(set.size());
      std::ignore = convolve_star(star, table, set, sums);
      EXPECT_NEAR(sums[0].slot[kValue] / convolved(smooth), 1, 1e-13) << smooth.kind;
      EXPECT_NEAR(sums[1].slot[kValue] / convolved(stream), 1, 1e-13);
      expect_rough_sums(star, table, set, sums);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace surewarp
