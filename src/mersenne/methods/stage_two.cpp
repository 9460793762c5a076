// With q = m D +- j, y^((m D)^2) - y^(j^2) is a multiple of y^q - 1 for both signs, so one
// multiplication may cover two primes.

#include "mersenne/methods/stage_two.hpp"

#include <map>
#include <numeric>
#include <set>
#include <vector>

#include "core/errors.hpp"
#include "core/stopwatch.hpp"

namespace surewarp::mersenne {
namespace {

using enum Register;

Register spare(u64 index) { return static_cast<Register>(static_cast<u64>(first_spare) + index); }

/// y^(n^2) for n = first, first + stride, ..., by second differences in three spare registers.
class SquareExponents {
 public:
  SquareExponents(Arithmetic& arithmetic, const Residue& y, u64 first, u64 stride)
      : arithmetic_(arithmetic), y_(y), n_(first), stride_(stride) {
    arithmetic.write(current(), power(n_ * n_));
    arithmetic.write(spare(1), power((2 * n_ + stride) * stride));
    arithmetic.write(spare(2), power(mpz_class(2) * stride * stride));
  }

  static Register current() { return spare(0); }

  void advance_to(u64 n) {
    for (; n_ < n; n_ += stride_) {
      for (u64 order = 0; order < 2; ++order) {
        arithmetic_.copy(scratch, spare(order + 1));
        arithmetic_.multiply(spare(order), scratch);
      }
    }
  }

  /// A fault anywhere along the way would have stayed in the current value.
  [[nodiscard]] bool is_right() const {
    const Residue expected = power(n_ * n_);
    return expected != 0 && arithmetic_.read(current()) == expected;
  }

 private:
  [[nodiscard]] Residue power(const mpz_class& e) const {
    return power_times(arithmetic_, y_, e, 1);
  }

  Arithmetic& arithmetic_;
  const Residue& y_;
  mpz_class n_;
  u64 stride_;
};

/// A register for each j below half the stride that is coprime to it.
std::map<u64, Register> baby_steps(u64 stride) {
  std::map<u64, Register> steps;
  for (u64 j = 1; j <= stride / 2; ++j) {
    if (std::gcd(j, stride) == 1) steps.emplace(j, spare(4 + steps.size()));
  }
  return steps;
}

/// The longest stride that the memory holds and the range repays. Its prime factors are below
/// kMinB1.
u64 choose_stride(const Arithmetic& arithmetic, u64 range) {
  for (const u64 stride : {1050, 420, 210, 30}) {
    const u64 registers = kStageTwoMinRegisters - 1 + baby_steps(stride).size();
    if (registers <= arithmetic.max_registers() && stride * stride <= 4 * range) return stride;
  }
  return 6;
}

/// Covers primes until it is time to check and save. The small steps are made anew each time, so
/// that one damaged in memory spoils no later stretch.
class Stretch {
 public:
  Stretch(CheckedRun& run, const Residue& y, u64 range)
      : run_(run),
        arithmetic_(run.arithmetic()),
        y_(y),
        stride_(choose_stride(arithmetic_, range)),
        babies_(baby_steps(stride_)) {}

  /// It ends sooner if `goes_on(prime)` says no. Nothing if a check fails.
  std::optional<StageTwoState> run(const StageTwoState& from, u64 b2,
                                   const std::function<bool(u64)>& goes_on) {
    constexpr double kMaxRoundOff = 0.45;
    constexpr u64 kPrimesBetweenLooks = 128;
    const Register accumulator = spare(3);
    if (!fill_babies()) return std::nullopt;
    u64 giant = nearest_giant(from.covered_to);
    SquareExponents giants(arithmetic_, y_, giant, stride_);
    arithmetic_.write(accumulator, from.product);
    std::set<u64> covered;
    mpz_class prime = from.covered_to;
    u64 end = b2;
    for (u64 count = 1; mpz_nextprime(prime.get_mpz_t(), prime.get_mpz_t()), prime <= end;
         ++count) {
      const u64 q = prime.get_ui();
      if (nearest_giant(q) != giant) covered.clear();
      giant = nearest_giant(q);
      giants.advance_to(giant);
      const u64 j = std::max(q, giant) - std::min(q, giant);
      if (covered.insert(j).second) {
        arithmetic_.subtract(scratch, SquareExponents::current(), babies_.at(j));
        arithmetic_.multiply(accumulator, scratch);
      }
      if (count % kPrimesBetweenLooks != 0) continue;
      arithmetic_.finish();
      if (!goes_on(q)) end = q;
    }
    const auto result = run_.read(accumulator);
    const bool steps_are_right = giants.is_right();
    if (arithmetic_.take_round_off() > kMaxRoundOff || !result || !steps_are_right) {
      return std::nullopt;
    }
    return StageTwoState{end, *result};
  }

 private:
  [[nodiscard]] u64 nearest_giant(u64 q) const { return (q + stride_ / 2) / stride_ * stride_; }

  bool fill_babies() {
    SquareExponents squares(arithmetic_, y_, 1, 2);
    for (const auto& [j, home] : babies_) {
      squares.advance_to(j);
      arithmetic_.copy(home, SquareExponents::current());
    }
    return squares.is_right();
  }

  CheckedRun& run_;
  Arithmetic& arithmetic_;
  const Residue& y_;
  u64 stride_;
  std::map<u64, Register> babies_;
};

}  // namespace

std::optional<Residue> stage_two(CheckedRun& run, const Residue& y, StageTwoState state, u64 b2,
                                 const std::function<bool()>& still_wanted,
                                 const std::function<void(const StageTwoState&)>& on_checked) {
  constexpr double kStretchSeconds = 600;
  constexpr int kMaxFailuresRunning = 3;
  const std::string stage = fmt::format("P-1 stage 2 of M{}", run.exponent());
  bool cancelled = false;
  bool was_zero = false;
  for (int failures = 0; state.covered_to < b2;) {
    const Stopwatch clock;
    auto next = Stretch(run, y, b2 - state.covered_to).run(state, b2, [&](u64 prime) {
      cancelled |= !run.job().keep_going(stage, prime, b2);
      return !cancelled && still_wanted() && clock.seconds() < kStretchSeconds;
    });
    if (!still_wanted()) return std::nullopt;
    // Zero is wiped memory, unless it comes again: then it holds every factor, as the modulus does.
    const bool zero = next && next->product == 0;
    if (std::exchange(was_zero, zero) && zero) return mersenne_number(run.exponent());
    if (next && !zero) {
      on_checked(state = *std::move(next));
      failures = 0;
    } else {
      run.count_errors(1);
      run.job().notice(fmt::format("stage 2 failed its check; back to {}", state.covered_to));
      if (++failures == kMaxFailuresRunning) throw device_at_fault(run.exponent(), "in stage 2");
    }
    if (cancelled) {
      throw Error(ErrorKind::cancelled,
                  fmt::format("interrupted after prime {}", state.covered_to));
    }
  }
  return state.product;
}

}  // namespace surewarp::mersenne
