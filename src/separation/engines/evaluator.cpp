#include "separation/engines/evaluator.hpp"

#include <algorithm>
#include <iterator>

#include "core/errors.hpp"
#include "core/os/memory.hpp"
#include "core/parallel.hpp"
#include "device/select.hpp"
#include "separation/model/parameters.hpp"

namespace surewarp::separation {
namespace {

constexpr double kCoreSecondsPerTerm = 1.2e-9;
constexpr double kGpuStartSeconds = 0.7;
/// A term of the background costs about as much as this many of a stream.
constexpr double kBackgroundCost = 3;
/// What a stream of middling width takes by the compressed rules.
constexpr double kCompressedTerms = 2e6;
/// Of the convolution's nodes, about what a star's rules take.
constexpr double kStarRuleShare = 0.4;

constexpr u64 kStarsSortedTogether = u64{1} << 15;

constexpr u64 kMaxBatch = 64;
/// In a batch, of stars times components. An area's integral counts as `kStarsLikeAnArea`.
constexpr u64 kMaxBatchWork = u64{1} << 25;
constexpr u64 kStarsLikeAnArea = 20'000;

WorkUnit checked(const WorkUnit& unit, u64 star_count, const Options& options) {
  check_layout(unit, "the work unit");
  if (options.modified_fit && unit.version == Version::v2011) {
    throw input_error("the 2011 model has no modified fit");
  }
  // The axes' terms, their sorting and the growth of the nodes come to less than the nodes again.
  require_host_memory(2 * Grid::max_node_values(unit) * sizeof(double) +
                          star_count * (sizeof(PreparedStar) + unit.streams.size() + 1),
                      "evaluating this stripe");
  return unit;
}

/// Stars of about one magnitude and mu need the same rules, so a GPU's threads keep in step.
u32 neighbourhood_of(const Stripe& stripe, Vector direction, double distance) {
  const double band = std::clamp(4 * magnitude_at(distance), 0.0, 255.0);
  return static_cast<u32>(band) << 16U | static_cast<u32>(64 * (stripe.mu_of(direction) + 360));
}

std::vector<PreparedStar> prepare_stars(const Job& job, const Stripe& stripe,
                                        std::span<const Star> stars, const Convolution& convolution,
                                        const Options& options) {
  check_stars(stars, options);
  std::vector<PreparedStar> prepared(stars.size());
  parallel_ranges(job.threads(), stars.size(), 8192, [&](u64 begin, u64 end) {
    for (u64 i = begin; i < end; ++i) {
      const Vector direction = direction_at(stars[i].l, stars[i].b);
      prepared[i] = convolution.prepare(direction, stars[i].r);
      prepared[i].number = static_cast<u32>(i);
      prepared[i].neighbourhood = neighbourhood_of(stripe, direction, stars[i].r);
    }
  });
  parallel_ranges(job.threads(), stars.size(), kStarsSortedTogether, [&](u64 begin, u64 end) {
    std::ranges::sort(
        std::span(prepared).subspan(begin, end - begin), {},
        [](const PreparedStar& star) { return u64{star.neighbourhood} << 32U | star.number; });
  });
  return prepared;
}

/// A parameter moves its component's density at the stars, and the integral that normalises it.
std::vector<double> gradient_of(const WorkUnit& unit, std::span<const Component> components,
                                std::span<const Sums> integrals, std::span<const StarSums> means) {
  std::vector<Sums> net(components.size());
  for (u64 k = 0; k < components.size(); ++k) {
    for (u32 slot = 0; slot < kSlots; ++slot) {
      net[k].slot[slot] = means[k].slot[slot] - means[k].slot[kValue] * (integrals[k].slot[slot] /
                                                                         integrals[k].slot[kValue]);
    }
  }
  std::vector<double> gradient = derivatives_of(unit, components, net);
  for (u64 k = 1; k < components.size(); ++k) {
    gradient[kBackgroundParameters + kStreamParameters * (k - 1)] =
        means[k].slot[kValue] - components[k].weight / components[k].all_weights;
  }
  for (double& value : gradient) value /= std::numbers::ln10;
  return gradient;
}

/// A star's gradient is linear in its scores, and a parameter's part in those of its own component.
Matrix curvature_of(const WorkUnit& unit, std::span<const Component> components,
                    std::span<const Sums> integrals, std::span<const StarSums> means,
                    std::span<const double> products, u64 stars) {
  const std::vector<double> constant =
      gradient_of(unit, components, integrals, std::vector<StarSums>(components.size()));
  std::vector<Sums> factors(constant.size());
  for (u32 slot = 0; slot < kSlots; ++slot) {
    StarSums one{};
    one.slot[slot] = 1;
    const std::vector<double> gradient =
        gradient_of(unit, components, integrals, std::vector(components.size(), one));
    for (u64 i = 0; i < factors.size(); ++i) factors[i].slot[slot] = gradient[i] - constant[i];
  }
  const u64 width = components.size() * kSlots;
  const auto covariance = [&](u64 a, u64 b) {
    return (products[(std::max(a, b) * width) + std::min(a, b)] / static_cast<double>(stars)) -
           (means[a / kSlots].slot[a % kSlots] * means[b / kSlots].slot[b % kSlots]);
  };
  const auto first_score = [](u64 parameter) {
    return (parameter + kStreamParameters - kBackgroundParameters) / kStreamParameters * kSlots;
  };
  Matrix curvature(factors.size(), std::vector<double>(factors.size()));
  for (u64 i = 0; i < factors.size(); ++i) {
    std::vector<double> with_scores(first_score(i) + kSlots);
    for (u64 b = 0; b < with_scores.size(); ++b) {
      for (u32 a = 0; a < kSlots; ++a)
        with_scores[b] += factors[i].slot[a] * covariance(first_score(i) + a, b);
    }
    for (u64 j = 0; j <= i; ++j) {
      double sum = 0;
      for (u32 b = 0; b < kSlots; ++b) sum += factors[j].slot[b] * with_scores[first_score(j) + b];
      curvature[i][j] = curvature[j][i] = std::numbers::ln10 * sum;
    }
  }
  return curvature;
}

Result result_of(const WorkUnit& unit, std::span<const Component> components,
                 std::span<const Sums> integrals, std::span<const StarSums> means) {
  Result result{.background_integral = components[0].integral,
                .background_likelihood = means[0].slot[kAloneSlot],
                .search_likelihood = means[0].slot[kOverallSlot],
                .gradient = gradient_of(unit, components, integrals, means)};
  bool finite = std::isfinite(result.search_likelihood);
  for (u64 k = 0; k < components.size(); ++k) {
    const double alone = means[k].slot[kAloneSlot];
    finite = finite && std::isfinite(components[k].integral) && std::isfinite(alone);
    if (k == 0) continue;
    result.stream_integral.push_back(components[k].integral);
    result.stream_only_likelihood.push_back(alone);
  }
  if (!finite) {
    result.search_likelihood = kNoLikelihood;
    std::ranges::fill(result.gradient, 0);
  }
  return result;
}

bool is_within_single_precision(const Result& result) {
  const auto is_large = [](double integral) { return integral > kLeastRoughIntegral; };
  return result.search_likelihood != kNoLikelihood && is_large(result.background_integral) &&
         std::ranges::all_of(result.stream_integral, is_large) &&
         std::ranges::all_of(result.gradient, [](double slope) { return std::isfinite(slope); });
}

}  // namespace

Evaluator::Evaluator(const WorkUnit& unit, std::span<const Star> stars, const Options& options)
    : unit_(checked(unit, stars.size(), options)),
      options_(options),
      job_(options.run),
      convolution_(unit, options),
      stars_(prepare_stars(job_, Stripe(unit.wedge), stars, convolution_, options)),
      grid_(unit, convolution_, job_.threads()),
      batch_size_(choose_batch_size()) {
  open_engine();
}

double Evaluator::cpu_seconds() const {
  const auto streams = static_cast<double>(unit_.streams.size());
  const Component background = components_of(unit_, options_).front();
  double terms =
      (kBackgroundCost + streams) *
      (kStarRuleShare * static_cast<double>(stars_.size() * unit_.convolve) + kCompressedTerms);
  for (u64 i = 0; i < unit_.areas.size(); ++i) {
    const Area& area = unit_.areas[i];
    const double all = 1.0 * area.magnitude.steps * area.mu.steps * area.nu.steps * unit_.convolve;
    if (options_.full_sum) terms += streams * all;
    if (options_.full_sum || needs_full_sum(background, grid_.extents()[i])) {
      terms += kBackgroundCost * all;
    }
  }
  return terms * static_cast<double>(options_.expected_sets) * kCoreSecondsPerTerm / job_.threads();
}

u64 Evaluator::choose_batch_size() const {
  Component background = components_of(unit_, options_).front();
  background.halo_share = 0;  // some set may have a disk
  const auto is_long = [&](const Extent& extent) { return needs_full_sum(background, extent); };
  if (options_.full_sum || std::ranges::any_of(grid_.extents(), is_long)) return 1;
  const u64 work =
      (stars_.size() + (kStarsLikeAnArea * unit_.areas.size())) * (unit_.streams.size() + 1);
  return std::clamp<u64>(kMaxBatchWork / work, 1, kMaxBatch);
}

void Evaluator::open_engine() {
  const u64 components = batch_size_ * (unit_.streams.size() + 1);
  const Resident resident{stars_,
                          &convolution_.table(),
                          components,
                          2 * components * unit_.areas.size(),
                          Grid::max_node_values(unit_),
                          std::min<u64>(unit_.streams.size() + 1, kMaxScoredComponents)};
  DeviceChoice choice = select_device(job_, KernelKind::portable, cpu_seconds() > kGpuStartSeconds);
  auto device = open_compute_device(
      job_, choice, [&](compute::Device& /*device*/) { return gpu_engine_bytes(resident); });
  engine_ = device ? gpu_engine(std::move(device), resident) : cpu_engine(job_, resident);
  device_name_ = choice.name;
}

IntegrationState Evaluator::new_state(Precision precision) const {
  return {{},
          [this](u64 done, u64 total) { job_.progress("summing the grid", done, total); },
          precision};
}

std::vector<Sums> Evaluator::set_integrals(std::span<Component> components,
                                           IntegrationState& state) {
  std::vector<Sums> integrals = integrate(*engine_, grid_, components, options_.full_sum, state);
  for (u64 k = 0; k < components.size(); ++k) components[k].integral = integrals[k].slot[kValue];
  return integrals;
}

std::vector<Component> Evaluator::normalised_components(const WorkUnit& unit) {
  check_parameters(unit, "the parameter set");
  std::vector<Component> components = components_of(unit, options_);
  IntegrationState state = new_state(Precision::exact);
  set_integrals(components, state);
  if (const std::string fault = fault_of(components); !fault.empty()) {
    throw input_error("the parameters give no probabilities: {}", fault);
  }
  return components;
}

std::vector<Result> Evaluator::evaluate(std::span<const double> sets, Precision precision) {
  const u64 size = set_size(unit_);
  std::vector<Result> results;
  for (u64 first = 0; first < sets.size(); first += batch_size_ * size) {
    job_.poll();
    IntegrationState state = new_state(precision);
    const auto batch = sets.subspan(first, std::min<u64>(batch_size_ * size, sets.size() - first));
    std::ranges::move(evaluate(batch, state), std::back_inserter(results));
  }
  for (u64 i = 0; precision == Precision::rough && i < results.size(); ++i) {
    if (is_within_single_precision(results[i])) continue;
    IntegrationState state = new_state(Precision::exact);
    results[i] = evaluate(sets.subspan(i * size, size), state).front();
  }
  return results;
}

Result Evaluator::evaluate_with_curvature(std::span<const double> set, Matrix& curvature) {
  curvature.clear();
  IntegrationState state = new_state(Precision::rough);
  const bool is_scored = unit_.streams.size() < kMaxScoredComponents;
  Result result = evaluate(set, state, is_scored ? &curvature : nullptr).front();
  if (is_within_single_precision(result)) return result;
  curvature.clear();
  return evaluate(set).front();
}

std::vector<Result> Evaluator::evaluate(std::span<const double> sets, IntegrationState& state,
                                        Matrix* curvature) {
  const u64 size = set_size(unit_);
  const u64 in_set = unit_.streams.size() + 1;
  std::vector<WorkUnit> units;
  std::vector<Component> components;
  for (u64 first = 0; first < sets.size(); first += size) {
    units.push_back(with_parameters(unit_, sets.subspan(first, size)));
    std::ranges::copy(components_of(units.back(), options_), std::back_inserter(components));
  }
  const std::vector<Sums> integrals = set_integrals(components, state);
  for (Component& component : components) {
    if (!options_.full_sum) allow_short_rules(component, state.precision);
  }
  std::vector<double> products(curvature != nullptr ? in_set * kSlots * in_set * kSlots : 0);
  std::vector<StarSums> means = engine_->sum_stars(components, in_set, state.precision, products);
  for (StarSums& mean : means) {
    for (double& value : mean.slot) value /= static_cast<double>(stars_.size());
  }
  if (curvature != nullptr) {
    *curvature = curvature_of(units.front(), components, integrals, means, products, stars_.size());
  }
  std::vector<Result> results(units.size());
  for (u64 i = 0; i < units.size(); ++i) {
    const auto own = [&](const auto& all) { return std::span(all).subspan(i * in_set, in_set); };
    results[i] = result_of(units[i], own(components), own(integrals), own(means));
    results[i].device = device_name_;
  }
  return results;
}

}  // namespace surewarp::separation
