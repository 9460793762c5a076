#include "separation/fit/grid_check.hpp"

#include "separation/model/parameters.hpp"

namespace surewarp::separation {
namespace {

constexpr u32 kFinerBy = 4;
constexpr u32 kFineEnoughSteps = 4096;
constexpr double kUndercount = 1.1;
/// In the natural log of the likelihood of all stars.
constexpr double kTellingGain = 1;

WorkUnit with_finer_angles(WorkUnit unit) {
  for (Area& area : unit.areas) {
    for (Axis* axis : {&area.mu, &area.nu}) {
      if (axis->steps < kFineEnoughSteps) axis->steps *= kFinerBy;
    }
  }
  return unit;
}

}  // namespace

GridCheck::GridCheck(Evaluator& evaluator)
    : evaluator_(&evaluator),
      finer_(with_finer_angles(evaluator.unit()), evaluator.convolution(),
             evaluator.job().threads()),
      engine_(cpu_engine(evaluator.job(), {})) {}

std::optional<u64> GridCheck::artefact_in(const std::vector<double>& set) {
  const std::vector<double> integrals = evaluator_->evaluate(set).front().stream_integral;
  const std::vector<Component> components =
      components_of(with_parameters(evaluator_->unit(), set), {});
  const auto streams = std::span(components).subspan(1);
  IntegrationState state{
      {}, [&](u64 /*done*/, u64 /*total*/) { evaluator_->job().poll(); }, Precision::rough};
  const std::vector<Sums> finer = integrate(*engine_, finer_, streams, false, state);
  for (u64 k = 0; k < streams.size(); ++k) {
    const double ratio = finer[k].slot[kValue] / integrals[k];
    const double stars = static_cast<double>(evaluator_->stars().size()) * streams[k].weight /
                         streams[k].all_weights;
    // The stream truly holds `ratio` times as many stars as the likelihood charges it for.
    if (ratio > kUndercount && stars * (ratio - 1) > kTellingGain) return k;
  }
  return std::nullopt;
}

}  // namespace surewarp::separation
