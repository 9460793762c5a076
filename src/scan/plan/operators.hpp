#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include "scan/plan/piece.hpp"

// An operator works on 32- or 64-bit `Value`s, which it lifts to an `Accumulator`. The earlier
// operand of `combine` is on the left. A narrower integer lies in the high bits of a 32-bit value,
// where it wraps, overflows and compares just as it would alone.
namespace surewarp::scan {

template <class T, class Wide = T>
struct OperatorBase {
  using Value = T;
  using Accumulator = Wide;

  HOST_DEVICE static Wide lift(T value) { return value; }

  /// Processors disagree on which NaN an operation gives, so all become the same one.
  HOST_DEVICE static T output(Wide value) {
    return is_nan(value) ? std::numeric_limits<T>::quiet_NaN() : static_cast<T>(value);
  }

  HOST_DEVICE static bool overflows(Wide /*left*/, Wide /*right*/) { return false; }
};

/// Integers add modulo 2^w, so a partial sum may wrap and do no harm.
template <class T>
struct Sum : OperatorBase<T> {
  static constexpr T kIdentity = 0;
  static constexpr T kEmptyResult = 0;

  HOST_DEVICE static T combine(T left, T right) {
    using Bits = std::make_unsigned_t<T>;
    return static_cast<T>(static_cast<Bits>(left) + static_cast<Bits>(right));
  }

  HOST_DEVICE static bool overflows(T left, T right) {
    T sum = combine(left, right);
#ifdef __CUDACC__
    return std::is_signed_v<T>
               ? static_cast<std::make_signed_t<T>>((left ^ sum) & (right ^ sum)) < 0
               : sum < left;
#else
    return __builtin_add_overflow(left, right, &sum);
#endif
  }
};

template <class T>
  requires std::is_floating_point_v<T>
struct Sum<T> : OperatorBase<T, double> {
  static constexpr double kIdentity = -0.0;  // adding +0.0 would change a -0.0
  static constexpr T kEmptyResult = 0;

  HOST_DEVICE static double combine(double left, double right) { return left + right; }
};

/// Keeps the earliest of equal values, and a NaN once it is met.
template <class T, bool kLargest>
struct Extreme : OperatorBase<T> {
  using Limits = std::numeric_limits<T>;
  static constexpr T kTop = Limits::has_infinity ? Limits::infinity() : Limits::max();
  static constexpr T kBottom = Limits::has_infinity ? T(0 - Limits::infinity()) : Limits::min();
  static constexpr T kIdentity = kLargest ? kBottom : kTop;
  static constexpr T kEmptyResult = kIdentity;

  HOST_DEVICE static T combine(T left, T right) {
    return (kLargest ? right > left : right < left) || is_nan(right) ? right : left;
  }
};

template <class T>
using Min = Extreme<T, false>;
template <class T>
using Max = Extreme<T, true>;

// The rarer operators share compiled code, and choose at run time.

template <class T>
struct FloatExtreme : OperatorBase<T> {
  bool largest;

  HOST_DEVICE T combine(T left, T right) const {
    return (largest ? right > left : right < left) || is_nan(right) ? right : left;
  }
};

/// Every integer operator but the sum, on the bits of signed or unsigned values.
template <class Bits>
struct OtherInteger : OperatorBase<Bits> {
  using Signed = std::make_signed_t<Bits>;
  static constexpr u32 kWidth = 8 * sizeof(Bits);

  Operator op;
  bool is_signed;
  u32 unused_bits;

  HOST_DEVICE Bits combine(Bits left, Bits right) const {
    if (op == Operator::min || op == Operator::max) {
      const Bits flip = (Bits{is_signed} << (kWidth - 1)) ^ (op == Operator::min ? ~Bits{0} : 0);
      return (right ^ flip) > (left ^ flip) ? right : left;
    }
    if (op == Operator::product) return (left >> unused_bits) * right;
    const Bits both = op == Operator::bit_xor ? 0 : left & right;
    return op == Operator::bit_and ? both : both | (left ^ right);
  }

  HOST_DEVICE bool overflows(Bits left, Bits right) const {
    if (op != Operator::product) return false;
    __extension__ using Wide = std::conditional_t<kWidth == 32, u64, unsigned __int128>;
    __extension__ using SignedWide = std::conditional_t<kWidth == 32, i64, __int128>;
    if (!is_signed) return (Wide{left >> unused_bits} * right) >> kWidth != 0;
    const SignedWide product =
        SignedWide{static_cast<Signed>(left) >> unused_bits} * static_cast<Signed>(right);
    return product != static_cast<Signed>(product);
  }
};

/// The exponent is kept apart, since the product of a stretch can leave the range of `double`
/// while that of every prefix stays within it.
template <class T>
struct FloatProduct {
  using Value = T;
  struct Accumulator {
    double fraction;  ///< of magnitude in [0.5, 1), or else zero or not finite
    i64 exponent;
  };

  HOST_DEVICE static Accumulator lift(T value) {
    int exponent = 0;
    const double fraction = frexp(static_cast<double>(value), &exponent);
    return {fraction, exponent};
  }

  HOST_DEVICE static Accumulator combine(Accumulator left, Accumulator right) {
    const double fraction = left.fraction * right.fraction;
    const bool small = fabs(fraction) < 0.5;
    return {small ? 2 * fraction : fraction, left.exponent + right.exponent - (small ? 1 : 0)};
  }

  /// Two multiplications, of which only the last rounds.
  HOST_DEVICE static T output(Accumulator value) {
    constexpr i64 kFar = 1200;
    const i64 exponent =
        value.exponent < -kFar ? -kFar : (value.exponent > kFar ? kFar : value.exponent);
    return OperatorBase<T, double>::output(value.fraction * power_of_two(exponent / 2) *
                                           power_of_two(exponent - exponent / 2));
  }

  HOST_DEVICE static bool overflows(Accumulator /*left*/, Accumulator /*right*/) { return false; }

 private:
  HOST_DEVICE static double power_of_two(i64 exponent) {
    return reinterpret_bytes<double>(static_cast<u64>(exponent + 1023) << 52);
  }
};

/// Between the plan's elements in memory and an operator's values.
template <class Value>
struct Conversion {
  Type input_type;
  u32 unused_bits;

  HOST_DEVICE explicit Conversion(const Plan& plan)
      : input_type(plan.input_type), unused_bits(8 * (sizeof(Value) - size_of(plan.output_type))) {}

  /// Whether a plan can need to convert from `In`; no code is made for the rest.
  template <class In>
  static constexpr bool kConverts =
      std::is_same_v<Value, double> ? !std::is_same_v<In, double>
                                    : sizeof(In) < sizeof(Value) && !std::is_floating_point_v<In>;

  [[nodiscard]] HOST_DEVICE bool input_is_values() const {
    return size_of(input_type) == sizeof(Value) &&
           is_float(input_type) == std::is_floating_point_v<Value>;
  }

  template <class In>
  [[nodiscard]] HOST_DEVICE Value from_input(In stored) const {
    const auto value = static_cast<Value>(number_of(stored));  // NOLINT(bugprone-signed-char-*)
    if constexpr (std::is_integral_v<Value> && sizeof(Value) == 4) return value << unused_bits;
    return value;
  }

  [[nodiscard]] HOST_DEVICE Value from_scalar(Scalar output) const {
    return reinterpret_bytes<Value>(output << unused_bits);
  }

  [[nodiscard]] HOST_DEVICE Scalar to_scalar(Value value) const {
    return reinterpret_bytes<Scalar>(value) >> unused_bits;
  }
};

/// Calls `visit` with the plan's operator. Its twelve types are all that a device has to compile.
template <class Visit>
auto with_operator(const Plan& plan, Visit visit) {
  const auto on_floats = [&]<class T>(T /*value*/) {
    if (plan.op == Operator::sum) return visit(Sum<T>{});
    if (plan.op == Operator::product) return visit(FloatProduct<T>{});
    return visit(FloatExtreme<T>{{}, plan.op == Operator::max});
  };
  const auto on_integers = [&]<class Bits>(Bits /*value*/) {
    const bool is_signed = kind_of(plan.output_type) == 'i';
    if (plan.op != Operator::sum) {
      return visit(OtherInteger<Bits>{{}, plan.op, is_signed, Conversion<Bits>(plan).unused_bits});
    }
    return is_signed ? visit(Sum<std::make_signed_t<Bits>>{}) : visit(Sum<Bits>{});
  };
  switch (plan.output_type) {
    case Type::float32:
      return on_floats(float{});
    case Type::float64:
      return on_floats(double{});
    case Type::int64:
    case Type::uint64:
      return on_integers(u64{});
    case Type::boolean:
    case Type::int8:
    case Type::uint8:
    case Type::int16:
    case Type::uint16:
    case Type::int32:
    case Type::uint32:
      break;
  }
  return on_integers(u32{});
}

}  // namespace surewarp::scan
