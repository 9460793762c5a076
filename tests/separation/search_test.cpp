#include <gtest/gtest.h>

#include "separation/engines/evaluator.hpp"
#include "separation/fit/local_search.hpp"
#include "separation/model/parameters.hpp"
#include "separation/stripes.hpp"
#include "support/support.hpp"

namespace surewarp::separation {
namespace {

class SeparationSearch : public test::OnDevice {};
RUN_ON_DEVICES(SeparationSearch, test::portable_job_devices());

TEST_P(SeparationSearch, CurvatureIsTheCovarianceOfTheStarsGradients) {
  constexpr u64 kDifferent = 25;
  WorkUnit unit = stripe_19(8, 24, 2);
  unit.background.c = 1e-6;
  for (u32 k = 0; k < 5; ++k) unit.streams.push_back({-2, 140.0 + (20 * k), 20, 0.3 * k, 1, 5});
  const std::vector<double> set = parameters_of(unit);
  const std::vector<Star> different = strewn_stars(unit, kDifferent);
  Matrix gradients;
  std::vector<double> mean(set.size());
  for (const Star& star : different) {
    Model alone(unit, {&star, 1}, {.modified_fit = true, .run = {.device = "cpu"}});
    gradients.push_back(alone.evaluate(set).front().gradient);
    for (u64 i = 0; i < set.size(); ++i) mean[i] += gradients.back()[i] / kDifferent;
  }
  const auto expected = [&](u64 i, u64 j) {
    double sum = 0;
    for (const auto& gradient : gradients) sum += (gradient[i] - mean[i]) * (gradient[j] - mean[j]);
    return std::numbers::ln10 * sum / kDifferent;
  };

  std::vector<Star> stars;  // on a card, more than one launch takes
  while (stars.size() < (on_real_gpu() ? 300'000 : 4200)) {
    stars.insert(stars.end(), different.begin(), different.end());
  }
  Evaluator evaluator(unit, stars, {.modified_fit = true, .run = run_options()});
  Matrix curvature;
  const Result result = evaluator.evaluate_with_curvature(set, curvature);
  ASSERT_EQ(curvature.size(), set.size());
  for (u64 i = 0; i < set.size(); ++i) {
    EXPECT_NEAR(result.gradient[i], mean[i], 1e-3 * sqrt(expected(i, i))) << i;
    for (u64 j = 0; j < set.size(); ++j) {
      EXPECT_NEAR(curvature[i][j], expected(i, j), 2e-3 * sqrt(expected(i, i) * expected(j, j)))
          << i << ' ' << j;
    }
  }
}

TEST_P(SeparationSearch, CurvatureHasNoRaces) {
  WorkUnit unit = stripe_19(4, 10, 2);
  unit.convolve = 6;
  const auto curvature_on = [&](const RunOptions& run) {
    Evaluator evaluator(unit, strewn_stars(unit, 130), {.run = run});
    Matrix curvature;
    std::ignore = evaluator.evaluate_with_curvature(parameters_of(unit), curvature);
    return curvature.at(1).at(2);
  };
  EXPECT_NEAR(curvature_on(run_options()) / curvature_on({.device = "cpu", .threads = 1}), 1, 1e-3);
}

TEST(SeparationMirror, GivesStarsAcrossThePlaneTheSameLikelihood) {
  WorkUnit unit = stripe_19(8, 24, 2);
  const std::vector<Star> stars = strewn_stars(unit, 20);
  std::vector<Star> across = stars;
  for (u64 i = 0; const auto& [magnitude, mu, nu] : places_of(unit, stars)) {
    const Vector v = Stripe(19).sight_line(mu, -nu);
    across[i].l = std::atan2(v.y, v.x) / kDegree;
    across[i++].b = std::asin(v.z) / kDegree;
  }
  Model model(unit, stars);
  Model mirrored(unit, across);
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> angle(-6.28, 6.28);
  for (int round = 0; round < 20; ++round) {
    unit.streams[1].theta = angle(random);
    unit.streams[1].phi = angle(random);
    const std::vector<double> set = parameters_of(unit);
    const auto image = mirror_image(set, 1, 19, coordinates_of(unit)).value_or(set);
    EXPECT_NEAR(mirrored.evaluate(image)[0].stream_only_likelihood[1],
                model.evaluate(set)[0].stream_only_likelihood[1], 1e-9);
    EXPECT_LE(std::max(fabs(image[11]), fabs(image[12])), 2 * std::numbers::pi);
  }
}

TEST(SeparationLocalSearch, EndsWhereOnlyBoundsHoldAgainstTheSlope) {
  for (const u64 streams : {u64{2}, kMaxScoredComponents}) {  // the more have no curvature
    WorkUnit unit = stripe_19(20, 40, 2);
    unit.convolve = 8;
    const std::vector<Star> stars = simulate(unit, 1000).stars;
    unit.streams.resize(streams, {-6, 180, 20, 1, 1, 10});
    unit.ranges = ranges_of(unit);
    for (u64 i = 14; i < unit.ranges.size(); ++i) unit.ranges[i].optimize = false;
    unit.ranges[1] = {0.8, 1};
    Evaluator evaluator(unit, stars, {.run = {.device = "cpu"}});
    const std::vector<Coordinate> coordinates = coordinates_of(unit);
    LocalOptimum end{kNoLikelihood, parameters_of(unit)};
    for (const Precision precision : {Precision::rough, Precision::exact}) {
      end = find_local_optimum(evaluator, coordinates, end.set, precision, kNoLikelihood, [] {});
    }
    const Result result = evaluator.evaluate(end.set).front();
    EXPECT_EQ(result.search_likelihood, end.likelihood);
    EXPECT_EQ(end.set[1], 0.8);
    for (const Coordinate& own : coordinates) {
      const double slope = result.gradient[own.index] * own.slope(end.set[own.index]);
      if (end.set[own.index] == (slope > 0 ? own.range.max : own.range.min)) continue;
      EXPECT_NEAR(slope, 0, 1e-5) << streams << ' ' << own.index;
    }
  }
}

}  // namespace
}  // namespace surewarp::separation
