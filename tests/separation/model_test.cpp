#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <thread>

#include "device/cuda/nvrtc.hpp"
#include "separation/engines/engine.hpp"
#include "separation/engines/simd.hpp"
#include "separation/model/parameters.hpp"
#include "separation/quadrature/compensated_sum.hpp"
#include "separation/quadrature/integrals.hpp"
#include "separation/stripes.hpp"
#include "support/support.hpp"

namespace surewarp::separation {
namespace {

using test::fails_with;

/// Whether or not each set has a likelihood.
std::vector<Result> results_of(auto&& model, std::span<const double> sets) {
  try {
    return model.evaluate(sets);
  } catch (const NoLikelihood& error) {
    return error.results();
  }
}

Result evaluate(const WorkUnit& unit, u64 star_count, const Options& options) {
  return Model(unit, strewn_stars(unit, star_count), options).evaluate(parameters_of(unit)).front();
}

void expect_same(const Result& actual, const Result& expected) {
  EXPECT_NEAR(actual.search_likelihood, expected.search_likelihood, 1e-12);
  EXPECT_NEAR(actual.background_integral / expected.background_integral, 1, 1e-12);
  ASSERT_EQ(actual.stream_integral.size(), expected.stream_integral.size());
  for (u64 k = 0; k < expected.stream_integral.size(); ++k) {
    const double integral = expected.stream_integral[k];
    EXPECT_NEAR(actual.stream_integral[k], integral, 5e-12 * fabs(integral) + 1e-298) << k;
  }
}

double uniform(std::mt19937_64& random, double min, double max) {
  return std::uniform_real_distribution(min, max)(random);
}

/// From the search's whole range and beyond: needles, and streams that miss the stripe.
Stream random_stream(std::mt19937_64& random) {
  return {uniform(random, -5, 1),     uniform(random, 120, 245),
          uniform(random, -20, 57.5), uniform(random, -6.3, 6.3),
          uniform(random, -6.3, 6.3), std::exp(uniform(random, std::log(0.05), std::log(25)))};
}

class Separation : public test::OnDevice {};
RUN_ON_DEVICES(Separation, test::portable_job_devices());

TEST_P(Separation, CompressedRulesGiveTheFullSum) {
  WorkUnit unit = on_real_gpu() ? stripe_19(700, 800, 160) : stripe_19(60, 200, 12);
  unit.areas.push_back({unit.areas[0].magnitude, {200, 210, 20}, {0, 1.25, 6}});
  const std::vector<Star> stars = strewn_stars(unit, 50);
  Model compressed(unit, stars, {.modified_fit = true, .run = run_options()});
  Model full(unit, stars, {.modified_fit = true, .full_sum = true, .run = run_options()});
  std::mt19937_64 random(1);
  for (int round = on_real_gpu() ? 100 : GetParam() == "cpu" ? 30 : 3; round > 0; --round) {
    unit.background = {.epsilon = uniform(random, 0.9, 1), .q = uniform(random, 0.3, 1)};
    for (Stream& stream : unit.streams) stream = random_stream(random);
    const std::vector<double> set = parameters_of(unit);
    SCOPED_TRACE(testing::PrintToString(set));
    expect_same(results_of(compressed, set).front(), results_of(full, set).front());
  }
}

TEST_P(Separation, GradientsMatchDifferences) {
  for (const int variant : {0, 1, 2}) {
    WorkUnit unit = stripe_19(8, 24, 4);
    unit.areas.push_back({{16, 22, 4}, {200, 205, 2}, {0, 1, 2}});
    if (variant == 1) unit.background = {0.9, 0.7, 12, 1.3, 0.8, 1e-11, -2e-10, 3e-9};
    if (variant == 2) unit = {Version::v1_36, 19, 30, {0.4, 0.7, 9}, unit.streams, unit.areas};
    unit.streams[1].sigma *= -1;
    Model model(unit, strewn_stars(unit, 200), {.modified_fit = true, .run = run_options()});
    const std::vector<double> set = parameters_of(unit);
    const std::vector<double> gradient = model.evaluate(set).front().gradient;
    ASSERT_EQ(gradient.size(), set.size());
    for (u64 i = 0; i < set.size(); ++i) {
      const auto at = [&](double step) {
        std::vector<double> moved = set;
        moved[i] += step;
        return model.evaluate(moved).front().search_likelihood;
      };
      const double difference = (at(1e-6) - at(-1e-6)) / 2e-6;
      EXPECT_NEAR(gradient[i], difference, 1e-8 + 1e-6 * fabs(difference)) << variant << ' ' << i;
    }
  }
}

TEST_P(Separation, HasNoRacesAndAgreesWithTheCpu) {
  WorkUnit unit = stripe_19(8, 22, 6);
  unit.convolve = 10;
  for (const bool broken : {false, true}) {
    expect_same(evaluate(unit, 130, {true, broken, false, 1, run_options()}),
                evaluate(unit, 130, {true, broken, true, 1, {.device = "cpu"}}));
  }
}

TEST_P(Separation, TakesManyStarsAndManyStreams) {
  WorkUnit unit = stripe_19(4, 10, 2);
  unit.convolve = 6;
  for (u32 k = 0; k < 40; ++k) unit.streams.push_back({-3, 140.0 + 2 * k, 20, 0.1 * k, 1, 5});
  for (const u64 stars : {1, 128, 17'000}) {
    const Result actual = evaluate(unit, stars, {.modified_fit = true, .run = run_options()});
    const Result expected =
        evaluate(unit, stars, {.modified_fit = true, .full_sum = true, .run = {.device = "cpu"}});
    expect_same(actual, expected);
    for (u64 k = 0; k < unit.streams.size(); ++k) {
      EXPECT_NEAR(actual.stream_only_likelihood[k], expected.stream_only_likelihood[k], 1e-11);
    }
  }
}

TEST_P(Separation, ResultsDoNotDependOnThreadsOrEarlierSets) {
  WorkUnit unit = stripe_19(200, 60, 8);
  Options options{.run = run_options()};
  options.run.threads = 1;
  const Result alone = evaluate(unit, 1000, options);
  options.run.threads = 5;
  std::vector<double> sets = parameters_of(unit);
  sets.back() = 0.8;
  std::ranges::copy(parameters_of(unit), std::back_inserter(sets));
  const Result second = Model(unit, strewn_stars(unit, 1000), options).evaluate(sets).back();
  EXPECT_EQ(second.search_likelihood, alone.search_likelihood);
  EXPECT_EQ(second.stream_integral, alone.stream_integral);
  EXPECT_EQ(second.gradient, alone.gradient);
}

// One star at a time, as a mean over many would hide a rule that fails for few.
TEST(SeparationRules, ShortRulesGiveEachStarItsWholeConvolution) {
  std::mt19937_64 random(2);
  u64 shortened = 0;
  for (int round = 0; round < 48; ++round) {
    WorkUnit unit = stripe_19(2, 2, 2);
    unit.convolve = std::array{120, 256, 46}[round % 3];
    unit.version = round % 4 < 3 ? Version::v1_46 : Version::v1_30;
    unit.background = {uniform(random, 0.4, 1), std::exp(uniform(random, -2, 2)),
                       uniform(random, 0, 40)};
    if (round % 5 == 0) unit.background.inner_power = uniform(random, 0, 3);
    unit.streams.resize(10);
    for (Stream& stream : unit.streams) stream = random_stream(random);
    const Options options{.modified_fit = round % 8 < 6};
    const Convolution convolution(unit, options);
    std::vector<Component> whole = components_of(unit, options);
    for (Component& component : whole) component.integral = std::exp(uniform(random, -300, 5));
    whole[0].integral = 1e-4;
    std::vector<Component> brief = whole;
    for (Component& component : brief) allow_short_rules(component, Precision::exact);
    std::vector<Sums> expected(whole.size());
    std::vector<Sums> actual(whole.size());
    for (int i = 0; i < 100; ++i) {
      const Vector direction =
          i % 2 == 0 ? direction_at(uniform(random, -90, 90), uniform(random, -90, 90))
                     : Stripe(19).sight_line(uniform(random, 135, 230), 0);
      const PreparedStar star = convolution.prepare(direction, std::exp(uniform(random, 0, 4.4)));
      const double all_shares = convolve_star(star, convolution.table(), whole, expected);
      EXPECT_NEAR(convolve_star(star, convolution.table(), brief, actual) / all_shares, 1, 5e-12);
      for (u64 k = 0; k < whole.size(); ++k) {
        if (share_of(&whole[k], expected[k].slot[kValue]) < 1e-16) continue;
        EXPECT_NEAR(actual[k].slot[kValue] / expected[k].slot[kValue], 1, 5e-12)
            << round << ' ' << k;
        shortened += actual[k].slot[kValue] != expected[k].slot[kValue] ? 1 : 0;
      }
    }
  }
  EXPECT_GT(shortened, 5000);
}

TEST_P(Separation, RoughValuesAreCloseAndNoSetChangesAnother) {
  WorkUnit unit = stripe_19(100, 160, 16);
  unit.convolve = 120;
  Model model(unit, strewn_stars(unit, 700), {.modified_fit = true, .run = run_options()});
  const std::vector<double> own = parameters_of(unit);
  std::vector<double> sets;
  std::mt19937_64 random(3);
  const u64 count = on_real_gpu() ? 200 : 8;
  for (u64 i = 0; i < count; ++i) {
    unit.streams[0] = random_stream(random);
    unit.streams[0].sigma += 0.3;
    if (i == 1) unit.streams[0] = {0, 180, 140, 1.6, 1.8, 2};  // beyond single precision
    if (i == 2) unit.streams[0].sigma = 0;
    if (i == 3) unit.streams[0].sigma = 1e-5;
    std::ranges::copy(parameters_of(unit), std::back_inserter(sets));
  }
  const Likelihoods exact = model.likelihoods(sets);
  const Likelihoods rough = model.likelihoods(sets, true);
  EXPECT_NE(exact.values[0], rough.values[0]);
  for (u64 i = 0; i < count; ++i) {
    SCOPED_TRACE(i);
    ASSERT_EQ(std::isnan(exact.values[i]), std::isnan(rough.values[i]));
    ASSERT_TRUE(i >= 4 || std::isnan(exact.values[i]) == (i >= 2));
    if (std::isnan(exact.values[i])) continue;
    const auto set = std::span(sets).subspan(i * own.size(), own.size());
    EXPECT_EQ(exact.values[i], model.evaluate(set).front().search_likelihood);
    EXPECT_EQ(rough.values[i], model.likelihoods(set, true).values.front());
    EXPECT_NEAR(rough.values[i], exact.values[i], 2e-6);
    for (u64 j = i * own.size(); j < (i + 1) * own.size(); ++j) {
      EXPECT_NEAR(rough.gradients[j], exact.gradients[j], 2e-4 * (1 + fabs(exact.gradients[j])))
          << j;
    }
  }
}

TEST_P(Separation, RoughValuesAreCloseForEveryBackground) {
  for (const int variant : {0, 1, 2, 3, 4}) {
    if (GetParam() == "opencl_cpu" && variant > 1) break;  // each takes seconds to compile
    WorkUnit unit = stripe_19(8, 24, 4);
    unit.convolve = 60;
    if (variant == 1) unit.background = {0.9, 0.7, 12, 1.3, 0.8, 1e-11, -2e-10, 3e-9};
    if (variant == 2) unit = {Version::v1_30, 19, 60, {0.4, 0.7, 9}, unit.streams, unit.areas};
    if (variant == 3) unit.background.epsilon = 0;
    if (variant == 4) unit = {Version::v1_36, 19, 60, {-90, 0.7, 9}, unit.streams, unit.areas};
    Model model(unit, strewn_stars(unit, 300),
                {variant > 1, variant == 0, false, 1, run_options()});
    const Likelihoods exact = model.likelihoods(parameters_of(unit));
    const Likelihoods rough = model.likelihoods(parameters_of(unit), true);
    EXPECT_NEAR(rough.values[0], exact.values[0], 5e-6) << variant;
    for (u64 i = 0; i < exact.gradients.size(); ++i) {
      EXPECT_NEAR(rough.gradients[i], exact.gradients[i], 2e-4 * (1 + fabs(exact.gradients[i])))
          << variant << ' ' << i;
    }
  }
}

TEST(SeparationModel, DensitiesAddUpToEachComponentsShare) {
  const WorkUnit unit = stripe_19(40, 60, 2);
  std::vector<Place> places(2400);
  for (u32 i = 0; i < places.size(); ++i) {
    const u32 row = i / 60;
    places[i] = {16 + (6.5 / 40 * (row + 0.5)), 135 + (95.0 / 60 * (i % 60 + 0.5)),
                 i % 2 == row % 2 ? -0.625 : 0.625};
  }
  const auto densities = Model(unit, strewn_stars(unit, 1)).density(parameters_of(unit), places);
  const std::array weights{1.0, std::exp(-1.9), std::exp(-0.3)};
  for (u64 k = 0; k < 3; ++k) {
    double share = 0;
    for (u64 i = k; i < densities.size(); i += 3)
      share += densities[i] * (6.5 / 40) * (95.0 / 60) * 2.5;
    EXPECT_NEAR(share * (weights[0] + weights[1] + weights[2]) / weights[k], 1, 0.005);
  }
}

/// The work that integrating a unit takes.
class Tally final : public Engine {
 public:
  explicit Tally(const WorkUnit& unit) {
    Grid grid(unit, Convolution(unit, {}), 1);
    IntegrationState state;
    std::ignore = integrate(*this, grid, components_of(unit, {}), false, state);
  }
  [[nodiscard]] u64 max_blocks() const override { return ~u64{0}; }
  std::vector<Sums> sum_blocks(std::span<const double> nodes, std::span<const Task> tasks,
                               std::span<const Block> blocks, Precision precision) override {
    ++rounds;
    for (const Block& block : blocks) terms += u64{kBlockRays} * (block.end - block.begin);
    return cpu_->sum_blocks(nodes, tasks, blocks, precision);
  }
  std::vector<StarSums> sum_stars(std::span<const Component> components, u64 in_set,
                                  Precision precision, std::span<double> products) override {
    return cpu_->sum_stars(components, in_set, precision, products);
  }

  u64 rounds = 0;
  u64 terms = 0;

 private:
  Job job_{{}};
  std::unique_ptr<Engine> cpu_ = cpu_engine(job_, {});
};

TEST(SeparationRules, AreRefinedWhereTheFirstChoiceFails) {
  // This stripe passes near the Galactic centre, whose cusp the first rule does not expect.
  WorkUnit unit = stripe_19(100, 160, 30);
  unit.wedge = 10;
  unit.background.epsilon = 1;
  unit.streams.clear();
  unit.areas[0].mu = {220, 300, 160};
  unit.areas[0].nu = {-30, -25, 30};
  EXPECT_GT(Tally(unit).rounds, 1);
  expect_same(evaluate(unit, 10, {}), evaluate(unit, 10, {.full_sum = true}));
}

TEST(SeparationRules, KeepTheRelativeAccuracyOfAStreamFarAway) {
  WorkUnit unit = stripe_19(60, 200, 12);
  unit.streams = {{0, 180, 140, 1.6, 1.8, 2}};
  const Result full = evaluate(unit, 10, {.full_sum = true});
  ASSERT_LT(full.stream_integral[0], 1e-20);
  ASSERT_GT(full.stream_integral[0], 1e-290);
  expect_same(evaluate(unit, 10, {}), full);
}

TEST(SeparationRules, TakeAThousandthOfTheTermsOfAProductionGrid) {
  WorkUnit unit = stripe_19(700, 800, 320);
  unit.convolve = 120;
  const Tally tally(unit);
  EXPECT_LT(tally.terms, u64{700} * 800 * 320 * 120 / 1000);
  EXPECT_EQ(tally.rounds, 1);
}

RC_GTEST_PROP(SeparationRules, GaussRulesKeepTheMomentsOfTheirMeasure, (u64 seed)) {
  const auto order = *rc::gen::inRange(1U, 33U);
  const auto grain = *rc::gen::element(3.0, 40.0, 1e9);  // a coarse one repeats positions
  std::mt19937_64 random(seed);
  std::vector<QuadratureNode> nodes(*rc::gen::resize(100, rc::gen::inRange(1, 300)));
  for (QuadratureNode& node : nodes) {
    node = {std::round(uniform(random, -grain, grain)) / grain, std::exp(uniform(random, -20, 0))};
  }
  std::ranges::sort(nodes, {}, &QuadratureNode::position);
  const std::vector<QuadratureNode> rule = gauss_rule(nodes, order);
  RC_ASSERT(rule.size() <= order);
  const auto moment = [](const std::vector<QuadratureNode>& measure, u32 degree) {
    double sum = 0;
    for (const auto& [x, weight] : measure) {
      sum += weight * std::cos(degree * std::acos(std::clamp(x, -1.0, 1.0)));
    }
    return sum;
  };
  for (u32 degree = 0; degree < 2 * order; ++degree) {
    RC_ASSERT(fabs(moment(rule, degree) - moment(nodes, degree)) < 1e-11 * moment(nodes, 0));
  }
}

TEST(CompensatedSum, KeepsWhatPlainAdditionLoses) {
  CompensatedSum sum;
  for (const double term : {1.0, 1e100, 1.0, -1e100}) sum.add(term);
  EXPECT_EQ(sum.value(), 2);
}

TEST(SeparationKernels, CompileAsCuda) {
  if (!cuda::has_nvrtc()) GTEST_SKIP() << "NVRTC is not installed";
  for (const Precision precision : {Precision::exact, Precision::rough}) {
    const std::string text = compute::full_text(kernel_source(precision));
    EXPECT_NE(cuda::compile_with_nvrtc(text, 90).find("sum_tiles"), std::string::npos);
  }
}

TEST(SeparationModel, RefusesWhatItCannotTake) {
  const WorkUnit unit = stripe_19(2, 2, 2);
  const auto refused = [](const char* words, const WorkUnit& bad, const std::vector<Star>& stars) {
    return fails_with(ErrorKind::input, words, [&] { Model(bad, stars, {.modified_fit = true}); });
  };
  EXPECT_TRUE(refused("0 stars", unit, {}));
  EXPECT_TRUE(refused("star 2: r is 90", unit, {{200, 50, 9}, {200, 50, 90}}));
  EXPECT_TRUE(refused("0 areas", {}, {{200, 50, 9}}));
  EXPECT_TRUE(refused("1 to 50000", stripe_19(2, 50'001, 2), {{200, 50, 9}}));
}

TEST(SeparationModel, ALongSumCanBeCancelled) {
  Options options{.full_sum = true, .run = {.device = "cpu", .threads = 1}};
  options.run.on_progress = [](const Progress& progress) { return progress.done == 0; };
  EXPECT_TRUE(fails_with(ErrorKind::cancelled, "",
                         [&] { evaluate(stripe_19(700, 800, 320), 1, options); }));
}

TEST(SeparationModel, GetsThereThoughCancelledAtEveryStep) {
  // These streams are so far away that their sums are taken again, with a lower cut.
  WorkUnit unit = stripe_19(100, 800, 320);
  unit.streams.assign(30, {0, 180, 140, 1.6, 1.8, 2});
  ASSERT_GT(Tally(unit).rounds, 1);
  const test::TemporaryFolder folder;
  const Checkpoint checkpoint{folder / "checkpoint"};
  int steps = 0;
  Options options{.run = {.device = "cpu", .threads = 1}};
  options.run.on_progress = [&](const Progress& progress) {
    return progress.done == 0 || ++steps < 0;
  };
  std::optional<Result> result;
  while (!result && steps < 100) {
    Model model(unit, strewn_stars(unit, 10), options);
    std::ignore = fails_with(ErrorKind::cancelled, "",
                             [&] { result = model.evaluate(parameters_of(unit), checkpoint)[0]; });
  }
  EXPECT_GT(steps, 2);
  ASSERT_TRUE(result);
  const Result unbroken = evaluate(unit, 10, {.run = {.device = "cpu"}});
  EXPECT_EQ(result.value_or(Result{}).stream_integral, unbroken.stream_integral);
  EXPECT_EQ(result.value_or(Result{}).gradient, unbroken.gradient);
  EXPECT_TRUE(folder.names().empty());
}

TEST(SeparationModel, GoesOnWhereNoCheckpointCanBeWritten) {
  const WorkUnit unit = stripe_19(20, 40, 4);
  constexpr u64 kMoreThanABatch = 70;
  std::vector<double> sets;
  for (u64 i = 0; i < kMoreThanABatch; ++i) {
    std::ranges::copy(parameters_of(unit), std::back_inserter(sets));
  }
  std::string warning;
  Options options;
  options.run.on_warning = [&](std::string_view message) { warning = message; };
  Model model(unit, strewn_stars(unit, 10), options);
  EXPECT_EQ(model.evaluate(sets, {"absent/checkpoint", 0}).size(), kMoreThanABatch);
  EXPECT_TRUE(warning.starts_with("going on without checkpoints")) << warning;
}

TEST(SeparationModel, ASetWithoutALikelihoodIsAnErrorThatHoldsAllResults) {
  const WorkUnit unit = stripe_19(4, 10, 2);
  std::vector<double> sets = parameters_of(unit);
  sets.back() = 1e-5;
  std::ranges::copy(parameters_of(unit), std::back_inserter(sets));
  const std::vector<Result> results = results_of(Model(unit, strewn_stars(unit, 10)), sets);
  ASSERT_EQ(results.size(), 2);
  EXPECT_TRUE(results[0].fault.starts_with("stream 2 has weight")) << results[0].fault;
  EXPECT_EQ(results[1].search_likelihood, evaluate(unit, 10, {}).search_likelihood);
  EXPECT_TRUE(fails_with(ErrorKind::input, "set 1 has no likelihood", [&] {
    std::ignore = Model(unit, strewn_stars(unit, 10)).evaluate(sets);
  }));
}

TEST(SeparationModel, RefusesASecondCallWhileItWorks) {
  const WorkUnit unit = stripe_19(4, 10, 2);
  const std::vector<double> set = parameters_of(unit);
  std::function<void()> intrude = [] {};
  Options options;
  options.run.on_progress = [&](const Progress&) {
    intrude();
    return true;
  };
  Model model(unit, strewn_stars(unit, 10), options);
  int refusals = 0;
  const auto call = [&] {
    EXPECT_TRUE(
        fails_with(ErrorKind::input, "at work", [&] { std::ignore = model.evaluate(set); }));
    EXPECT_TRUE(
        fails_with(ErrorKind::input, "at work", [&] { std::ignore = model.membership(set); }));
    ++refusals;
  };
  intrude = [&] {
    call();
    std::thread(call).join();
  };
  EXPECT_EQ(model.evaluate(set)[0].gradient, evaluate(unit, 10, {}).gradient);
  EXPECT_EQ(model.membership(set).size(), 30);
  EXPECT_GE(refusals, 4);
}

}  // namespace
}  // namespace surewarp::separation
