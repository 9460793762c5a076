#include "mersenne/checked_run.hpp"

#include <algorithm>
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

CheckedRun::CheckedRun(const Job& job, u64 exponent, u64 last_iteration, ArithmeticFactory factory)
    : job_(job),
      exponent_(exponent),
      last_iteration_(last_iteration),
      stage_(fmt::format("testing M{}", exponent)),
      factory_(std::move(factory)),
      arithmetic_(factory_(0)),
      span_length_(kFirstSpan),
      max_span_length_(kLongestSpan) {}

double CheckedRun::microseconds_per_iteration() const {
  return 1e6 * seconds_iterating_ / static_cast<double>(std::max<u64>(iterations_timed_, 1));
}

State CheckedRun::advance(const Recurrence& recurrence, State state, u64 target,
                          const std::function<void(const State&)>& on_verified) {
  while (state.iteration < target) {
    const u64 end = std::min(target, state.iteration + round_up(span_length_, recurrence.block()));
    auto next = run_span(recurrence, state, end);
    const double round_off = arithmetic_->take_round_off();
    if (next && verify(recurrence, state, *next)) {
      state = *std::move(next);
      failures_running_ = 0;
      span_length_ = std::min(span_length_ * kSpanGrowth, max_span_length_);
      on_verified(state);
      job_.notice(fmt::format(
          "{} OK {:9} {:6.2f}%; {:.0f} us/it; {:016x}; round-off {:.2f}", exponent_,
          state.iteration,
          100.0 * static_cast<double>(state.iteration) / static_cast<double>(last_iteration_),
          microseconds_per_iteration(), low_64_bits(state.value), round_off));
    } else {
      recover(state, round_off);
    }
    if (cancelled_) {
      throw Error(ErrorKind::cancelled,
                  fmt::format("interrupted after iteration {}", state.iteration));
    }
  }
  return state;
}

std::optional<State> CheckedRun::run_span(const Recurrence& recurrence, const State& from,
                                          u64 end) {
  recurrence.start_span(*arithmetic_, from);
  arithmetic_->finish();
  const Stopwatch clock;
  u64 length = end - from.iteration;
  for (u64 done = 0; done < length;) {
    const double start = clock.seconds();
    for (const u64 look = std::min(length, done + pace_); done < look; ++done) {
      recurrence.step(*arithmetic_, done);
    }
    arithmetic_->finish();
    if (clock.seconds() - start < kSecondsBetweenLooks / 2 && done < length) pace_ *= 2;
    cancelled_ |= !job_.keep_going(stage_, from.iteration + done, last_iteration_);
    if (cancelled_ || clock.seconds() > kLongestSpanSeconds) {
      length = round_up(done, recurrence.block());
    }
  }
  seconds_iterating_ += clock.seconds();
  iterations_timed_ += length;
  auto value = arithmetic_->read(Register::value);
  auto product = arithmetic_->read(Register::product);
  if (!value || !product) return std::nullopt;
  return State{from.iteration + length, *std::move(value), *std::move(product)};
}

bool CheckedRun::verify(const Recurrence& recurrence, const State& from, const State& to) {
  if (recurrence.holds(*arithmetic_, from, to)) return true;
  // The fault may lie in the check itself, and a second try costs far less than the span.
  if (!recurrence.holds(*arithmetic_, from, to)) return false;
  ++errors_;
  job_.notice(fmt::format("{} EE {:9}: the check failed, then passed; no work is lost", exponent_,
                          to.iteration));
  return true;
}

void CheckedRun::recover(const State& verified, double round_off) {
  ++errors_;
  ++failures_running_;
  max_span_length_ = std::max(max_span_length_ / 2, kFirstSpan);
  span_length_ = std::min(span_length_, max_span_length_);
  job_.notice(fmt::format("{} EE: the check failed, with round-off {:.2f}; back to iteration {}",
                          exponent_, round_off, verified.iteration));
  // A fault that comes back, with high round-off, is a transform too short for these values.
  if (failures_running_ > 1 && round_off > kHighRoundOff && lengthenings_ < kMaxLengthenings) {
    const u64 words = arithmetic_->transform_words();
    arithmetic_.reset();  // the device need not hold both
    arithmetic_ = factory_(words + 1);
    if (arithmetic_) {
      ++lengthenings_;
      failures_running_ = 0;
    }
  }
  if (!arithmetic_ || failures_running_ >= kMaxFailuresRunning) {
    throw check_error(
        "M{} keeps failing its check after iteration {}, so the device computes wrongly; look at "
        "its clocks, cooling and memory, or resume on another",
        exponent_, verified.iteration);
  }
}

}  // namespace surewarp::mersenne
