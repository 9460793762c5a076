#include "separation/fit/local_search.hpp"

#include <algorithm>

#include "core/os/memory.hpp"
#include "separation/fit/trust_region.hpp"

namespace surewarp::separation {
namespace {

struct Accuracy {
  double least_gain;  // that is worth a step
  double noise;       // in the difference of two likelihoods
};

constexpr Accuracy kRoughSearch{1e-8, 3e-7};
constexpr Accuracy kExactSearch{1e-12, 1e-13};
/// Along the search's coordinates. It stands in where the stars give none.
constexpr double kUsualCurvature = 0.05;
constexpr double kLeastDamping = 1e-11;
/// Short, so that a search looks near its start first.
constexpr double kFirstRadius = 0.25;
constexpr double kGreatestRadius = 1;
constexpr u64 kMaxStepsPerCoordinate = 20;
/// Several steps in a row that would each make up less than this part of a shortfall end a search.
constexpr double kHopelessPart = 1e-3;
constexpr u32 kHopelessSteps = 3;
constexpr double kFarBelow = 1e-3;

struct Point {
  std::vector<double> set;
  double likelihood = kNoLikelihood;
  std::vector<double> gradient;  // by the coordinates, as is the curvature
  Matrix curvature;
};

/// A move, and how much the gradient fell along it.
struct Secant {
  std::vector<double> move;
  std::vector<double> fall;
};

/// The BFGS update, with Powell's damping to keep the curvature positive.
void correct(Matrix& curvature, const Secant& secant) {
  const std::vector<double> expected = product_of(curvature, secant.move);
  const double before = inner(expected, secant.move);
  if (!(before > 0)) return;
  const double seen = inner(secant.fall, secant.move);
  const double after = std::max(seen, before / 5);
  std::vector<double> fall = secant.fall;
  for (u64 i = 0; after > seen && i < fall.size(); ++i) {
    fall[i] = std::lerp(expected[i], fall[i], (before - after) / (before - seen));
  }
  for (u64 i = 0; i < fall.size(); ++i) {
    const double added = fall[i] / after;
    const double taken = expected[i] / before;
    for (u64 j = 0; j < fall.size(); ++j) {
      curvature[i][j] += (added * fall[j]) - (taken * expected[j]);
    }
  }
}

class Search {
 public:
  Search(Evaluator& evaluator, std::span<const Coordinate> coordinates, Precision precision,
         const std::function<void()>& report)
      : evaluator_(&evaluator),
        coordinates_(coordinates),
        precision_(precision),
        accuracy_(precision == Precision::rough ? kRoughSearch : kExactSearch),
        report_(&report) {}

  LocalOptimum run(std::vector<double> start, double rival) {
    for (const Coordinate& own : coordinates_) {
      start[own.index] = std::clamp(start[own.index], own.range.min, own.range.max);
    }
    begin_at(start);
    bool was_idle = false;
    u32 hopeless = 0;
    for (u64 left = kMaxStepsPerCoordinate * (coordinates_.size() + 5); left > 0; --left) {
      const Step step = next_step();
      // One more step may show that the curvature was too high.
      if (!(step.gain > accuracy_.least_gain / (was_idle ? 1 : 100))) break;
      was_idle = step.gain <= accuracy_.least_gain;
      const double shortfall = std::min(rival - here_.likelihood, kFarBelow);
      hopeless = step.gain < kHopelessPart * shortfall ? hopeless + 1 : 0;
      if (hopeless == kHopelessSteps) break;
      attempt(step);
    }
    return {here_.likelihood, here_.set};
  }

 private:
  Point visit(std::vector<double> set, Precision precision) {
    (*report_)();
    Matrix by_values;
    const Result result = precision == Precision::rough
                              ? evaluator_->evaluate_with_curvature(set, by_values)
                              : evaluator_->evaluate(set).front();
    Point point{std::move(set), result.search_likelihood};
    const auto slope_of = [&](const Coordinate& own) { return own.slope(point.set[own.index]); };
    for (const Coordinate& own : coordinates_) {
      point.gradient.push_back(result.gradient[own.index] * slope_of(own));
      if (by_values.empty()) continue;
      std::vector<double>& row = point.curvature.emplace_back();
      for (const Coordinate& other : coordinates_) {
        row.push_back(by_values[own.index][other.index] * slope_of(own) * slope_of(other));
      }
    }
    return point;
  }

  void begin_at(const std::vector<double>& start) {
    const u64 count = coordinates_.size();
    require_host_memory(2 * count * count * sizeof(double), "the search");
    here_ = visit(start, Precision::rough);
    curvature_ = here_.curvature;
    for (u64 i = curvature_.size(); i < count; ++i)
      curvature_.emplace_back(count)[i] = kUsualCurvature;
    if (precision_ == Precision::exact) here_ = visit(start, precision_);
  }

  Step next_step() {
    std::vector<Room> room;
    for (const Coordinate& own : coordinates_) {
      const double place = own.from_value(here_.set[own.index]);
      room.push_back(
          {own.from_value(own.range.min) - place, own.from_value(own.range.max) - place});
    }
    const auto step_from = [&](double damping) {
      return step_within(evaluator_->job(), curvature_, here_.gradient, room, radius_, damping);
    };
    Step step = step_from(std::max(damping_ / 8, kLeastDamping));
    if (!(step.gain > accuracy_.least_gain)) step = step_from(kLeastDamping);
    damping_ = step.damping;
    return step;
  }

  void attempt(const Step& step) {
    std::vector<double> set = here_.set;
    for (u64 i = 0; const Coordinate& own : coordinates_) {
      set[own.index] = own.to_value(own.from_value(set[own.index]) + step.move[i++]);
    }
    Point there = visit(std::move(set), precision_);
    // Over a short step, the gradients give the gain better than the likelihoods do.
    double gain = there.likelihood - here_.likelihood;
    const double by_slopes =
        (inner(here_.gradient, step.move) + inner(there.gradient, step.move)) / 2;
    if (fabs(gain - by_slopes) < accuracy_.noise) gain = by_slopes;
    if (!(gain > step.gain / 4)) radius_ = step.length / (gain > 0 ? 2 : 3);
    if (gain > step.gain * 0.6) radius_ = std::clamp(2 * step.length, radius_, kGreatestRadius);
    if (!(gain > 0)) return;

    Secant secant{step.move, here_.gradient};
    for (u64 i = 0; i < secant.fall.size(); ++i) secant.fall[i] -= there.gradient[i];
    here_ = std::move(there);
    // Close to the maximum the updates add up instead, which converges faster.
    if (precision_ == Precision::exact && gain > kRoughSearch.least_gain) {
      here_.curvature = visit(here_.set, Precision::rough).curvature;
    }
    if (!here_.curvature.empty()) curvature_ = std::move(here_.curvature);
    correct(curvature_, secant);
  }

  Evaluator* evaluator_;
  std::span<const Coordinate> coordinates_;
  Precision precision_;
  Accuracy accuracy_;
  const std::function<void()>* report_;
  Point here_;
  Matrix curvature_;
  double radius_ = kFirstRadius;
  double damping_ = 0;
};

}  // namespace

LocalOptimum find_local_optimum(Evaluator& evaluator, std::span<const Coordinate> coordinates,
                                const std::vector<double>& start, Precision precision, double rival,
                                const std::function<void()>& report) {
  return Search(evaluator, coordinates, precision, report).run(start, rival);
}

}  // namespace surewarp::separation
