#pragma once

#include <limits>

#include "scan/arithmetic/exact.hpp"
#include "scan/arithmetic/half.hpp"

// The maths libraries of the host and of a card round differently, so the two functions that this
// operator needs are spelled out in the four operations that every processor rounds alike.
namespace surewarp::scan {

/// The sum of x^(k - kFrom) / k! for k from `kFrom` to `kTo`.
template <class Real, int kFrom, int kTo, i64 kFactorial = 1>
HOST_DEVICE Real exponential_series(Real x) {
  constexpr auto kFirst = static_cast<Real>(1.0 / kFactorial);
  if constexpr (kFrom == kTo) {
    return kFirst;
  } else {
    return kFirst + x * exponential_series<Real, kFrom + 1, kTo, kFactorial*(kFrom + 1)>(x);
  }
}

/// 1 / kFrom + x / (kFrom + 2) + ... as far as `kTo`.
template <class Real, int kFrom, int kTo>
HOST_DEVICE Real odd_reciprocal_series(Real x) {
  constexpr auto kFirst = static_cast<Real>(1.0 / kFrom);
  if constexpr (kFrom == kTo) {
    return kFirst;
  } else {
    return kFirst + x * odd_reciprocal_series<Real, kFrom + 2, kTo>(x);
  }
}

template <class Real>
struct LogSum {
  Real highest;
  Real others;  ///< the sum of exp(x - highest) over the rest, so that small ones are not lost
};

template <class Real>
struct LogSumExp : OperatorBase<Real, LogSum<Real>, Outputs::merged> {
  using Total = LogSum<Real>;
  using Bits = BitsOf<Real>;
  static constexpr bool kIsDouble = sizeof(Real) == 8;
  static constexpr u32 kFractionBits = kIsDouble ? 52 : 23;
  static constexpr double kLn2 = 0x1.62e42fefa39efp-1;

  /// For x <= 0. It is 0 for a NaN, and where the result would be subnormal.
  HOST_DEVICE static Real exponential(Real x) {
    constexpr Real kRounder = Real(1.5) * (Bits{1} << kFractionBits);
    constexpr Real kLn2High = kIsDouble ? 0x1.62e42feep-1 : 0x1.62ep-1;  // its multiples are exact
    constexpr Real kLn2Low = kIsDouble ? 0x1.a39ef35793c76p-33 : kLn2 - 0x1.62ep-1;
    const Real shifted = x * Real(1 / kLn2) + kRounder;
    const Real doublings = shifted - kRounder;
    const Real rest = x - doublings * kLn2High - doublings * kLn2Low;
    const Real near_one = exponential_series<Real, 0, kIsDouble ? 13 : 7>(rest);
    const Bits bits =
        reinterpret_bytes<Bits>(near_one) + (reinterpret_bytes<Bits>(shifted) << kFractionBits);
    return x > (kIsDouble ? -708 : -87) ? reinterpret_bytes<Real>(bits) : 0;
  }

  /// For finite x >= 0, by the series of the inverse hyperbolic tangent.
  HOST_DEVICE static Real log_of_one_plus(Real x) {
    const auto bits = reinterpret_bytes<Bits>(1 + x);
    const Bits doublings = (bits - reinterpret_bytes<Bits>(Real(0.70710678))) >> kFractionBits;
    const Real rest =
        doublings == 0 ? x : reinterpret_bytes<Real>(bits - (doublings << kFractionBits)) - 1;
    const Real ratio = rest / (2 + rest);
    const Real series = odd_reciprocal_series<Real, 1, kIsDouble ? 21 : 9>(ratio * ratio);
    return static_cast<Real>(static_cast<i32>(doublings)) * Real(kLn2) + 2 * ratio * series;
  }

  HOST_DEVICE static Total identity() { return {-std::numeric_limits<Real>::infinity(), 0}; }
  HOST_DEVICE static Total lift(Real value) { return {value, 0}; }

  HOST_DEVICE static Real lower(const Total& total) {
    return detail::with_one_nan(total.highest + log_of_one_plus(total.others));
  }

  HOST_DEVICE static Total combine(const Total& left, const Total& right) {
    const bool rises = right.highest > left.highest || right.highest != right.highest;
    const Total high = detail::either(rises, right, left);
    const Total low = detail::either(rises, left, right);
    return {high.highest, high.others + (1 + low.others) * exponential(low.highest - high.highest)};
  }
};

}  // namespace surewarp::scan
