#include "separation/fit/uncertainty.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <numbers>
#include <numeric>
#include <utility>

#include "separation/fit/trust_region.hpp"

namespace surewarp::separation {
namespace {

// In this file, each parameter is measured from its best value in units of its span.

/// The variance of a parameter that is equally likely anywhere in its span.
constexpr double kFlatVariance = 1.0 / 12;
constexpr double kWidestVariance = 1.0 / 4;
/// A parameter that moves less than this part as far as the main one is not in a flat direction.
constexpr double kLeastPart = 0.05;
constexpr double kOneSigma = 0.682689492137;

/// Zeroes `matrix[p][q]` by a plane rotation, which the rows of `vectors` follow.
void jacobi_rotation(Matrix& matrix, Matrix& vectors, u64 p, u64 q) {
  const double angle = std::atan(2 * matrix[p][q] / (matrix[q][q] - matrix[p][p])) / 2;
  const auto turn = [c = std::cos(angle), s = std::sin(angle)](double& a, double& b) {
    const double first = (c * a) - (s * b);
    b = (s * a) + (c * b);
    a = first;
  };
  for (auto& row : matrix) turn(row[p], row[q]);
  for (u64 i = 0; i < matrix.size(); ++i) {
    turn(matrix[p][i], matrix[q][i]);
    turn(vectors[p][i], vectors[q][i]);
  }
}

/// Jacobi's method. Leaves the eigenvalues on the diagonal, and returns their vectors as rows.
Matrix eigenvectors_of(const Job& job, Matrix& matrix) {
  Matrix vectors(matrix.size(), std::vector<double>(matrix.size()));
  for (u64 i = 0; i < matrix.size(); ++i) vectors[i][i] = 1;
  for (bool turned = true; std::exchange(turned, false);) {
    for (u64 p = 0; p < matrix.size(); ++p) {
      job.poll();
      for (u64 q = p + 1; q < matrix.size(); ++q) {
        // A curvature far below 1 is as good as none.
        const double scale = sqrt((1 + fabs(matrix[p][p])) * (1 + fabs(matrix[q][q])));
        if (!(fabs(matrix[p][q]) > 1e-7 * scale)) continue;
        jacobi_rotation(matrix, vectors, p, q);
        turned = true;
      }
    }
  }
  return vectors;
}

/// The mean of t^2 between `low` <= 0 and `high` >= 0, under exp(-slope t - curvature t^2 / 2).
double second_moment(double slope, double curvature, double low, double high) {
  constexpr int kPoints = 2000;
  if (curvature > 0) {
    low = std::max(low, -9 / sqrt(curvature));
    high = std::min(high, 9 / sqrt(curvature));
  }
  if (slope > 0) high = std::min(high, 40 / slope);
  double total = 0;
  double moment = 0;
  for (int i = 0; i < kPoints; ++i) {
    const double t = std::lerp(low, high, (i + 0.5) / kPoints);
    const double density = std::exp(-t * (slope + (curvature * t / 2)));
    total += density;
    moment += density * t * t;
  }
  return moment / total;
}

/// The Feldman-Cousins interval for the mean of a unit Gaussian that gave `seen`, where the mean
/// lies between `low` <= 0 and `high` >= 0, and its best value there is 0.
std::array<double, 2> unified_interval(double seen, double low, double high) {
  const auto is_accepted = [&](double mean) {
    const double ratio = mean * (mean - (2 * seen));  // twice the log of the likelihood ratio
    // The chance, on one side of the mean, of an observation with a lower ratio.
    const auto chance = [&](double room) {
      const double reach = sqrt(ratio) <= room ? sqrt(ratio) : ((ratio / room) + room) / 2;
      return std::erf(reach / std::numbers::sqrt2) / 2;
    };
    return chance(mean - low) + chance(high - mean) <= kOneSigma;
  };
  std::array ends{std::max(low, -2.0), std::min(high, 2.0)};
  for (double& end : ends) {
    double inside = 0;
    for (int step = 0; step < 50 && !is_accepted(end); ++step) {
      const double middle = std::midpoint(inside, end);
      (is_accepted(middle) ? inside : end) = middle;
    }
  }
  return ends;
}

/// The covariance, built up from directions that vary independently.
class Spread {
 public:
  Spread(const QuadraticForm& form, const std::vector<double>& set,
         std::span<const Coordinate> coordinates)
      : information_(form.information),
        covariance_(coordinates.size(), std::vector<double>(coordinates.size())),
        firm_variance_(coordinates.size()) {
    for (u64 i = 0; i < coordinates.size(); ++i) {
      const Coordinate& own = coordinates[i];
      const double low = (own.range.min - set[own.index]) / own.span;
      const double high = (own.range.max - set[own.index]) / own.span;
      // At a maximum, only a bound can hold against a slope.
      const double slope = form.slope[i] * own.span;
      limits_.push_back(
          {low, high, (low == 0 && slope < 0) || (high == 0 && slope > 0) ? slope : 0});
      for (u64 j = 0; j < coordinates.size(); ++j)
        information_[i][j] *= own.span * coordinates[j].span;
    }
  }

  void solve(const Job& job) {
    std::vector<u64> inside;
    for (u64 i = 0; i < limits_.size(); ++i) {
      if (!limits_[i].on_bound()) inside.push_back(i);
    }
    add_inside(job, inside);
    for (u64 i = 0; i < limits_.size(); ++i) {
      if (limits_[i].on_bound()) add_on_bound(i);
    }
    for (const u64 i : inside) cut_at_bounds(i);
    for (u64 i = 0; i < limits_.size(); ++i) limits_[i].interval = own_interval(i, 1);
  }

  [[nodiscard]] double covariance(u64 i, u64 j) const { return covariance_[i][j]; }

  /// Each end shrinks as far as it goes with another parameter whose bounds shorten its interval.
  [[nodiscard]] std::array<double, 2> interval(u64 i) const {
    std::array scales{1.0, 1.0};
    for (u64 j = 0; j < limits_.size(); ++j) {
      const double shared =
          covariance_[i][j] * covariance_[i][j] / (covariance_[i][i] * covariance_[j][j]);
      for (u64 side = 0; j != i && side < 2; ++side) {
        const double end = limits_[j].interval[covariance_[i][j] > 0 ? side : 1 - side];
        scales[side] *= std::lerp(1.0, end * end / covariance_[j][j], std::min(shared, 1.0));
      }
    }
    return {own_interval(i, scales[0])[0], own_interval(i, scales[1])[1]};
  }

  /// Of each, the parameters whose variance is mostly its doing, the main one first.
  [[nodiscard]] std::vector<std::vector<u64>> flat_directions() const {
    std::vector<std::vector<u64>> directions;
    for (const std::vector<double>& variances : flat_variances_) {
      std::vector<u64>& moving = directions.emplace_back(variances.size());
      std::iota(moving.begin(), moving.end(), 0);
      std::ranges::stable_sort(moving, std::greater(), [&](u64 i) { return variances[i]; });
      std::erase_if(moving, [&, main = moving.front()](u64 i) {
        return i != main && variances[i] < std::max(firm_variance_[i],
                                                    kLeastPart * kLeastPart * variances[main]);
      });
    }
    return directions;
  }

 private:
  struct Limits {
    double low = 0;
    double high = 0;
    double slope = 0;
    double added_information = 0;      // by its own bounds
    std::array<double, 2> interval{};  // likewise

    [[nodiscard]] bool on_bound() const { return low == 0 || high == 0; }
  };

  [[nodiscard]] std::array<double, 2> own_interval(u64 i, double variance_scale) const {
    const Limits& own = limits_[i];
    const double information = std::max((1 / covariance_[i][i]) - own.added_information, 1.0);
    const double sigma = sqrt(std::max(variance_scale, 1e-12) / information);
    const auto [low, high] = unified_interval(own.slope * sigma, own.low / sigma, own.high / sigma);
    return {low * sigma, high * sigma};
  }

  void add_square(const std::vector<double>& direction, double variance) {
    for (u64 i = 0; i < direction.size(); ++i) {
      for (u64 j = 0; j < direction.size(); ++j)
        covariance_[i][j] += direction[i] * direction[j] * variance;
    }
  }

  void add_direction(std::vector<double> direction, double variance, bool is_flat) {
    add_square(direction, variance);
    for (u64 i = 0; i < direction.size(); ++i) {
      direction[i] *= direction[i] * variance;
      if (!is_flat) firm_variance_[i] += direction[i];
    }
    if (is_flat) flat_variances_.push_back(std::move(direction));
  }

  void add_inside(const Job& job, const std::vector<u64>& inside) {
    Matrix block(inside.size());
    for (u64 row = 0; row < inside.size(); ++row) {
      for (const u64 j : inside) block[row].push_back(information_[inside[row]][j]);
    }
    const Matrix vectors = eigenvectors_of(job, block);
    for (u64 k = 0; k < inside.size(); ++k) {
      std::vector<double> direction(limits_.size());
      for (u64 i = 0; i < inside.size(); ++i) direction[inside[i]] = vectors[k][i];
      const double variance = 1 / std::max(block[k][k], 1 / kWidestVariance);
      add_direction(std::move(direction), variance, variance > kFlatVariance);
    }
  }

  /// As it moves inward, the parameters added so far follow the ridge of the likelihood.
  void add_on_bound(u64 bounded) {
    const std::vector<double>& coupling = information_[bounded];
    std::vector<double> ridge(limits_.size());
    for (u64 i = 0; i < ridge.size(); ++i)
      ridge[i] = i == bounded ? 1 : -inner(covariance_[i], coupling);
    const double curvature = std::max(inner(ridge, coupling), 0.0);
    Limits& own = limits_[bounded];
    const double variance =
        second_moment(fabs(own.slope), curvature, 0, std::min(own.high - own.low, 1.0));
    own.added_information = (1 / variance) - curvature;
    add_direction(std::move(ridge), variance,
                  second_moment(fabs(own.slope), curvature, 0, 1) > kFlatVariance);
  }

  void cut_at_bounds(u64 i) {
    const std::vector<double> column = covariance_[i];
    const double before = column[i];
    const double after = second_moment(0, 1 / before, limits_[i].low, limits_[i].high);
    limits_[i].added_information = (1 / after) - (1 / before);
    add_square(column, (after - before) / (before * before));
  }

  Matrix information_;
  Matrix covariance_;
  std::vector<Limits> limits_;
  std::vector<double> firm_variance_;  // from the directions that are not flat
  Matrix flat_variances_;              // what each flat direction adds to each parameter's
};

}  // namespace

QuadraticForm quadratic_form(Evaluator& evaluator, const std::vector<double>& set,
                             std::span<const Coordinate> coordinates) {
  constexpr double kStep = 1e-4;
  const u64 count = coordinates.size();
  evaluator.job().progress("estimating errors", 0, count);
  require_host_memory(12 * set.size() * set.size() * sizeof(double), "estimating errors");
  std::vector<double> sets = set;
  for (const Coordinate& along : coordinates) {
    for (const double step : {-kStep, kStep}) {
      sets.insert(sets.end(), set.begin(), set.end());
      sets[sets.size() - set.size() + along.index] =
          along.to_value(along.from_value(set[along.index]) + step);
    }
  }
  const std::vector<Result> results = evaluator.evaluate(sets);
  const double scale = evaluator.log_likelihood_scale();
  QuadraticForm form{std::vector<double>(count), Matrix(count, std::vector<double>(count))};
  for (u64 i = 0; i < count; ++i) {
    const u64 index = coordinates[i].index;
    form.slope[i] = scale * results[0].gradient[index];
    const auto usable = [&](u64 k) {
      return results[k].search_likelihood == kNoLikelihood ? 0 : k;
    };
    const u64 below = usable((2 * i) + 1);
    const u64 above = usable((2 * i) + 2);
    const double distance = sets[(above * set.size()) + index] - sets[(below * set.size()) + index];
    for (u64 j = 0; j < count; ++j) {
      const u64 other = coordinates[j].index;
      const double half = scale *
                          (results[below].gradient[other] - results[above].gradient[other]) /
                          (2 * distance);
      if (!std::isfinite(half)) continue;
      form.information[i][j] += half;
      form.information[j][i] += half;
    }
  }
  return form;
}

void set_uncertainty(const Job& job, const QuadraticForm& form, const std::vector<double>& set,
                     std::span<const Coordinate> coordinates, Fit& fit) {
  constexpr double kNone = std::numeric_limits<double>::quiet_NaN();
  Spread spread(form, set, coordinates);
  spread.solve(job);
  fit.errors.assign(set.size(), kNone);
  fit.intervals.assign(set.size(), {kNone, kNone});
  fit.covariance.assign(set.size() * set.size(), 0);
  for (u64 i = 0; i < coordinates.size(); ++i) {
    const Coordinate& own = coordinates[i];
    double* row = &fit.covariance[own.index * set.size()];
    for (u64 j = 0; j < coordinates.size(); ++j) {
      row[coordinates[j].index] = spread.covariance(i, j) * (own.span * coordinates[j].span);
    }
    if (!fit.on_bound[own.index]) fit.errors[own.index] = sqrt(row[own.index]);
    const auto [low, high] = spread.interval(i);
    fit.intervals[own.index] = {std::max(set[own.index] + (low * own.span), own.range.min),
                                std::min(set[own.index] + (high * own.span), own.range.max)};
  }
  for (const std::vector<u64>& moving : spread.flat_directions()) {
    std::vector<std::size_t>& indices = fit.flat_directions.emplace_back();
    for (const u64 i : moving) {
      const u64 index = indices.emplace_back(coordinates[i].index);
      fit.errors[index] = kNone;
      fit.intervals[index] = {kNone, kNone};
    }
  }
}

void admit_other_maximum(const std::vector<double>& set, double loss, Fit& fit) {
  if (!(2 * loss < 1)) return;
  const std::vector<double> best = parameters_of(fit.unit);
  const std::vector<SearchRange> ranges = ranges_of(fit.unit);
  for (u64 i = 0; i < set.size(); ++i) {
    auto& [low, high] = fit.intervals[i];
    const double reach = fit.errors[i] * sqrt(1 - (2 * std::max(loss, 0.0)));
    // A parameter that has hardly moved keeps its interval, which allows for bounds.
    if (std::isnan(reach) || fabs(set[i] - best[i]) + reach < 1.05 * fit.errors[i]) continue;
    low = std::min(low, std::max(set[i] - reach, ranges[i].min));
    high = std::max(high, std::min(set[i] + reach, ranges[i].max));
  }
}

}  // namespace surewarp::separation
