#include <fmt/core.h>
#include <nlopt.h>

#include <algorithm>
#include <exception>
#include <limits>
#include <numbers>

#include "core/errors.hpp"
#include "separation/engines/evaluator.hpp"
#include "separation/files/checkpoint.hpp"
#include "separation/fit/search_space.hpp"
#include "separation/model/parameters.hpp"

namespace surewarp::separation {
namespace {

/// Gives the likelihood a curvature of about 1 along the search's coordinates.
constexpr double kObjectiveScale = 20;
constexpr double kConverged = 1e-11;
constexpr double kAgreement = 1e-7;
constexpr u64 kUsualEvaluations = 300;
constexpr int kMaxEvaluationsPerCoordinate = 60;
constexpr u32 kMaxStarts = 10'000;

/// Where one start ended.
struct Summit {
  double likelihood = kNoLikelihood;
  std::vector<double> set;
};

const Summit& highest(std::span<const Summit> summits) {
  return *std::ranges::max_element(summits, {}, &Summit::likelihood);
}

/// Local optima mostly differ in where one stream has settled. So every other start keeps the best
/// set so far and draws only one of its streams anew.
std::vector<double> next_start(const WorkUnit& unit, std::span<const Coordinate> coordinates,
                               std::span<const Summit> summits, u64 seed) {
  if (summits.empty()) return parameters_of(unit);
  const bool one_stream = summits.size() % 2 == 0 && unit.streams.size() > 1;
  const u64 stream = one_stream ? summits.size() / 2 % unit.streams.size() : 0;
  const u64 first = kBackgroundParameters + kStreamParameters * stream;
  std::vector<double> start = highest(summits).set;
  Draws draws(seed, summits.size());
  for (const Coordinate& coordinate : coordinates) {
    const bool in_stream =
        coordinate.index >= first && coordinate.index < first + kStreamParameters;
    if (in_stream || !one_stream) start[coordinate.index] = coordinate.random_value(draws);
  }
  return start;
}

/// One bounded quasi-Newton search.
class Climb {
 public:
  Climb(Evaluator& evaluator, std::span<const Coordinate> coordinates, std::function<void()> report)
      : evaluator_(&evaluator), coordinates_(coordinates), report_(std::move(report)) {}

  Summit from(const std::vector<double>& start) {
    const auto count = static_cast<unsigned>(coordinates_.size());
    const std::unique_ptr<nlopt_opt_s, void (*)(nlopt_opt)> search(
        nlopt_create(NLOPT_LD_LBFGS, count), nlopt_destroy);
    if (!search) throw std::bad_alloc();
    search_ = search.get();
    best_ = {kNoLikelihood, start};
    std::vector<double> point;
    for (int i = 0; const Coordinate& coordinate : coordinates_) {
      point.push_back(coordinate.from_value(start[coordinate.index]));
      nlopt_set_lower_bound(search_, i, coordinate.from_value(coordinate.range.min));
      nlopt_set_upper_bound(search_, i++, coordinate.from_value(coordinate.range.max));
    }
    nlopt_set_max_objective(search_, objective, this);
    nlopt_set_ftol_abs(search_, kConverged * kObjectiveScale);
    nlopt_set_maxeval(search_, kMaxEvaluationsPerCoordinate * static_cast<int>(count + 5));
    double value = 0;
    // A search that stalls still leaves its best point.
    const nlopt_result status = nlopt_optimize(search_, point.data(), &value);
    if (failure_) std::rethrow_exception(failure_);
    if (status == NLOPT_OUT_OF_MEMORY) throw std::bad_alloc();
    if (status == NLOPT_INVALID_ARGS) throw internal_error("NLopt refused the search");
    return best_;
  }

 private:
  /// NLopt is C, so no exception may leave this.
  static double objective(unsigned count, const double* point, double* gradient, void* context) {
    Climb& climb = *static_cast<Climb*>(context);
    try {
      return climb.height({point, count}, gradient);
    } catch (...) {
      climb.failure_ = std::current_exception();
      nlopt_force_stop(climb.search_);
      return kNoLikelihood;
    }
  }

  double height(std::span<const double> point, double* gradient) {
    report_();
    std::vector<double> set = best_.set;
    for (u64 i = 0; i < point.size(); ++i) {
      if (std::isnan(point[i])) {
        nlopt_force_stop(search_);
        return kNoLikelihood;
      }
      set[coordinates_[i].index] = coordinates_[i].to_value(point[i]);
    }
    const Result result = evaluator_->evaluate(set);
    for (u64 i = 0; gradient != nullptr && i < point.size(); ++i) {
      const u64 index = coordinates_[i].index;
      gradient[i] = kObjectiveScale * result.gradient[index] * coordinates_[i].slope(set[index]);
    }
    if (result.search_likelihood > best_.likelihood) best_ = {result.search_likelihood, set};
    return kObjectiveScale * result.search_likelihood;
  }

  Evaluator* evaluator_;
  std::span<const Coordinate> coordinates_;
  std::function<void()> report_;
  nlopt_opt search_ = nullptr;
  std::exception_ptr failure_;
  Summit best_;
};

std::string digest_of(const WorkUnit& unit, std::span<const Star> stars,
                      const FitOptions& options) {
  std::string search = fmt::format("{}\n", options.seed);
  for (const auto& [min, max, on] : unit.ranges) search += fmt::format("{} {} {}\n", min, max, on);
  return InputsDigest(unit, stars, options.model).with(search);
}

/// A checkpoint has a row for each finished start: its likelihood, then its parameters.
CheckpointFile::Rows rows_of(std::span<const Summit> summits) {
  CheckpointFile::Rows rows;
  for (const Summit& summit : summits) {
    std::vector<double>& row = rows.emplace_back(summit.set);
    row.insert(row.begin(), summit.likelihood);
  }
  return rows;
}

using Matrix = std::vector<std::vector<double>>;

/// Gauss-Jordan elimination in place. Fails unless the matrix is positive definite.
bool invert(Matrix& matrix) {
  for (u64 k = 0; k < matrix.size(); ++k) {
    const double pivot = std::exchange(matrix[k][k], 1);
    if (!(pivot > 0)) return false;
    for (double& value : matrix[k]) value /= pivot;
    for (u64 row = 0; row < matrix.size(); ++row) {
      if (row == k) continue;
      const double factor = std::exchange(matrix[row][k], 0);
      for (u64 i = 0; i < matrix.size(); ++i) matrix[row][i] -= factor * matrix[k][i];
    }
  }
  return true;
}

/// From differences of the gradient along `inside`, the coordinates that are not on a bound.
std::vector<double> errors_at(Evaluator& evaluator, const std::vector<double>& set,
                              std::span<const Coordinate> inside) {
  constexpr double kStep = 1e-4;
  const double scale = -std::numbers::ln10 * static_cast<double>(evaluator.stars().size());
  Matrix information;
  for (const Coordinate& along : inside) {
    evaluator.job().progress("estimating errors", information.size(), inside.size());
    std::vector<double> below = set;
    std::vector<double> above = set;
    below[along.index] = along.to_value(along.from_value(set[along.index]) - kStep);
    above[along.index] = along.to_value(along.from_value(set[along.index]) + kStep);
    const std::vector<double> from = evaluator.evaluate(below).gradient;
    const std::vector<double> to = evaluator.evaluate(above).gradient;
    std::vector<double>& row = information.emplace_back();
    for (const Coordinate& other : inside) {
      row.push_back(scale * (to[other.index] - from[other.index]) /
                    (above[along.index] - below[along.index]));
    }
  }
  std::vector errors(set.size(), std::numeric_limits<double>::quiet_NaN());
  if (invert(information)) {
    for (u64 i = 0; i < inside.size(); ++i) errors[inside[i].index] = sqrt(information[i][i]);
  } else {
    evaluator.job().warn("the stars do not determine every parameter, so no errors");
  }
  return errors;
}

Fit best_of(std::span<const Summit> summits, Evaluator& evaluator,
            std::span<const Coordinate> coordinates) {
  const Summit& best = highest(summits);
  if (best.likelihood == kNoLikelihood) {
    throw input_error("no start found parameters that give these stars a likelihood");
  }
  Fit fit{.unit = with_parameters(evaluator.unit(), best.set),
          .result = evaluator.evaluate(best.set),
          .on_bound = std::vector<bool>(best.set.size())};
  std::vector<Coordinate> inside;
  for (const Coordinate& coordinate : coordinates) {
    const double value = best.set[coordinate.index];
    fit.on_bound[coordinate.index] = value == coordinate.range.min || value == coordinate.range.max;
    if (!fit.on_bound[coordinate.index]) inside.push_back(coordinate);
  }
  fit.errors = errors_at(evaluator, best.set, inside);
  fit.agreeing_starts = static_cast<u32>(std::ranges::count_if(summits, [&](const Summit& summit) {
    return summit.likelihood >= best.likelihood - kAgreement;
  }));
  return fit;
}

}  // namespace

Fit fit(const WorkUnit& unit, std::span<const Star> stars, const FitOptions& options) {
  if (options.starts == 0 || options.starts > kMaxStarts) {
    throw input_error("{} starts; there must be 1 to {}", options.starts, kMaxStarts);
  }
  check_star_count(stars.size());
  check_layout(unit, "the work unit");
  check_parameters(unit, "the first start");
  const std::vector<Coordinate> coordinates = coordinates_of(unit, ranges_of(unit));
  Options model = options.model;
  model.expected_sets = options.starts * kUsualEvaluations;
  Evaluator evaluator(unit, stars, model);
  const Job& job = evaluator.job();
  if (unit.ranges.empty()) job.notice("the parameters have no ranges, so the usual ones apply");

  std::vector<Summit> summits;
  CheckpointFile checkpoint(job, options.checkpoint, "fit", digest_of(unit, stars, options),
                            [&] { return rows_of(summits); });
  for (const std::vector<double>& row : checkpoint.load()) {
    if (row.size() == 1 + set_size(unit)) summits.push_back({row[0], {row.begin() + 1, row.end()}});
  }
  if (!summits.empty()) job.notice(fmt::format("resuming after {} starts", summits.size()));
  Climb climb(evaluator, coordinates,
              [&] { job.progress("fitting", summits.size(), options.starts); });
  Fit best;
  checkpoint.guard([&] {
    while (summits.size() < options.starts) {
      summits.push_back(climb.from(next_start(unit, coordinates, summits, options.seed)));
      checkpoint.save_if_due();
    }
    best = best_of(std::span(summits).first(options.starts), evaluator, coordinates);
  });
  return best;
}

}  // namespace surewarp::separation
