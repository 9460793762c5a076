#pragma once

#include <memory>
#include <numbers>
#include <span>
#include <string>
#include <vector>

#include "core/interface.hpp"
#include "core/job.hpp"
#include "separation/engines/engine.hpp"
#include "separation/quadrature/grid.hpp"
#include "separation/quadrature/integrals.hpp"
#include "surewarp/separation.hpp"

namespace surewarp::separation {

using Matrix = std::vector<std::vector<double>>;

/// A stripe's stars and rules on the chosen device: what evaluating, fitting and simulating share.
class Evaluator : public Interface {
 public:
  Evaluator(const WorkUnit& unit, std::span<const Star> stars, const Options& options);

  [[nodiscard]] const WorkUnit& unit() const { return unit_; }
  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] const Convolution& convolution() const { return convolution_; }
  /// Neighbours lie together, so these are not in the order of the catalogue.
  [[nodiscard]] std::span<const PreparedStar> stars() const { return stars_; }
  [[nodiscard]] const Extent& extent() const { return grid_.extents().front(); }
  [[nodiscard]] const std::string& device_name() const { return device_name_; }

  /// Turns a `search_likelihood` into the natural log of the likelihood of all stars.
  [[nodiscard]] double log_likelihood_scale() const {
    return std::numbers::ln10 * static_cast<double>(stars_.size());
  }

  /// How many sets are worth evaluating together.
  [[nodiscard]] u64 batch_size() const { return batch_size_; }

  /// From here on, sets have this many streams, which must not be more than at first.
  void set_stream_count(u64 count) { unit_.streams.resize(count); }

  /// One result for each of any number of sets, which no other set changes by a bit. They must pass
  /// `check_parameters`, and there must be stars. A rough result has no component's own likelihood.
  [[nodiscard]] std::vector<Result> evaluate(std::span<const double> sets,
                                             Precision precision = Precision::exact);

  /// The same for one batch.
  [[nodiscard]] std::vector<Result> evaluate(std::span<const double> sets, IntegrationState& state,
                                             Matrix* curvature = nullptr);

  /// One rough result. `curvature` becomes about minus the Hessian of its likelihood, by the
  /// covariance of the stars' own gradients; or empty, for many streams or beyond single precision.
  [[nodiscard]] Result evaluate_with_curvature(std::span<const double> set, Matrix& curvature);

  /// The components of `unit`, which differs from ours only in its parameters, with their
  /// integrals. Refuses any that has no share of the stars.
  [[nodiscard]] std::vector<Component> normalised_components(const WorkUnit& unit);

 private:
  [[nodiscard]] double cpu_seconds() const;
  [[nodiscard]] u64 choose_batch_size() const;
  void open_engine();
  [[nodiscard]] IntegrationState new_state(Precision precision) const;
  std::vector<Sums> set_integrals(std::span<Component> components, IntegrationState& state);

  WorkUnit unit_;
  Options options_;
  Job job_;
  Convolution convolution_;
  std::vector<PreparedStar> stars_;
  Grid grid_;
  u64 batch_size_;
  std::unique_ptr<Engine> engine_;
  std::string device_name_;
};

}  // namespace surewarp::separation
