#include "separation/fit/uncertainty.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace surewarp::separation {
namespace {

using testing::ElementsAre;

/// The uncertainty at `set` of parameters that range from 0 to 100.
Fit uncertainty_of(const QuadraticForm& form, const std::vector<double>& set) {
  Fit fit{.on_bound = std::vector<bool>(set.size())};
  std::vector<Coordinate> coordinates(set.size());
  for (u64 i = 0; i < set.size(); ++i) {
    coordinates[i] = {.index = i, .range{0, 100}, .span = 100};
    fit.on_bound[i] = set[i] == 0 || set[i] == 100;
  }
  set_uncertainty(Job({}), form, set, coordinates, fit);
  return fit;
}

TEST(SeparationUncertainty, IsTheInverseOfTheInformationFarFromBounds) {
  const Matrix information{{4, -1, 0.5}, {-1, 3, 1.5}, {0.5, 1.5, 3}};
  const Fit fit = uncertainty_of({{0, 0, 0}, information}, {50, 40, 60});
  for (u64 i = 0; i < 3; ++i) {
    for (u64 j = 0; j < 3; ++j) {
      double product = 0;
      for (u64 k = 0; k < 3; ++k) product += information[i][k] * fit.covariance[(3 * k) + j];
      EXPECT_NEAR(product, i == j ? 1 : 0, 1e-6);
    }
    EXPECT_NEAR(fit.intervals[i][1] - fit.intervals[i][0], 2 * fit.errors[i], 1e-6);
  }
  EXPECT_TRUE(fit.flat_directions.empty());
}

TEST(SeparationUncertainty, NamesAFlatDirectionAndKeepsTheOtherErrors) {
  // Only a - 3 b is determined, and c goes with that.
  const Fit fit = uncertainty_of({{0, 0, 0}, {{2, -6, 1}, {-6, 18, -3}, {1, -3, 1}}}, {50, 50, 50});
  EXPECT_THAT(fit.flat_directions, ElementsAre(ElementsAre(0, 1)));
  EXPECT_TRUE(std::isnan(fit.errors[0]) && std::isnan(fit.errors[1]));
  EXPECT_NEAR(fit.errors[2], sqrt(2.0), 1e-5);
}

TEST(SeparationUncertainty, GivesThePublishedIntervalsAtABound) {
  // Table X of Feldman and Cousins, at 68.27%.
  for (const auto& [seen, low, high] :
       {std::array{-0.5, 0.0, 0.56}, {0.0, 0.0, 1.0}, {0.5, 0.02, 1.5}, {1.0, 0.24, 2.0}}) {
    const Fit fit = uncertainty_of({{std::min(seen, 0.0)}, {{1}}}, {std::max(seen, 0.0)});
    EXPECT_NEAR(fit.intervals[0][0], low, 0.01) << seen;
    EXPECT_NEAR(fit.intervals[0][1], high, 0.01) << seen;
  }
}

TEST(SeparationUncertainty, IntervalsHoldTheTruthNearABound) {
  constexpr int kTrials = 1000;
  constexpr double kCorrelation = 0.9;
  constexpr double kScale = 1 / (1 - (kCorrelation * kCorrelation));
  const Matrix information{{kScale, -kScale * kCorrelation}, {-kScale * kCorrelation, kScale}};
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  for (const double room : {0.1, 0.5, 1.0, 2.0}) {
    const std::array truth{100 - room, 50.0};
    std::array<double, 2> held{};
    for (int trial = 0; trial < kTrials; ++trial) {
      const double shared = normal(random);
      const double beyond = std::max(shared - room, 0.0);
      const std::vector best{
          std::min(truth[0] + shared, 100.0),
          truth[1] + (kCorrelation * (shared - beyond)) + (normal(random) / sqrt(kScale))};
      const Fit fit = uncertainty_of({{beyond, 0}, information}, best);
      for (u64 i = 0; i < 2; ++i) {
        if (fit.intervals[i][0] <= truth[i] && truth[i] <= fit.intervals[i][1])
          held[i] += 1.0 / kTrials;
      }
    }
    EXPECT_NEAR(held[0], 0.68, 0.05) << room;
    EXPECT_NEAR(held[1], 0.68, 0.05) << room;
  }
}

}  // namespace
}  // namespace surewarp::separation
