#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/job.hpp"
#include "mersenne/methods/recurrence.hpp"
#include "surewarp/mersenne.hpp"

namespace surewarp::mersenne {

/// Makes the arithmetic with a transform of at least `min_words`; null if there is none.
using ArithmeticFactory = std::function<std::unique_ptr<Arithmetic>(u64 min_words)>;

/// For when retries are used up; `where` is such as "in stage 2".
[[nodiscard]] Error device_at_fault(u64 exponent, std::string_view where);

/// A stretch of iterations, and who watches it. Any of the functions may be empty.
struct Stage {
  std::string name;
  u64 last_iteration = 0;
  std::function<void(const Report&)> on_report;
  u64 report_step = 0;
  /// The next iteration whose value `on_waypoint` wants. It gets one again after a rollback.
  std::function<u64(u64 after)> next_waypoint;
  std::function<void(u64 iteration, Residue unverified)> on_waypoint;
};

/// Iterates in spans, checks each, and recovers from what the device gets wrong.
class CheckedRun {
 public:
  /// Refuses a device that fails the self-test.
  CheckedRun(const Job& job, u64 exponent, ArithmeticFactory factory);

  void begin(Stage stage) { stage_ = std::move(stage); }

  /// Goes from the verified `state` to iteration `target`, a whole number of blocks on, and
  /// shows each verified state to `on_verified`. If cancelled, it throws after such a state.
  [[nodiscard]] State advance(const Recurrence& recurrence, State state, u64 target,
                              const std::function<void(const State&)>& on_verified);

  /// The value at iteration `target`, any number of squarings after a verified one.
  [[nodiscard]] Residue square_to(State state, u64 target);

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] u64 exponent() const { return exponent_; }
  [[nodiscard]] Arithmetic& arithmetic() const { return *arithmetic_; }

  /// As `Arithmetic::read`, with a second try.
  [[nodiscard]] std::optional<Residue> read(Register from);

  void count_errors(u64 errors) { errors_ += errors; }
  [[nodiscard]] u64 errors() const { return errors_; }

  /// An unfinished result at `state`, with this run's figures.
  [[nodiscard]] Result result_at(const State& state) const;

 private:
  /// The state at `end`, or sooner if time is up or the caller cancels; zeros if it is garbage.
  State run_span(const Recurrence& recurrence, const State& from, u64 end);
  [[nodiscard]] u64 next_stop(u64 after) const;
  void visit(u64 iteration);
  bool verify(const Recurrence& recurrence, const State& from, const State& to);
  void recover(std::string_view where, double round_off);
  void explain(const State& wrong, const State& right) const;
  void report(Report::Status status, u64 iteration, u64 res64, double round_off) const;
  [[nodiscard]] double microseconds_per_iteration() const;

  const Job& job_;
  u64 exponent_;
  ArithmeticFactory factory_;
  std::unique_ptr<Arithmetic> arithmetic_;
  Stage stage_;
  u64 span_length_;
  u64 max_span_length_;
  u64 pace_ = 1;  // iterations between looks at the clock and the caller
  u64 errors_ = 0;
  int failures_running_ = 0;
  int lengthenings_ = 0;
  bool cancelled_ = false;
  u64 iterations_timed_ = 0;
  double seconds_iterating_ = 0;
};

}  // namespace surewarp::mersenne
