#pragma once

#include "scan/arithmetic/exact.hpp"
#include "scan/arithmetic/half.hpp"

// Products of floats, and the linear recurrence. The product of a stretch can leave the range of
// `double` while that of every prefix stays within it, so totals keep their exponent apart. Scaling
// by two changes no rounding, and so plain doubles give the same bits while they stay near 1.
namespace surewarp::scan {

using detail::Prefixes;
using detail::with_one_nan;

/// For exponents from -1022 to 1023.
HOST_DEVICE inline double power_of_two(i32 exponent) {
  return reinterpret_bytes<double>(u64{static_cast<u32>(exponent + 1023) << 20} << 32);
}

HOST_DEVICE inline i32 clamped(i64 exponent, i32 limit) {
  return exponent < -limit ? -limit : (exponent > limit ? limit : static_cast<i32>(exponent));
}

/// Any power of two, as two factors of which only the last rounds.
struct Scale {
  double first;
  double second;

  HOST_DEVICE explicit Scale(i64 exponent) {
    const i32 near = clamped(exponent, 2044);
    first = power_of_two(near / 2);
    second = power_of_two(near - near / 2);
  }

  HOST_DEVICE double operator()(double value) const { return value * first * second; }
};

/// Below `kNearOne<kLimit>` for zero, and for magnitudes within a factor of 2^kLimit of 1.
template <u32 kLimit>
HOST_DEVICE u32 distance_from_one(double value) {
  const u32 bits = detail::magnitude_bits(value);
  const bool is_zero = (bits | static_cast<u32>(reinterpret_bytes<u64>(value))) == 0;
  return is_zero ? 0 : bits - ((1023 - kLimit) << 21);
}

template <u32 kLimit>
inline constexpr u32 kNearOne = 2 * kLimit << 21;

struct Scaled {
  double fraction;  ///< of magnitude in [1, 2), or else zero or not finite
  i64 exponent;

  /// For any but a subnormal value.
  HOST_DEVICE static Scaled of_normal(double value, i64 exponent = 0) {
    const u32 field = detail::magnitude_bits(value) >> 21;
    const i32 own = field - 1 < 0x7FE ? static_cast<i32>(field) - 1023 : 0;
    const u64 bits = reinterpret_bytes<u64>(value) - (static_cast<u64>(own) << 52);
    return {reinterpret_bytes<double>(bits), exponent + own};
  }

  HOST_DEVICE static Scaled of(double value) {
    const bool is_tiny = detail::magnitude_bits(value) >> 21 == 0;
    return of_normal(is_tiny ? value * 0x1p64 : value, is_tiny ? -64 : 0);
  }

  HOST_DEVICE Scaled operator*(const Scaled& other) const {
    return of_normal(fraction * other.fraction, exponent + other.exponent);
  }

  [[nodiscard]] HOST_DEVICE double value() const { return Scale(exponent)(fraction); }

  [[nodiscard]] HOST_DEVICE bool is_within(i32 limit) const {
    return exponent >= -limit && exponent < limit;
  }
};

/// The risk of a run's product, after a factor.
template <class Real>
HOST_DEVICE u32 risk_of_product(double product, Real factor) {
  const u32 of_product = distance_from_one<500>(product);
  const u32 of_factor = sizeof(Real) == 8 ? distance_from_one<500>(factor) : 0;
  return of_product > of_factor ? of_product : of_factor;
}

template <class Real>
struct FloatProduct : OperatorBase<Real, Scaled, Outputs::nested> {
  struct Quick {
    using Total = double;
    static constexpr u32 kSafe = kNearOne<500>;

    struct View {
      Prefixes<double> fractions;
      double rest = 1;
      bool is_sound = true;

      HOST_DEVICE View(const Prefixes<Scaled>& of, const Scaled& /*all*/)
          : fractions{of.runs.fraction, of.strips.fraction, of.units.fraction, of.groups.fraction} {
        const i64 exponent =
            of.runs.exponent + of.strips.exponent + of.units.exponent + of.groups.exponent;
        const Scale scale(exponent);
        // One factor takes a `float` beyond either end of its range.
        fractions.groups *= sizeof(Real) == 4 ? power_of_two(clamped(exponent, 700)) : scale.first;
        rest = scale.second;
      }

      HOST_DEVICE double operator()(double own) const {
        const double product = fractions.through(Quick(), own);
        return sizeof(Real) == 4 ? product : product * rest;
      }
    };

    HOST_DEVICE static double identity() { return 1; }
    HOST_DEVICE static double combine(double left, double right) { return left * right; }
    HOST_DEVICE static double step(double total, Real value) { return total * value; }
    HOST_DEVICE static Real lower(double total) { return with_one_nan(static_cast<Real>(total)); }
    HOST_DEVICE static u32 risk(double after, Real x) { return risk_of_product(after, x); }
    HOST_DEVICE static bool holds(const Scaled& total) { return total.is_within(500); }
    HOST_DEVICE static double narrow(const Scaled& total) { return total.value(); }
    HOST_DEVICE static Scaled widen(double total) { return Scaled::of_normal(total); }
  };

  HOST_DEVICE static Scaled identity() { return {1, 0}; }
  HOST_DEVICE static Scaled lift(Real value) { return Scaled::of(value); }
  HOST_DEVICE static Scaled combine(const Scaled& left, const Scaled& right) {
    return left * right;
  }

  HOST_DEVICE static Scaled combine_loosely(const Scaled& left, const Scaled& right) {
    return {left.fraction * right.fraction, left.exponent + right.exponent};
  }

  HOST_DEVICE static Scaled settle(const Scaled& total) {
    return Scaled::of_normal(total.fraction, total.exponent);
  }
  HOST_DEVICE static Real lower(const Scaled& total) { return Quick::lower(total.value()); }
};

/// The map h -> a h + b. A run's outputs are in `b`.
template <class Term, class Factor = Term>
struct Affine {
  Term b;
  Factor a;
};

template <class Real>
struct LinearRecurrence : OperatorBase<Affine<Real>, Affine<double, Scaled>, Outputs::merged> {
  using Value = Affine<Real>;
  using Total = Affine<double, Scaled>;
  using Wide = Total;

  struct Quick {
    using Total = Affine<double>;
    static constexpr u32 kSafe = kNearOne<500>;

    struct View {
      double state;
      bool is_sound = true;

      HOST_DEVICE View(const Prefixes<Wide>& /*of*/, const Wide& all) : state(all.b) {}
      HOST_DEVICE Total operator()(Total own) const { return {own.a * state + own.b, 0}; }
    };

    HOST_DEVICE static Total identity() { return {-0.0, 1}; }
    HOST_DEVICE static Total step(Total t, Value x) { return {x.a * t.b + x.b, x.a * t.a}; }
    HOST_DEVICE static Value lower(Total t) { return {with_one_nan(static_cast<Real>(t.b)), 0}; }
    HOST_DEVICE static u32 risk(Total after, Value x) { return risk_of_product(after.a, x.a); }
    HOST_DEVICE static bool holds(const Wide& total) { return total.a.is_within(500); }
    HOST_DEVICE static Total narrow(const Wide& total) { return {total.b, total.a.value()}; }
    HOST_DEVICE static Wide widen(Total total) { return {total.b, Scaled::of_normal(total.a)}; }
  };

  HOST_DEVICE static Total identity() { return {-0.0, {1, 0}}; }
  HOST_DEVICE static Total lift(Value value) { return {value.b, Scaled::of(value.a)}; }
  HOST_DEVICE static Value lower(const Total& total) { return Quick::lower({total.b, 0}); }

  HOST_DEVICE static Total combine(const Total& first, const Total& then) {
    const double carried =
        then.a.is_within(1000) ? then.a.value() * first.b : (then.a * Scaled::of(first.b)).value();
    return {carried + then.b, first.a * then.a};
  }
};

}  // namespace surewarp::scan
