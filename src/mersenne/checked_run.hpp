#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/job.hpp"
#include "mersenne/recurrence.hpp"

namespace surewarp::mersenne {

/// Makes the arithmetic with a transform of at least `min_words`; null if there is none.
using ArithmeticFactory = std::function<std::unique_ptr<Arithmetic>(u64 min_words)>;

/// Iterates in spans, checks each, and recovers from what the device gets wrong.
class CheckedRun {
 public:
  CheckedRun(const Job& job, u64 exponent, u64 last_iteration, ArithmeticFactory factory);

  /// Goes from the verified `state` to iteration `target`, a whole number of blocks on, and
  /// shows each verified state to `on_verified`. If cancelled, it throws after such a state.
  [[nodiscard]] State advance(const Recurrence& recurrence, State state, u64 target,
                              const std::function<void(const State&)>& on_verified);

  [[nodiscard]] Arithmetic& arithmetic() const { return *arithmetic_; }
  [[nodiscard]] u64 errors() const { return errors_; }
  [[nodiscard]] double microseconds_per_iteration() const;

 private:
  /// The state at `end`, or sooner if time is up or the caller cancels; nothing if it is garbage.
  std::optional<State> run_span(const Recurrence& recurrence, const State& from, u64 end);
  bool verify(const Recurrence& recurrence, const State& from, const State& to);
  void recover(const State& verified, double round_off);

  const Job& job_;
  u64 exponent_;
  u64 last_iteration_;
  std::string stage_;
  ArithmeticFactory factory_;
  std::unique_ptr<Arithmetic> arithmetic_;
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
