#include "mersenne/methods/checked_run.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/errors.hpp"
#include "core/stopwatch.hpp"

namespace surewarp::mersenne {
namespace {

// The first span is short, to show a faulty device at once. The longest makes a check of 1000
// squarings cost 0.1%.
constexpr u64 kFirstSpan = 2000;
constexpr u64 kSpanGrowth = 50;
constexpr u64 kLongestSpan = 1'000'000;
constexpr double kLongestSpanSeconds = 600;
constexpr double kSecondsBetweenLooks = 0.1;

constexpr int kMaxFailuresRunning = 3;
constexpr int kMaxLengthenings = 2;
constexpr double kHighRoundOff = 0.45;

}  // namespace

Error device_at_fault(u64 exponent, std::string_view where) {
  return check_error(
      "M{} keeps failing its check {}, so the device computes wrongly; look at its clocks, cooling "
      "and memory, or resume on another",
      exponent, where);
}

CheckedRun::CheckedRun(const Job& job, u64 exponent, ArithmeticFactory factory)
    : job_(job),
      exponent_(exponent),
      factory_(std::move(factory)),
      arithmetic_(factory_(0)),
      span_length_(kFirstSpan),
      max_span_length_(kLongestSpan) {
  if (arithmetic_->transform_words() == 0) return;
  while (!passes_self_test(*arithmetic_, exponent)) {
    job_.notice("the self-test failed");
    recover("at the start", arithmetic_->take_round_off());
  }
  failures_running_ = 0;
}

double CheckedRun::microseconds_per_iteration() const {
  return 1e6 * seconds_iterating_ / static_cast<double>(std::max<u64>(iterations_timed_, 1));
}

Result CheckedRun::result_at(const State& state) const {
  return {.iteration = state.iteration,
          .res64 = low_64_bits(state.value),
          .errors = errors_,
          .transform_words = arithmetic_->transform_words(),
          .microseconds_per_iteration = microseconds_per_iteration()};
}

void CheckedRun::report(Report::Status status, u64 iteration, u64 res64, double round_off) const {
  if (!stage_.on_report) return;
  stage_.on_report({status, iteration, stage_.last_iteration, res64, errors_,
                    microseconds_per_iteration(), round_off});
}

State CheckedRun::advance(const Recurrence& recurrence, State state, u64 target,
                          const std::function<void(const State&)>& on_verified) {
  std::optional<State> failed;
  while (state.iteration < target) {
    // A failed span is redone to the same end, so that the two can be compared.
    const u64 end =
        failed ? failed->iteration
               : std::min(target, state.iteration + round_up(span_length_, recurrence.block()));
    State next = run_span(recurrence, state, end);
    const double round_off = arithmetic_->take_round_off();
    if (verify(recurrence, state, next)) {
      state = std::move(next);
      if (failed) explain(*std::exchange(failed, std::nullopt), state);
      failures_running_ = 0;
      span_length_ = std::min(span_length_ * kSpanGrowth, max_span_length_);
      on_verified(state);
      report(Report::Status::verified, state.iteration, low_64_bits(state.value), round_off);
    } else {
      report(Report::Status::failed, next.iteration, low_64_bits(next.value), round_off);
      job_.notice(fmt::format("the check failed; back to iteration {}", state.iteration));
      recover(fmt::format("after iteration {}", state.iteration), round_off);
      failed = std::move(next);
    }
    if (cancelled_) {
      throw Error(ErrorKind::cancelled,
                  fmt::format("interrupted after iteration {}", state.iteration));
    }
  }
  return state;
}

Residue CheckedRun::square_to(State state, u64 target) {
  // A block costs one product, and a check as many squarings as it is long.
  constexpr double kLongestBlock = 1000;
  const auto block =
      static_cast<u64>(std::min(kLongestBlock, std::sqrt(target - state.iteration + 1)));
  for (const u64 step : {block, u64{1}}) {
    state.product = 1;
    state = advance(GerbiczSquarings(state.value, step), state,
                    target - (target - state.iteration) % step, [](const State&) {});
  }
  return state.value;
}

u64 CheckedRun::next_stop(u64 after) const {
  return std::min({after + pace_, stage_.next_waypoint ? stage_.next_waypoint(after) : ~u64{0},
                   stage_.report_step > 0 ? round_up(after + 1, stage_.report_step) : ~u64{0}});
}

void CheckedRun::visit(u64 iteration) {
  if (stage_.next_waypoint && stage_.next_waypoint(iteration - 1) == iteration) {
    stage_.on_waypoint(iteration, arithmetic_->read(Register::value).value_or(0));
  }
  if (stage_.report_step > 0 && iteration % stage_.report_step == 0) {
    report(Report::Status::unchecked, iteration, arithmetic_->res64(Register::value), 0);
  }
  cancelled_ |= !job_.keep_going(stage_.name, iteration, stage_.last_iteration);
}

State CheckedRun::run_span(const Recurrence& recurrence, const State& from, u64 end) {
  recurrence.start_span(*arithmetic_, from);
  arithmetic_->finish();
  const Stopwatch clock;
  for (u64 at = from.iteration; at < end;) {
    const Stopwatch batch;
    const u64 count = std::min(end, next_stop(at)) - at;
    for (u64 i = 0; i < count; ++i) recurrence.step(*arithmetic_, from, at++ - from.iteration);
    arithmetic_->finish();
    seconds_iterating_ += batch.seconds();
    iterations_timed_ += count;
    if (count == pace_ && batch.seconds() < kSecondsBetweenLooks / 2) pace_ *= 2;
    visit(at);
    if (cancelled_ || clock.seconds() > kLongestSpanSeconds) {
      end = from.iteration + round_up(at - from.iteration, recurrence.block());
    }
  }
  auto value = read(Register::value);
  auto product = read(Register::product);
  // A zero product fails every check.
  return {end, value.value_or(0), value ? product.value_or(0) : 0};
}

std::optional<Residue> CheckedRun::read(Register from) {
  if (auto residue = arithmetic_->read(from)) return residue;
  auto residue = arithmetic_->read(from);
  if (residue) {
    ++errors_;
    job_.notice("a residue was damaged on its way from the device, and no work is lost");
  }
  return residue;
}

bool CheckedRun::verify(const Recurrence& recurrence, const State& from, const State& to) {
  if (recurrence.passes_check(*arithmetic_, from, to)) return true;
  // The fault may lie in the check itself, and a second try costs far less than the span.
  if (!recurrence.passes_check(*arithmetic_, from, to)) return false;
  ++errors_;
  job_.notice(
      fmt::format("the check at iteration {} failed, then passed: the fault was in the check, and "
                  "no work is lost",
                  to.iteration));
  return true;
}

void CheckedRun::explain(const State& wrong, const State& right) const {
  if (wrong.iteration != right.iteration) return;
  const char* side = wrong.product != right.product ? "the check's product" : "the check itself";
  job_.notice(fmt::format("at iteration {} it was {} that was wrong", right.iteration,
                          wrong.value != right.value ? "the residue" : side));
}

void CheckedRun::recover(std::string_view where, double round_off) {
  ++errors_;
  ++failures_running_;
  max_span_length_ = std::max(max_span_length_ / 2, kFirstSpan);
  span_length_ = std::min(span_length_, max_span_length_);
  // A fault that comes back, with high round-off, is a transform too short for these values.
  if (failures_running_ > 1 && round_off > kHighRoundOff && lengthenings_ < kMaxLengthenings) {
    job_.notice(
        fmt::format("the round-off was {:.2f}, so a longer transform takes over", round_off));
    const u64 words = arithmetic_->transform_words();
    arithmetic_.reset();  // the device need not hold both
    arithmetic_ = factory_(words + 1);
    ++lengthenings_;
    failures_running_ = 0;
  }
  if (!arithmetic_ || failures_running_ >= kMaxFailuresRunning)
    throw device_at_fault(exponent_, where);
}

}  // namespace surewarp::mersenne
