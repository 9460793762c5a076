#pragma once

#include <limits>
#include <type_traits>

#include "device/host_device.hpp"
#include "surewarp/scan/sums.hpp"

// The operators that never round, other than the sum of integers. Those of integers work on bits,
// and choose at run time what costs little. A byte lies in the high half of a 16-bit value, where
// it wraps, overflows and compares just as it would alone.
namespace surewarp::scan {

using detail::BitsOf;
using detail::OperatorBase;
using detail::Outputs;

/// Flipping bits turns a minimum into a maximum, a signed one into an unsigned one, and "and" into
/// "or".
template <class Bits>
struct Flipped : OperatorBase<Bits, BitsOf<Bits>, Outputs::exact> {
  using Total = BitsOf<Bits>;

  Total flip;

  HOST_DEVICE static Total identity() { return 0; }
  [[nodiscard]] HOST_DEVICE Total lift(Bits value) const { return value ^ flip; }
  [[nodiscard]] HOST_DEVICE Bits lower(Total total) const { return total ^ flip; }
};

template <class Bits, class Total = BitsOf<Bits>>
struct IntegerExtreme : Flipped<Bits> {
  HOST_DEVICE static Total combine(Total left, Total right) { return right > left ? right : left; }
};

template <class Bits, class Total = BitsOf<Bits>>
struct Bitwise : Flipped<Bits> {
  Total keeps;  ///< all ones for "or", and none for "xor"

  [[nodiscard]] HOST_DEVICE Total combine(Total left, Total right) const {
    return (left & ~(right & keeps)) ^ right;
  }
};

/// Totals are the numbers themselves, modulo 2^32 or 2^64.
template <class Bits>
struct IntegerProduct : OperatorBase<Bits, BitsOf<Bits>, Outputs::exact> {
  using Total = BitsOf<Bits>;
  using Signed = std::make_signed_t<Total>;
  static constexpr u32 kWidth = 8 * sizeof(Total);

  bool is_signed;
  u32 unused_bits;

  HOST_DEVICE static Total identity() { return 1; }
  HOST_DEVICE static Total combine(Total left, Total right) { return left * right; }

  [[nodiscard]] HOST_DEVICE Total lift(Bits value) const {
    if constexpr (sizeof(Bits) == 2) {
      return (is_signed ? i32{static_cast<std::int16_t>(value)} : i32{value}) >> unused_bits;
    }
    return value;
  }

  [[nodiscard]] HOST_DEVICE Bits lower(Total total) const {
    return sizeof(Bits) == 2 ? total << unused_bits : total;
  }

  [[nodiscard]] HOST_DEVICE u32 overflows(Total left, Total right) const {
    if constexpr (sizeof(Bits) == 2) return lift(lower(left * right)) != left * right ? ~0U : 0;
    __extension__ using Wide = std::conditional_t<kWidth == 32, u64, unsigned __int128>;
    // The high half of a signed product is that of the unsigned one, less a term for each sign.
    const Wide product = Wide{left} * right;
    const auto ones_if_negative = [](Total bits) { return Total(Signed(bits) >> (kWidth - 1)); };
    const Total expected = (right & ones_if_negative(left)) + (left & ones_if_negative(right)) +
                           ones_if_negative(static_cast<Total>(product));
    return static_cast<Total>(product >> kWidth) != (is_signed ? expected : 0) ? ~0U : 0;
  }
};

/// Keeps the earliest of equal values, and a NaN once it is met.
template <class Real>
struct FloatExtreme : OperatorBase<Real, Real, Outputs::exact> {
  BitsOf<Real> flip;  ///< the sign bit, for a minimum

  HOST_DEVICE static Real identity() { return -std::numeric_limits<Real>::infinity(); }

  [[nodiscard]] HOST_DEVICE Real lift(Real value) const {
    return detail::reinterpret_bytes<Real>(detail::reinterpret_bytes<BitsOf<Real>>(value) ^ flip);
  }

  [[nodiscard]] HOST_DEVICE Real lower(Real total) const {
    return detail::with_one_nan(lift(total));
  }

  HOST_DEVICE static Real combine(Real left, Real right) {
    return right > left || right != right ? right : left;  // NOLINT(misc-redundant-expression)
  }
};

}  // namespace surewarp::scan
