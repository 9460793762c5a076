#pragma once

#include <memory>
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

/// A stripe's stars and rules on the chosen device: what evaluating, fitting and simulating share.
class Evaluator : public Interface {
 public:
  Evaluator(const WorkUnit& unit, std::span<const Star> stars, const Options& options);

  [[nodiscard]] const WorkUnit& unit() const { return unit_; }
  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] const Convolution& convolution() const { return convolution_; }
  [[nodiscard]] std::span<const PreparedStar> stars() const { return stars_; }
  [[nodiscard]] const Extent& extent() const { return grid_.extents().front(); }
  [[nodiscard]] const std::string& device_name() const { return device_name_; }

  /// `set` must pass `check_parameters`, and there must be stars.
  [[nodiscard]] Result evaluate(std::span<const double> set);
  [[nodiscard]] Result evaluate(std::span<const double> set, IntegrationState& state);

  /// The components of `unit`, which differs from ours only in its parameters, with their
  /// integrals. Refuses any that has no share of the stars.
  [[nodiscard]] std::vector<Component> normalised_components(const WorkUnit& unit);

 private:
  [[nodiscard]] double cpu_seconds() const;
  void open_engine();
  [[nodiscard]] IntegrationState new_state() const;
  std::vector<Sums> set_integrals(std::span<Component> components, IntegrationState& state);

  WorkUnit unit_;
  Options options_;
  Job job_;
  Convolution convolution_;
  std::vector<PreparedStar> stars_;
  Grid grid_;
  std::unique_ptr<Engine> engine_;
  std::string device_name_;
};

}  // namespace surewarp::separation
