// Stage 2 of P-1 by baby steps and giant steps, with Montgomery's prime pairing ("Speeding the
// Pollard and elliptic curve methods of factorization", 1987). With the stride D and q = m D +- j,
// y^((m D)^2) - y^(j^2) is a multiple of y^q - 1 for both signs, so one multiplication may cover
// two primes. No identity checks the running product. Checksums do, or else a second computation.

#include "mersenne/methods/stage_two.hpp"

#include <array>
#include <map>
#include <numeric>
#include <set>

#include "core/errors.hpp"
#include "core/stopwatch.hpp"

namespace surewarp::mersenne {
namespace {

using enum Register;

constexpr u64 kShortestStride = 6;

Register spare(u64 index) { return static_cast<Register>(static_cast<u64>(first_spare) + index); }

/// y^(n^2) for n = first, first + stride, ..., by second differences in three spare registers.
class SquareExponents {
 public:
  SquareExponents(Arithmetic& arithmetic, const Residue& y, u64 first, u64 stride)
      : arithmetic_(arithmetic), n_(first), stride_(stride) {
    const mpz_class n = first;
    const std::array<mpz_class, 3> exponents{n * n, (2 * n + stride) * stride, 2 * stride * stride};
    for (u64 order = 0; order < exponents.size(); ++order) {
      const Residue power = power_times(arithmetic, y, exponents.at(order), 1);
      started_well_ &= power != 0;
      arithmetic.write(spare(order), power);
    }
  }

  static Register current() { return spare(0); }

  /// False if a first value could not be read back, which checksums would not show later.
  [[nodiscard]] bool started_well() const { return started_well_; }

  void advance_to(u64 n) {
    for (; n_ < n; n_ += stride_) {
      for (u64 order = 0; order < 2; ++order) {
        arithmetic_.copy(scratch, spare(order + 1));
        arithmetic_.multiply(spare(order), scratch);
        arithmetic_.allow_stop();
      }
    }
  }

 private:
  Arithmetic& arithmetic_;
  u64 n_;
  u64 stride_;
  bool started_well_ = true;
};

/// A register for each j below half the stride that is coprime to it.
std::map<u64, Register> baby_steps(u64 stride) {
  std::map<u64, Register> steps;
  for (u64 j = 1; j <= stride / 2; ++j) {
    if (std::gcd(j, stride) == 1) steps.emplace(j, spare(4 + steps.size()));
  }
  return steps;
}

/// The longest stride, up to `longest`, that the memory holds and the range repays. Its prime
/// factors are below kMinB1.
u64 choose_stride(const Arithmetic& arithmetic, u64 range, u64 longest) {
  for (const u64 stride : {1050, 420, 210, 30}) {
    const u64 registers = kStageTwoMinRegisters - 1 + baby_steps(stride).size();
    if (stride <= longest && stride * stride <= 4 * range &&
        registers <= arithmetic.max_registers()) {
      return stride;
    }
  }
  return kShortestStride;
}

bool fill_baby_steps(Arithmetic& arithmetic, const Residue& y,
                     const std::map<u64, Register>& babies) {
  SquareExponents squares(arithmetic, y, 1, 2);
  for (const auto& [j, home] : babies) {
    squares.advance_to(j);
    arithmetic.copy(home, SquareExponents::current());
  }
  return squares.started_well();
}

/// Covers the primes up to `end`, or until `goes_on(prime)` says no. Nothing if a checksum fails.
/// The baby steps are made anew each time, so that one damaged in memory spoils no later call.
std::optional<StageTwoState> cover_primes(CheckedRun& run, const Residue& y, u64 stride,
                                          const StageTwoState& from, u64 end,
                                          const std::function<bool(u64)>& goes_on) {
  Arithmetic& arithmetic = run.arithmetic();
  const auto nearest_giant = [&](u64 q) { return (q + stride / 2) / stride * stride; };
  const Register accumulator = spare(3);
  const std::map<u64, Register> babies = baby_steps(stride);
  if (!fill_baby_steps(arithmetic, y, babies)) return std::nullopt;
  u64 giant = nearest_giant(from.covered_to);
  SquareExponents giants(arithmetic, y, giant, stride);
  if (!giants.started_well()) return std::nullopt;
  arithmetic.write(accumulator, from.product);
  constexpr u64 kProductsBetweenPolls = 128;
  u64 products = 0;
  std::set<u64> covered;
  for (mpz_class prime = from.covered_to;
       mpz_nextprime(prime.get_mpz_t(), prime.get_mpz_t()), prime <= end;) {
    const u64 q = prime.get_ui();
    if (nearest_giant(q) != giant) covered.clear();
    giant = nearest_giant(q);
    giants.advance_to(giant);
    const u64 j = std::max(q, giant) - std::min(q, giant);
    if (!covered.insert(j).second) continue;
    arithmetic.subtract(scratch, SquareExponents::current(), babies.at(j));
    arithmetic.multiply(accumulator, scratch);
    const bool asks = arithmetic.batch_ends() || ++products % kProductsBetweenPolls == 0;
    if (asks && !goes_on(q)) end = q;
  }
  const auto result = run.read(accumulator);
  return result ? std::optional(StageTwoState{end, *result}) : std::nullopt;
}

/// Covers primes until it is time to save. Nothing if the check fails.
std::optional<StageTwoState> checked_span(CheckedRun& run, const Residue& y, u64 stride,
                                          const StageTwoState& from, u64 b2,
                                          const std::function<bool()>& still_wanted) {
  const bool twice = !run.arithmetic().has_checksums();
  const double seconds = twice ? 120 : 600;  // a stop has no time for a second computation
  const Stopwatch clock;
  auto next = cover_primes(run, y, stride, from, b2, [&](u64 prime) {
    return !run.stop_wanted(prime) && still_wanted() && clock.seconds() < seconds;
  });
  if (!next || !twice) return next;
  const auto again = cover_primes(run, y, stride, from, next->covered_to,
                                  [&](u64 /*prime*/) { return run.poll()(), still_wanted(); });
  return again && again->product == next->product ? next : std::nullopt;
}

}  // namespace

std::optional<Residue> stage_two(CheckedRun& run, const Residue& y, StageTwoState state, u64 b2,
                                 const std::function<bool()>& still_wanted,
                                 const std::function<void(const StageTwoState&)>& on_checked) {
  constexpr double kMaxRoundOff = 0.45;
  u64 longest_stride = ~u64{0};
  bool was_zero = false;
  while (state.covered_to < b2) {
    const u64 stride = choose_stride(run.arithmetic(), b2 - state.covered_to, longest_stride);
    std::optional<StageTwoState> next;
    try {
      next = checked_span(run, y, stride, state, b2, still_wanted);
    } catch (const Error& error) {
      // Not all of the memory that a driver reports can be had.
      if (error.kind() != ErrorKind::resource || stride == kShortestStride ||
          !run.replace_arithmetic(run.arithmetic().transform_words())) {
        throw;
      }
      run.job().notice(fmt::format("stage 2 goes on in less memory: {}", error.what()));
      longest_stride = stride - 1;
      continue;
    }
    if (!still_wanted()) return std::nullopt;
    const double round_off = run.arithmetic().take_round_off();
    // Zero is wiped memory, unless it comes again: then it holds every factor, as the modulus does.
    const bool zero = next && next->product == 0;
    if (std::exchange(was_zero, zero) && zero) return mersenne_number(run.exponent());
    if (next && !zero && round_off <= kMaxRoundOff) {
      on_checked(state = *std::move(next));
      run.note_success();
    } else {
      run.job().warn(fmt::format("stage 2 failed its check; back to {}", state.covered_to));
      run.recover("in stage 2", round_off);
    }
    if (run.stop_wanted(state.covered_to)) {
      throw Error(ErrorKind::cancelled,
                  fmt::format("interrupted after prime {}", state.covered_to));
    }
  }
  return state.product;
}

}  // namespace surewarp::mersenne
