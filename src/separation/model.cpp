// The mean log10 likelihood of a stripe's stars under a mixture of a smooth halo and tidal streams:
// "statistical photometric parallax" (Cole et al. 2008; Weiss et al. 2018), as MilkyWay@home's
// application computes it. We depart from it in taking the normalising integrals by Gauss rules
// (quadrature/integrals.hpp), and in giving the gradient too.

#include <algorithm>
#include <atomic>
#include <tuple>

#include "core/errors.hpp"
#include "core/hash.hpp"
#include "core/os/file.hpp"
#include "core/os/memory.hpp"
#include "core/parallel.hpp"
#include "core/words.hpp"
#include "separation/engines/bundle.hpp"
#include "separation/engines/evaluator.hpp"
#include "separation/engines/simd.hpp"
#include "separation/files/checkpoint.hpp"
#include "separation/model/footprint.hpp"
#include "separation/model/parameters.hpp"

namespace surewarp::separation {
namespace {

/// Marks a model as being at work for as long as the result lives. Waiting instead would never end
/// for a call from the model's own callback.
std::shared_ptr<void> use_exclusively(std::atomic_flag& busy) {
  if (!busy.test_and_set()) return {&busy, [](std::atomic_flag* flag) { flag->clear(); }};
  throw input_error(
      "the model is already at work; it cannot be used from its own callback, or by two threads at "
      "once");
}

u64 count_sets(const WorkUnit& unit, std::span<const double> parameters) {
  const u64 size = set_size(unit);
  if (!parameters.empty() && parameters.size() % size == 0) return parameters.size() / size;
  throw input_error(
      "{} values are not a whole number of parameter sets: with {} streams a set has {}",
      parameters.size(), unit.streams.size(), size);
}

bool can_take(const WorkUnit& unit, std::span<const double> set) {
  try {
    check_parameters(with_parameters(unit, set), "");
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

class Model::State final : public Evaluator {
 public:
  State(const WorkUnit& unit, std::span<const Star> stars, const Options& options)
      : Evaluator(unit, stars, options), inputs(describe_inputs(unit, stars, options)) {}

  std::string inputs;
  std::atomic_flag busy;
};

Model::Model(const WorkUnit& unit, std::span<const Star> stars, const Options& options) {
  check_star_count(stars.size());
  const MemoryCap cap(options.run.memory);
  state_ = std::make_unique<State>(unit, stars, options);
  const Job& job = state_->job();
  if (const std::string fault = footprint_fault(job, unit, stars); !fault.empty()) {
    job.warn("the likelihood cannot be trusted, because " + fault);
  }
}

Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

std::vector<Result> Model::evaluate(std::span<const double> parameters,
                                    const Checkpoint& checkpoint) {
  const auto use = use_exclusively(state_->busy);
  const MemoryCap cap(state_->job().options().memory);
  const KeptThreads kept;
  const WorkUnit& unit = state_->unit();
  const u64 size = set_size(unit);
  const u64 count = count_sets(unit, parameters);
  for (u64 i = 0; i < count; ++i) {
    check_parameters(with_parameters(unit, parameters.subspan(i * size, size)),
                     fmt::format("parameter set {}", i + 1));
  }
  std::vector<Result> results = evaluate_bundle(*state_, parameters, checkpoint,
                                                checkpoint.path.empty() ? "" : digest(parameters));
  const auto failed = [](const Result& result) { return !result.fault.empty(); };
  const auto first = std::ranges::find_if(results, failed);
  if (first == results.end()) return results;
  const auto others = static_cast<u64>(std::count_if(first + 1, results.end(), failed));
  const std::string message =
      fmt::format("parameter set {} has no likelihood: {}{}", first - results.begin() + 1,
                  first->fault, others == 0 ? "" : "; likewise " + counted(others, "later set"));
  throw NoLikelihood(message, std::move(results));
}

Likelihoods Model::likelihoods(std::span<const double> parameters, bool rough) {
  const auto use = use_exclusively(state_->busy);
  const MemoryCap cap(state_->job().options().memory);
  const u64 size = set_size(state_->unit());
  Likelihoods all{std::vector(count_sets(state_->unit(), parameters), std::nan("")),
                  std::vector<double>(parameters.size())};
  std::vector<u64> taken;
  std::vector<double> sets;
  for (u64 i = 0; i < all.values.size(); ++i) {
    const auto set = parameters.subspan(i * size, size);
    if (!can_take(state_->unit(), set)) continue;
    taken.push_back(i);
    sets.insert(sets.end(), set.begin(), set.end());
  }
  const auto results = state_->evaluate(sets, rough ? Precision::rough : Precision::exact);
  for (u64 i = 0; i < taken.size(); ++i) {
    if (results[i].search_likelihood == kNoLikelihood) continue;
    all.values[taken[i]] = results[i].search_likelihood;
    std::ranges::copy(results[i].gradient, &all.gradients[taken[i] * size]);
  }
  return all;
}

std::vector<double> Model::density(std::span<const double> set, std::span<const Place> places) {
  const auto use = use_exclusively(state_->busy);
  const MemoryCap cap(state_->job().options().memory);
  const std::vector<Component> components =
      state_->normalised_components(with_parameters(state_->unit(), set));
  const u64 count = components.size();
  const Stripe stripe(state_->unit().wedge);
  const Convolution& convolution = state_->convolution();
  require_host_memory(places.size() * count * sizeof(double), "the model's densities");
  std::vector<double> densities(places.size() * count);
  parallel_ranges(state_->job().threads(), places.size(), 1024, [&](u64 begin, u64 end) {
    state_->job().progress("tabulating the model", begin, places.size());
    std::vector<Sums> sums(count);
    for (u64 i = begin; i < end; ++i) {
      const auto& [magnitude, mu, nu] = places[i];
      const double r = distance_at(magnitude);
      if (!std::isfinite(r + mu + nu)) throw input_error("place {} is not finite", i + 1);
      std::ignore = convolve_star(convolution.prepare(stripe.sight_line(mu, nu), r),
                                  convolution.table(), components, sums);
      const double volume =
          std::numbers::ln10 / 5 * r * r * r * std::cos(nu * kDegree) * kDegree * kDegree;
      for (u64 k = 0; k < count; ++k) {
        densities[i * count + k] =
            share_of(&components[k], volume * sums[k].slot[kValue]) / components[k].all_weights;
      }
    }
  });
  return densities;
}

std::vector<double> Model::membership(std::span<const double> set) {
  const auto use = use_exclusively(state_->busy);
  const MemoryCap cap(state_->job().options().memory);
  const std::vector<Component> components =
      state_->normalised_components(with_parameters(state_->unit(), set));
  const std::span<const PreparedStar> stars = state_->stars();
  const u64 count = components.size();
  require_host_memory(stars.size() * count * sizeof(double), "the stars' probabilities");
  std::vector<double> probabilities(stars.size() * count);
  parallel_ranges(state_->job().threads(), stars.size(), 1024, [&](u64 begin, u64 end) {
    state_->job().progress("separating the stars", begin, stars.size());
    std::vector<Sums> sums(count);
    for (u64 i = begin; i < end; ++i) {
      const double all_shares =
          convolve_star(stars[i], state_->convolution().table(), components, sums);
      const u64 number = stars[i].number;
      if (!(all_shares > 0))
        throw input_error("the model gives star {} no probability", number + 1);
      for (u64 k = 0; k < count; ++k) {
        probabilities[number * count + k] =
            share_of(&components[k], sums[k].slot[kValue]) / all_shares;
      }
    }
  });
  return probabilities;
}

std::string Model::digest(std::span<const double> parameters) const {
  return sha256(state_->inputs + std::string(bytes_of(parameters)));
}

}  // namespace surewarp::separation
