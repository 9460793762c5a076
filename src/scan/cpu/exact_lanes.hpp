#pragma once

#include <cstring>
#include <utility>

#include "scan/arithmetic/exact.hpp"
#include "scan/cpu/rows.hpp"
#include "scan/cpu/vectors.hpp"

// Inclusive scans of integers that have no heads. They tell whether an output overflows, but not
// which. Vectors go by reference, since how they are passed by value depends on the target.
namespace surewarp::scan {

inline constexpr u64 kExactLaneBytes = 32;

/// For the operators whose identity is 0. The compiler's vectors have its fixed shuffles, which
/// Highway's scalable ones lack.
template <class Op>
class ExactLanes {
  using Value = typename Op::Value;
  using Total = typename Op::Total;
  static constexpr u64 kLanes = kExactLaneBytes / sizeof(Value);
  static constexpr bool kIsSum = std::is_same_v<Op, detail::IntegerSum<Value>>;
  using Lanes = typename VectorOf<Value, kLanes>::Type;
  using EachLane = std::make_index_sequence<kLanes>;

 public:
  explicit ExactLanes(Op op) : op_(op) {}

  /// Each row starts from `total`, which ends as that of the last. A row fills a vector at least.
  bool scan(const Rows terms, const Rows outputs, u64 rows, u64 count, Total& total) const {
    constexpr u32 kShift = kIsSum ? 8 * (sizeof(Total) - sizeof(Value)) : 0;  // as `lift` does
    const auto flip = static_cast<Value>(op_.lift(0));
    const Lanes start = Lanes{} + static_cast<Value>(total >> kShift);
    Lanes carry = start;
    Lanes signed_overflows{};  // in the top bits
    Lanes unsigned_overflows{};
    const auto scan_vector = [&](const Value* values, Value* results) {
      __builtin_prefetch(values + 256);
      __builtin_prefetch(results + 128, 1);
      Lanes own;
      std::memcpy(&own, values, sizeof own);
      own ^= flip;
      Lanes sums = own;
      scan_lanes(sums, EachLane());
      const Lanes before_all = carry;
      add_last_lane(carry, sums, EachLane());
      combine(sums, before_all);
      if constexpr (kIsSum) {
        const Lanes before = sums - own;
        signed_overflows |= (before ^ sums) & (own ^ sums);
        unsigned_overflows |= (before & own) | ((before | own) & ~sums);
      }
      sums ^= flip;
      std::memcpy(results, &sums, sizeof sums);
    };
    for (u64 row = 0; row < rows; ++row) {
      const auto* values = reinterpret_cast<const Value*>(terms[row]);
      auto* results = reinterpret_cast<Value*>(outputs[row]);
      const u64 last = count - kLanes;
      carry = start;
      for (u64 i = 0; i <= last; i += kLanes) scan_vector(values + i, results + i);
      if (count % kLanes == 0) continue;
      // The last vector overlaps the one before.
      carry = Lanes{} + static_cast<Value>(results[last - 1] ^ flip);
      scan_vector(values + last, results + last);
    }
    total = Total{carry[0]} << kShift;
    Value any = 0;
    if constexpr (kIsSum) {
      for (u64 i = 0; i < kLanes; ++i) {
        any |= op_.is_signed ? signed_overflows[i] : unsigned_overflows[i];
      }
    }
    return any >> (8 * sizeof any - 1) == 0;
  }

 private:
  static constexpr u64 kHalf = kLanes / 2;

  void combine(Lanes& into, const Lanes& other) const {
    if constexpr (kIsSum) {
      into += other;
    } else if constexpr (std::is_same_v<Op, Bitwise<Value>>) {
      into = (into & ~(other & static_cast<Value>(op_.keeps))) ^ other;
    } else {
      into = other > into ? other : into;
    }
  }

  /// Within each half first, whose shuffles are the quicker.
  template <u64 kStep = 1, std::size_t... kLane>
  void scan_lanes(Lanes& lanes, std::index_sequence<kLane...> each) const {
    const Lanes none{};
    if constexpr (kStep < kHalf) {
      combine(lanes, __builtin_shufflevector(
                         none, lanes, kLane - kStep + (kLane % kHalf < kStep ? kHalf : kLanes)...));
      scan_lanes<2 * kStep>(lanes, each);
    } else {
      const Lanes lasts = __builtin_shufflevector(lanes, lanes, (kLane | (kHalf - 1))...);
      combine(lanes, __builtin_shufflevector(none, lasts, kLane + kHalf...));
    }
  }

  template <std::size_t... kLane>
  void add_last_lane(Lanes& into, const Lanes& lanes,
                     std::index_sequence<kLane...> /*each*/) const {
    combine(into, __builtin_shufflevector(lanes, lanes, (kLane | (kLanes - 1))...));
  }

  Op op_;
};

/// Vectors multiply too slowly, and cannot tell an overflow.
template <class Value>
class ExactLanes<IntegerProduct<Value>> {
  using Op = IntegerProduct<Value>;

 public:
  explicit ExactLanes(Op op) : op_(op) {}

  bool scan(const Rows terms, const Rows outputs, u64 rows, u64 count,
            typename Op::Total& total) const {
    const auto scan_as = [&]<class Number>(const Number start) {
      bool overflows = false;
      Number product = start;
      for (u64 row = 0; row < rows; ++row) {
        const auto* values = reinterpret_cast<const Value*>(terms[row]);
        auto* results = reinterpret_cast<Value*>(outputs[row]);
        const auto put = [&](u64 i, Number before) {
          Number output = 0;
          overflows |= __builtin_mul_overflow(before, static_cast<Number>(values[i]), &output);
          results[i] = output;
          return output;
        };
        product = start;
        // Each pair waits for only one multiplication of the pair before.
        for (u64 i = 0; i + 1 < count; i += 2) {
          Value pair = values[i] * values[i + 1];
          put(i + 1, put(i, product));
          asm("" : "+r"(pair));  // or the compiler would take the last output for the product
          product = static_cast<Number>(static_cast<Value>(product) * pair);
        }
        if (count % 2 != 0) product = put(count - 1, product);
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
