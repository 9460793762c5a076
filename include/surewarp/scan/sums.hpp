#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "surewarp/scan/run.hpp"

// The sums that scan.cuh shares with the compiled library.
namespace surewarp::scan::detail {

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 8, u64, u32>;

/// Integers add modulo 2^w, so a partial sum may wrap and do no harm. A narrow one is taken to the
/// high bits of its total, where it overflows just as it would alone.
template <class T>
struct IntegerSum : OperatorBase<T, BitsOf<T>, Outputs::exact> {
  using Total = BitsOf<T>;
  static constexpr u32 kShift = 8 * (sizeof(Total) - sizeof(T));

  bool is_signed = std::is_signed_v<T>;

  SUREWARP_IN_KERNEL static Total identity() { return 0; }
  SUREWARP_IN_KERNEL static Total lift(T value) { return static_cast<Total>(value) << kShift; }
  SUREWARP_IN_KERNEL static T lower(Total total) { return static_cast<T>(total >> kShift); }
  SUREWARP_IN_KERNEL static Total combine(Total left, Total right) { return left + right; }

  [[nodiscard]] SUREWARP_IN_KERNEL u32 overflows(Total left, Total right) const {
    const auto top = [](Total bits) { return static_cast<u32>(bits >> (8 * sizeof bits - 32)); };
    const u32 one = top(left);
    const u32 other = top(right);
    const u32 sum = top(left + right);
    // With equal top bits, unsigned terms overflow if those are set, and signed ones if the sum's
    // differs. With unequal ones, only unsigned terms can.
    const u32 signs = is_signed ? ~0U : 0;
    const u32 unequal = one ^ other;
    return (unequal & ~sum & ~signs) | (~unequal & (one ^ (sum & signs)));
  }
};

/// Processors disagree on which NaN an operation gives, so all become the same one.
template <class Real>
SUREWARP_ANYWHERE Real with_one_nan(Real value) {
  constexpr BitsOf<Real> kNan = sizeof(Real) == 8 ? 0x7FF8000000000000 : 0x7FC00000;
  return value == value ? value : reinterpret_bytes<Real>(kNan);  // NOLINT(misc-redundant-*)
}

/// The high 32 bits without the sign, which order floats by their magnitude.
template <class Real>
SUREWARP_ANYWHERE u32 magnitude_bits(Real value) {
  return static_cast<u32>(reinterpret_bytes<BitsOf<Real>>(value) >> (8 * sizeof value - 32)) << 1;
}

/// What the quick forms of sums share. Adding +0.0 would change a -0.0.
template <class Real>
struct PlainSum {
  using Total = Real;

  SUREWARP_IN_KERNEL static Real identity() { return Real(-0.0); }
  SUREWARP_IN_KERNEL static Real combine(Real left, Real right) { return left + right; }
};

template <class Quick, class Wide>
struct NestedSums {
  Prefixes<typename Quick::Total> prefixes;
  bool is_sound;

  SUREWARP_IN_KERNEL NestedSums(const Prefixes<Wide>& of, const Wide& all)
      : prefixes(of.each([](const Wide& total) { return Quick::narrow(total); })),
        is_sound(Quick::holds(all)) {}

  SUREWARP_IN_KERNEL auto operator()(typename Quick::Total own) const {
    return prefixes.through(Quick(), own);
  }
};

/// No sum of `float`s leaves the range of `double`.
struct WideSum : OperatorBase<float, double, Outputs::nested> {
  /// For finite values.
  struct Quick : PlainSum<double> {
    using View = NestedSums<Quick, double>;
    static constexpr u32 kSafe = 0xFF000000;

    SUREWARP_IN_KERNEL static u32 risk(double /*after*/, float x) { return magnitude_bits(x); }
    SUREWARP_IN_KERNEL static bool holds(double sum) { return magnitude_bits(sum) < 0xFFE00000; }
    SUREWARP_IN_KERNEL static double narrow(double total) { return total; }
    SUREWARP_IN_KERNEL static double widen(double total) { return total; }
    SUREWARP_IN_KERNEL static float lower(double total) { return static_cast<float>(total); }

    SUREWARP_IN_KERNEL static double step(double total, float value) {
#if defined(__CUDA_ARCH__) && \
    (__CUDA_ARCH__ % 100 != 0 || __CUDA_ARCH__ == 500 || __CUDA_ARCH__ > 1000)
      // These cards have 1/32 or 1/64 of the rate for fp64, and for conversions too. The bits here
      // are those of value / 2^896.
      const int bits = __float_as_int(value);
      return fma(__hiloint2double(bits >> 3 & 0x8FFFFFFF, bits << 29), 0x1p896, total);
#else
      return total + value;
#endif
    }
  };

  SUREWARP_IN_KERNEL static double identity() { return Quick::identity(); }
  SUREWARP_IN_KERNEL static double lift(float value) { return value; }
  SUREWARP_IN_KERNEL static double combine(double left, double right) { return left + right; }
  SUREWARP_IN_KERNEL static float lower(double sum) { return with_one_nan(Quick::lower(sum)); }
};

template <class Real>
struct SplitTotal {
  Real small;
  Real large;  ///< divided by 2^64
};

/// A sum in `Real`, which has no more range than the values. Those within a factor of 2^64 of its
/// end are scaled down and summed apart, so only an output can overflow, and no partial sum.
template <class T, class Real = T>
struct SplitSum : OperatorBase<T, SplitTotal<Real>, Outputs::nested> {
  using Total = SplitTotal<Real>;

  /// For small values.
  struct Quick : PlainSum<Real> {
    using View = NestedSums<Quick, SplitTotal<Real>>;
    static constexpr u32 kSafe = sizeof(Real) == 8 ? (1023U + 960) << 21 : (127U + 64) << 24;

    SUREWARP_IN_KERNEL static u32 risk(Real /*after*/, T x) { return magnitude_bits(Real(x)); }
    SUREWARP_IN_KERNEL static Real narrow(SplitTotal<Real> total) { return total.small; }
    SUREWARP_IN_KERNEL static SplitTotal<Real> widen(Real total) { return {total, Real(-0.0)}; }
    SUREWARP_IN_KERNEL static Real step(Real total, T value) { return total + Real(value); }
    SUREWARP_IN_KERNEL static T lower(Real total) { return T(total); }

    /// A sum is -0.0 only if all its terms are.
    SUREWARP_IN_KERNEL static bool holds(SplitTotal<Real> total) {
      using Bits = BitsOf<Real>;
      return reinterpret_bytes<Bits>(total.large) == reinterpret_bytes<Bits>(Real(-0.0));
    }
  };

  SUREWARP_IN_KERNEL static Total identity() { return Quick::widen(Quick::identity()); }

  SUREWARP_IN_KERNEL static Total lift(T value) {
    if (Quick::risk(0, value) < Quick::kSafe) return Quick::widen(Real(value));
    return {Quick::identity(), Real(value) * Real(0x1p-64)};
  }

  SUREWARP_IN_KERNEL static Total combine(Total left, Total right) {
    return {left.small + right.small, left.large + right.large};
  }

  SUREWARP_IN_KERNEL static T lower(Total total) {
    return T(with_one_nan(total.large * Real(0x1p64) + total.small));
  }
};

}  // namespace surewarp::scan::detail
