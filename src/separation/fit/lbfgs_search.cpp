#include "separation/fit/lbfgs_search.hpp"

#include <nlopt.h>

#include <exception>

#include "core/errors.hpp"

namespace surewarp::separation {
namespace {

/// Gives the likelihood a curvature of about 1 along the search's coordinates.
constexpr double kObjectiveScale = 20;
constexpr double kConverged = 1e-11;
constexpr int kMaxEvaluationsPerCoordinate = 60;

class LbfgsSearch {
 public:
  LbfgsSearch(Evaluator& evaluator, std::span<const Coordinate> coordinates,
              std::function<void()> report)
      : evaluator_(&evaluator), coordinates_(coordinates), report_(std::move(report)) {}

  LocalOptimum from(const std::vector<double>& start) {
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
    LbfgsSearch& self = *static_cast<LbfgsSearch*>(context);
    try {
      return self.scaled_likelihood({point, count}, gradient);
    } catch (...) {
      self.failure_ = std::current_exception();
      nlopt_force_stop(self.search_);
      return kNoLikelihood;
    }
  }

  double scaled_likelihood(std::span<const double> point, double* gradient) {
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
  LocalOptimum best_;
};

}  // namespace

LocalOptimum find_local_optimum(Evaluator& evaluator, std::span<const Coordinate> coordinates,
                                const std::vector<double>& start, std::function<void()> report) {
  return LbfgsSearch(evaluator, coordinates, std::move(report)).from(start);
}

}  // namespace surewarp::separation
