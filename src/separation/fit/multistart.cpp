#include "separation/fit/multistart.hpp"

#include <algorithm>
#include <numbers>

#include "separation/model/parameters.hpp"

namespace surewarp::separation {
namespace {

/// A rough search seldom stops further than this below its optimum.
constexpr double kRoughShortfall = 1e-5;
/// In the natural log of the likelihood of all stars.
constexpr double kFarWorse = 5;

}  // namespace

Multistart::Multistart(Evaluator& evaluator, const WorkUnit& unit, u64 seed, bool grown,
                       GridCheck* check)
    : evaluator_(&evaluator),
      coordinates_(coordinates_of(unit)),
      given_(parameters_of(unit)),
      seed_(seed),
      grown_(grown),
      check_(check),
      best_{kNoLikelihood, given_} {
  if (!grown) return;
  // With next to no stars in it, one more stream never fits worse.
  std::vector<double> faint = given_;
  for (const Coordinate& coordinate : coordinates_) {
    if (coordinate.index == faint.size() - kStreamParameters)
      faint[coordinate.index] = coordinate.range.min;
  }
  consider({evaluator.evaluate(faint).front().search_likelihood, faint});
}

/// Local optima mostly differ in where one stream has settled. So every other start keeps the best
/// set so far and draws only one of its streams anew. If the model has just grown, half of the
/// starts draw only the new stream.
std::vector<double> Multistart::next_start() const {
  if (size() == 0) return given_;
  const u64 streams = evaluator_->unit().streams.size();
  const bool new_stream = grown_ && size() % 4 < 2;
  const bool one_stream = new_stream || (size() % 2 == 0 && streams > 1);
  const u64 turn = size() / (grown_ ? 4 : 2);
  const u64 stream = new_stream || !one_stream ? streams - 1 : turn % streams;
  const u64 first = kBackgroundParameters + kStreamParameters * stream;
  std::vector<double> start = new_stream ? given_ : best_.set;
  CounterRng rng(seed_, size() + (grown_ ? streams << 32U : 0));
  for (const Coordinate& coordinate : coordinates_) {
    const bool in_stream =
        coordinate.index >= first && coordinate.index < first + kStreamParameters;
    if (in_stream || !one_stream) start[coordinate.index] = coordinate.random_value(rng);
  }
  return start;
}

/// An angle that has run into a bound goes on from a turn further in, if its range allows.
LocalOptimum Multistart::climb(const std::vector<double>& start, Precision precision, double rival,
                               const std::function<void()>& report) {
  LocalOptimum end = find_local_optimum(*evaluator_, coordinates_, start, precision, rival, report);
  std::vector<double> turned = end.set;
  for (const Coordinate& coordinate : coordinates_) {
    constexpr double kTurn = 2 * std::numbers::pi;
    const SearchRange& range = coordinate.range;
    if (!coordinate.is_angle || range.max - range.min <= kTurn) continue;
    double& angle = turned[coordinate.index];
    if (angle == range.min || angle == range.max) angle += angle == range.min ? kTurn : -kTurn;
  }
  if (turned != end.set) {
    end = find_local_optimum(*evaluator_, coordinates_, turned, precision, rival, report);
  }
  if (precision == Precision::rough) {
    end.likelihood = evaluator_->evaluate(end.set).front().search_likelihood;
  }
  return end;
}

std::optional<LocalOptimum> Multistart::mirror_of(const LocalOptimum& optimum, u64 stream,
                                                  const std::function<void()>& report) {
  const auto image = mirror_image(optimum.set, stream, evaluator_->unit().wedge, coordinates_);
  if (!image) return std::nullopt;
  const double loss =
      optimum.likelihood - evaluator_->evaluate(*image, Precision::rough).front().search_likelihood;
  if (loss * evaluator_->log_likelihood_scale() > kFarWorse) return std::nullopt;
  return climb(*image, Precision::rough, kNoLikelihood, report);
}

LocalOptimum Multistart::search(const std::function<void()>& report) {
  LocalOptimum optimum = climb(next_start(), Precision::rough, rival(), report);
  const double gain = optimum.likelihood - rival();
  if (gain < -kRoughShortfall || fabs(gain) < kSameOptimum) return optimum;
  for (u64 stream = 0; gain > 0 && stream < evaluator_->unit().streams.size(); ++stream) {
    const auto mirror = mirror_of(optimum, stream, report);
    if (mirror && mirror->likelihood > optimum.likelihood + kSameOptimum) optimum = *mirror;
  }
  return climb(optimum.set, Precision::exact, rival(), report);
}

void Multistart::add(const LocalOptimum& optimum) {
  consider(optimum);
  likelihoods_.push_back(optimum.likelihood);
}

void Multistart::consider(const LocalOptimum& optimum) {
  const bool is_higher = optimum.likelihood > best_.likelihood;
  if (optimum.likelihood == kNoLikelihood || (best_is_sound_ && !is_higher)) return;
  const bool is_sound = check_ == nullptr || !check_->artefact_in(optimum.set);
  if (is_sound == best_is_sound_ ? !is_higher : !is_sound) return;
  best_ = optimum;
  best_is_sound_ = is_sound;
}

u32 Multistart::agreeing_starts() const {
  return static_cast<u32>(std::ranges::count_if(likelihoods_, [&](double likelihood) {
    return fabs(likelihood - best_.likelihood) <= kSameOptimum;
  }));
}

}  // namespace surewarp::separation
