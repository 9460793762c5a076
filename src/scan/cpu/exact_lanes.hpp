#pragma once

#include <cstring>
#include <utility>

#include "scan/arithmetic/exact.hpp"

// Inclusive scans of integers that have no heads. They tell whether an output overflows, but not
// which. Vectors go by reference, since how they are passed by value depends on the target.
namespace surewarp::scan {

inline constexpr u64 kExactLanes = 8;

template <class T, u64 kCount>
struct VectorOf {
  typedef T Type __attribute__((vector_size(kCount * sizeof(T))));  // NOLINT(modernize-use-using)
};

/// For the operators whose identity is 0. The compiler's vectors have its fixed shuffles, which
/// Highway's scalable ones lack.
template <class Op>
class ExactLanes {
  using Value = typename Op::Value;
  using Total = typename Op::Total;
  static constexpr u64 kLanes = 32 / sizeof(Total);
  static constexpr bool kIsSum = std::is_same_v<Op, detail::IntegerSum<Value>>;
  using Totals = typename VectorOf<Total, kLanes>::Type;
  using Values = typename VectorOf<Value, kLanes>::Type;

 public:
  explicit ExactLanes(Op op) : op_(op) {}

  /// `count` is a multiple of `kExactLanes`.
  bool scan(const Value* values, Value* results, u64 count, Total& total) const {
    constexpr u32 kShift = kIsSum ? 8 * (sizeof(Total) - sizeof(Value)) : 0;
    const Total flip = op_.lift(0);
    Totals carry = Totals{} + total;
    Totals signed_overflows{};  // in the top bits
    Totals unsigned_overflows{};
    for (u64 i = 0; i < count; i += kLanes) {
      __builtin_prefetch(values + i + 256);
      __builtin_prefetch(results + i + 128, 1);
      Values narrow;
      std::memcpy(&narrow, values + i, sizeof narrow);
      const Totals own = (__builtin_convertvector(narrow, Totals) << kShift) ^ flip;
      Totals sums = own;
      scan_lanes(sums);
      const Totals before_all = carry;
      add_last_lane(carry, sums);
      combine(sums, before_all);
      if constexpr (kIsSum) {
        const Totals before = sums - own;
        signed_overflows |= (before ^ sums) & (own ^ sums);
        unsigned_overflows |= (before & own) | ((before | own) & ~sums);
      }
      narrow = __builtin_convertvector((sums ^ flip) >> kShift, Values);
      std::memcpy(results + i, &narrow, sizeof narrow);
    }
    total = carry[0];
    Total any = 0;
    if constexpr (kIsSum) {
      for (u64 i = 0; i < kLanes; ++i) {
        any |= op_.is_signed ? signed_overflows[i] : unsigned_overflows[i];
      }
    }
    return any >> (8 * sizeof any - 1) == 0;
  }

 private:
  void combine(Totals& into, const Totals& other) const {
    if constexpr (kIsSum) {
      into += other;
    } else if constexpr (std::is_same_v<Op, Bitwise<Value>>) {
      into = (into & ~(other & op_.keeps)) ^ other;
    } else {
      into = other > into ? other : into;
    }
  }

  /// Within each half first, whose shuffles are the quicker.
  void scan_lanes(Totals& lanes) const {
    const Totals none{};
    if constexpr (kLanes == 8) {
      combine(lanes, __builtin_shufflevector(none, lanes, 3, 8, 9, 10, 7, 12, 13, 14));
      combine(lanes, __builtin_shufflevector(none, lanes, 2, 3, 8, 9, 6, 7, 12, 13));
      const Totals lasts = __builtin_shufflevector(lanes, lanes, 3, 3, 3, 3, 7, 7, 7, 7);
      combine(lanes, __builtin_shufflevector(none, lasts, 4, 5, 6, 7, 8, 9, 10, 11));
    } else {
      combine(lanes, __builtin_shufflevector(none, lanes, 1, 4, 3, 6));
      const Totals lasts = __builtin_shufflevector(lanes, lanes, 1, 1, 3, 3);
      combine(lanes, __builtin_shufflevector(none, lasts, 2, 3, 4, 5));
    }
  }

  void add_last_lane(Totals& into, const Totals& lanes) const {
    if constexpr (kLanes == 8) {
      combine(into, __builtin_shufflevector(lanes, lanes, 7, 7, 7, 7, 7, 7, 7, 7));
    } else {
      combine(into, __builtin_shufflevector(lanes, lanes, 3, 3, 3, 3));
    }
  }

  Op op_;
};

/// Vectors multiply too slowly, and cannot tell an overflow.
template <class Value>
class ExactLanes<IntegerProduct<Value>> {
  using Op = IntegerProduct<Value>;

 public:
  explicit ExactLanes(Op op) : op_(op) {}

  bool scan(const Value* values, Value* results, u64 count, typename Op::Total& total) const {
    const auto scan_as = [&]<class Number>(Number product) {
      bool overflows = false;
      // Each pair waits for only one multiplication of the pair before.
      for (u64 i = 0; i < count; i += 2) {
        const Value first = values[i];
        const Value second = values[i + 1];
        Number output = 0;
        overflows |= __builtin_mul_overflow(product, static_cast<Number>(first), &output);
        results[i] = output;
        overflows |= __builtin_mul_overflow(output, static_cast<Number>(second), &output);
        results[i + 1] = output;
        Value pair = first * second;
        asm("" : "+r"(pair));  // or the compiler would take `output` for the product
        product = static_cast<Number>(static_cast<Value>(product) * pair);
      }
      total = product;
      return !overflows;
    };
    return op_.is_signed ? scan_as(static_cast<typename Op::Signed>(total)) : scan_as(total);
  }

 private:
  Op op_;
};

template <class Op>
inline constexpr bool kHasExactLanes =
    std::is_integral_v<typename Op::Value> && !std::is_same_v<Op, IntegerProduct<std::uint16_t>>;

}  // namespace surewarp::scan
