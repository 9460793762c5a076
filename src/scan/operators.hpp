#pragma once

#include <limits>
#include <type_traits>

#include "core/integers.hpp"
#include "device/host_device.hpp"

// An operator has outputs of type `Value`, which it forms in an `Accumulator`. The earlier operand
// of `combine` is on the left.
namespace surewarp::scan {

template <class T>
HOST_DEVICE bool is_nan(T value) {
  return value != value;  // NOLINT(misc-redundant-expression)
}

template <class T, class Wide = T>
struct OperatorBase {
  using Value = T;
  using Accumulator = Wide;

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
  static constexpr T kOfNothing = 0;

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
  static constexpr T kOfNothing = 0;

  HOST_DEVICE static double combine(double left, double right) { return left + right; }
};

/// Keeps the earliest of equal values, and a NaN once it is met.
template <class T, bool kLargest>
struct Extreme : OperatorBase<T> {
  using Limits = std::numeric_limits<T>;
  static constexpr T kTop = Limits::has_infinity ? Limits::infinity() : Limits::max();
  static constexpr T kBottom = Limits::has_infinity ? T(0 - Limits::infinity()) : Limits::min();
  static constexpr T kIdentity = kLargest ? kBottom : kTop;
  static constexpr T kOfNothing = kIdentity;

  HOST_DEVICE static T combine(T left, T right) {
    return (kLargest ? right > left : right < left) || is_nan(right) ? right : left;
  }
};

template <class T>
using Min = Extreme<T, false>;
template <class T>
using Max = Extreme<T, true>;

}  // namespace surewarp::scan

// The pairs of input type and operator that are compiled for each device.
#define SUREWARP_SCANS_OF(X, T) X(T, Sum<T>) X(T, Min<T>) X(T, Max<T>)
#define SUREWARP_EACH_SCAN(X)  \
  SUREWARP_SCANS_OF(X, i32)    \
  SUREWARP_SCANS_OF(X, i64)    \
  SUREWARP_SCANS_OF(X, float)  \
  SUREWARP_SCANS_OF(X, double) \
  X(i32, Sum<i64>)
