#pragma once

#include <cmath>

#include "scan/arithmetic/products.hpp"

namespace surewarp::scan {

template <class Part>
struct Complex {
  Part real;
  Part imaginary;
};

HOST_DEVICE inline u32 higher_of(u32 one, u32 other) { return one > other ? one : other; }

/// Each part is summed as it would be alone.
template <class Sum>
struct ComplexSum
    : OperatorBase<Complex<typename Sum::Value>, Complex<typename Sum::Total>, Outputs::nested> {
  using Value = Complex<typename Sum::Value>;
  using Total = Complex<typename Sum::Total>;
  using Wide = Total;

  struct Quick {
    using Part = typename Sum::Quick;
    using Total = Complex<double>;
    using View = detail::NestedSums<Quick, Wide>;
    static constexpr u32 kSafe = Part::kSafe;

    SUREWARP_IN_KERNEL static Total identity() { return {Part::identity(), Part::identity()}; }

    SUREWARP_IN_KERNEL static Total combine(Total left, Total right) {
      return {left.real + right.real, left.imaginary + right.imaginary};
    }

    SUREWARP_IN_KERNEL static Total step(Total total, Value x) {
      return {Part::step(total.real, x.real), Part::step(total.imaginary, x.imaginary)};
    }

    SUREWARP_IN_KERNEL static Value lower(Total total) {
      return {Part::lower(total.real), Part::lower(total.imaginary)};
    }

    SUREWARP_IN_KERNEL static u32 risk(Total /*after*/, Value x) {
      return higher_of(Part::risk(0, x.real), Part::risk(0, x.imaginary));
    }

    SUREWARP_IN_KERNEL static bool holds(const Wide& total) {
      return Part::holds(total.real) && Part::holds(total.imaginary);
    }

    SUREWARP_IN_KERNEL static Total narrow(const Wide& total) {
      return {Part::narrow(total.real), Part::narrow(total.imaginary)};
    }

    SUREWARP_IN_KERNEL static Wide widen(Total total) {
      return {Part::widen(total.real), Part::widen(total.imaginary)};
    }
  };

  SUREWARP_IN_KERNEL static Total identity() { return {Sum::identity(), Sum::identity()}; }
  SUREWARP_IN_KERNEL static Total lift(Value x) {
    return {Sum::lift(x.real), Sum::lift(x.imaginary)};
  }

  SUREWARP_IN_KERNEL static Total combine(const Total& left, const Total& right) {
    return {Sum::combine(left.real, right.real), Sum::combine(left.imaginary, right.imaginary)};
  }

  SUREWARP_IN_KERNEL static Value lower(const Total& total) {
    return {Sum::lower(total.real), Sum::lower(total.imaginary)};
  }
};

HOST_DEVICE inline Complex<double> operator*(Complex<double> left, Complex<double> right) {
  return {left.real * right.real - left.imaginary * right.imaginary,
          left.real * right.imaginary + left.imaginary * right.real};
}

struct ScaledComplex {
  Complex<double> fraction;  ///< the larger part is as that of a `Scaled`
  i64 exponent;

  HOST_DEVICE static ScaledComplex of(Complex<double> value, i64 exponent = 0) {
    const i64 own =
        Scaled::of(fabs(value.real) > fabs(value.imaginary) ? value.real : value.imaginary)
            .exponent;
    return {scaled(value, Scale(-own)), exponent + own};
  }

  HOST_DEVICE static Complex<double> scaled(Complex<double> value, const Scale& scale) {
    return {scale(value.real), scale(value.imaginary)};
  }

  [[nodiscard]] HOST_DEVICE Complex<double> value() const {
    return scaled(fraction, Scale(exponent));
  }
};

struct ComplexProduct : OperatorBase<Complex<double>, ScaledComplex, Outputs::merged> {
  /// While every part is near 1 or zero, no term underflows at either scale.
  struct Quick {
    using Total = Complex<double>;
    static constexpr u32 kSafe = kNearOne<200>;

    HOST_DEVICE static u32 risk_of(Total value) {
      return higher_of(distance_from_one<200>(value.real), distance_from_one<200>(value.imaginary));
    }

    struct View {
      Total fraction;
      Scale scale;
      bool is_sound;

      HOST_DEVICE View(const Prefixes<ScaledComplex>& /*of*/, const ScaledComplex& all)
          : fraction(all.fraction), scale(all.exponent), is_sound(risk_of(fraction) < kSafe) {}

      HOST_DEVICE Total operator()(Total own) const {
        return ScaledComplex::scaled(fraction * own, scale);
      }
    };

    HOST_DEVICE static Total identity() { return {1, 0}; }
    HOST_DEVICE static Total step(Total total, Value value) { return total * value; }
    HOST_DEVICE static Value lower(Total t) {
      return {with_one_nan(t.real), with_one_nan(t.imaginary)};
    }
    HOST_DEVICE static u32 risk(Total after, Value x) {
      return higher_of(risk_of(after), risk_of(x));
    }
    HOST_DEVICE static bool holds(const ScaledComplex& seed) {
      return risk_of(seed.value()) < kSafe;
    }
    HOST_DEVICE static Total narrow(const ScaledComplex& seed) { return seed.value(); }
    HOST_DEVICE static ScaledComplex widen(Total total) { return ScaledComplex::of(total); }
  };

  HOST_DEVICE static Total identity() { return {Quick::identity(), 0}; }
  HOST_DEVICE static Total lift(Value value) { return ScaledComplex::of(value); }
  HOST_DEVICE static Value lower(const Total& total) { return Quick::lower(total.value()); }

  HOST_DEVICE static Total combine(const Total& left, const Total& right) {
    return ScaledComplex::of(left.fraction * right.fraction, left.exponent + right.exponent);
  }
};

}  // namespace surewarp::scan
