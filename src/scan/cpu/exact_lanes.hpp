#pragma once

#include <cstring>
#include <utility>

#include "core/vectors.hpp"
#include "scan/arithmetic/exact.hpp"
#include "scan/cpu/rows.hpp"

// Inclusive scans of integers that have no heads. They tell whether an output overflows, but not
// which. Vectors go by reference, since how they are passed by value depends on the target.
namespace surewarp::scan {

inline constexpr u64 kExactLaneBytes = 32;

/// Nearer than this, fetching ahead is slower than leaving it to the processor.
inline void fetch_ahead(const void* values, void* results) {
  __builtin_prefetch(static_cast<const char*>(values) + 8 * kKiB);
  __builtin_prefetch(static_cast<char*>(results) + 4 * kKiB, 1);
}

/// For the operators whose identity is 0. The compiler's vectors have its fixed shuffles, which
/// Highway's scalable ones lack.
template <class Op>
class ExactLanes {
  using Value = typename Op::Value;
  using Total = typename Op::Total;
  static constexpr u64 kLanes = kExactLaneBytes / sizeof(Value);
  static constexpr u64 kHalf = kLanes / 2;
  static constexpr bool kIsSum = std::is_same_v<Op, detail::IntegerSum<Value>>;
  static constexpr bool kIsBitwise = std::is_same_v<Op, Bitwise<Value>>;
  using Lanes = typename VectorOf<Value, kLanes>::Type;
  using EachLane = std::make_index_sequence<kLanes>;

  /// What a card chooses at run time would cost the CPU as much as the scan itself.
  enum class Kind : u8 { signed_sum, unsigned_sum, bit_or, bit_xor, greatest };

 public:
  explicit ExactLanes(Op op) : op_(op) {}

  /// Each row starts from `total`, which ends as that of the last. A row fills a vector at least.
  bool scan(const Rows terms, const Rows outputs, u64 rows, u64 count, Total& total) const {
    const auto as = [&]<Kind kKind>(Pass<kKind>&& pass) {
      return pass.scan(terms, outputs, rows, count, total);
    };
    const auto flip = static_cast<Value>(op_.lift(0));
    if constexpr (kIsSum) {
      return op_.is_signed ? as(Pass<Kind::signed_sum>{0}) : as(Pass<Kind::unsigned_sum>{0});
    } else if constexpr (kIsBitwise) {
      return op_.keeps != 0 ? as(Pass<Kind::bit_or>{flip}) : as(Pass<Kind::bit_xor>{0});
    } else {
      return as(Pass<Kind::greatest>{flip});
    }
  }

 private:
  template <Kind kKind>
  struct Pass {
    Value flip;
    Lanes overflows{};  // in the top bits

    bool scan(const Rows terms, const Rows outputs, u64 rows, u64 count, Total& total) {
      constexpr u32 kShift = kIsSum ? 8 * (sizeof(Total) - sizeof(Value)) : 0;  // as `lift` does
      const auto start = static_cast<Value>(total >> kShift);
      for (u64 row = 0; row < rows; ++row) {
        auto* results = reinterpret_cast<Value*>(outputs[row]);
        scan_row(reinterpret_cast<const Value*>(terms[row]), results, count, start);
        total = Total{static_cast<Value>(results[count - 1] ^ flip)} << kShift;
      }
      Value any = 0;
      for (u64 i = 0; i < kLanes; ++i) any |= overflows[i];
      return any >> (8 * sizeof any - 1) == 0;
    }

    void scan_row(const Value* values, Value* results, u64 count, Value start) {
      Lanes carry = Lanes{} + start;
      Lanes sums;
      const auto scan_vector = [&](u64 at) {
        load(values + at, sums);
        scan_lanes(sums, EachLane());
        const Lanes before_all = carry;
        add_last_lane(carry, sums, EachLane());
        combine(sums, before_all);
        store(values + at, sums, results + at);
      };
      // With few lanes, a load for each is quicker than the shuffles.
      const auto move_lanes_on = [&](u64 at) {
        Lanes window{};
        for (u64 back = 0; back < kLanes; ++back) {
          Lanes earlier;
          load(values + at - back, earlier);
          combine(window, earlier);
        }
        combine(sums, window);
        store(values + at, sums, results + at);
      };
      const u64 last = count - kLanes;
      scan_vector(0);
      for (u64 at = kLanes; at <= last; at += kLanes)
        kLanes <= 4 ? move_lanes_on(at) : scan_vector(at);
      if (count % kLanes == 0) return;
      // The last vector overlaps the one before.
      carry = Lanes{} + static_cast<Value>(results[last - 1] ^ flip);
      scan_vector(last);
    }

    void load(const Value* values, Lanes& lanes) const {
      std::memcpy(&lanes, values, sizeof lanes);
      lanes ^= flip;
    }

    void store(const Value* values, const Lanes& sums, Value* results) {
      fetch_ahead(values, results);
      Lanes own;
      load(values, own);
      if constexpr (kKind == Kind::signed_sum) overflows |= ((sums - own) ^ sums) & (own ^ sums);
      if constexpr (kKind == Kind::unsigned_sum) overflows |= sums < own;
      const Lanes outputs = sums ^ flip;
      std::memcpy(results, &outputs, sizeof outputs);
    }

    static void combine(Lanes& into, const Lanes& other) {
      if constexpr (kIsSum) into += other;
      if constexpr (kKind == Kind::bit_or) into |= other;
      if constexpr (kKind == Kind::bit_xor) into ^= other;
      if constexpr (kKind == Kind::greatest) into = other > into ? other : into;
    }

    /// Within each half first, whose shuffles are the quicker.
    template <u64 kStep = 1, std::size_t... kLane>
    static void scan_lanes(Lanes& lanes, std::index_sequence<kLane...> each) {
      const Lanes none{};
      if constexpr (kStep < kHalf) {
        combine(lanes,
                __builtin_shufflevector(
                    none, lanes, kLane - kStep + (kLane % kHalf < kStep ? kHalf : kLanes)...));
        scan_lanes<2 * kStep>(lanes, each);
      } else {
        const Lanes lasts = __builtin_shufflevector(lanes, lanes, (kLane | (kHalf - 1))...);
        combine(lanes, __builtin_shufflevector(none, lasts, kLane + kHalf...));
      }
    }

    template <std::size_t... kLane>
    static void add_last_lane(Lanes& into, const Lanes& lanes,
                              std::index_sequence<kLane...> /*each*/) {
      combine(into, __builtin_shufflevector(lanes, lanes, (kLane | (kLanes - 1))...));
    }
  };

  Op op_;
};

/// Vectors multiply too slowly, and cannot tell an overflow.
template <class Value>
class ExactLanes<IntegerProduct<Value>> {
  using Op = IntegerProduct<Value>;
  using Total = typename Op::Total;

 public:
  explicit ExactLanes(Op op) : op_(op) {}

  bool scan(const Rows terms, const Rows outputs, u64 rows, u64 count, Total& total) const {
    const auto scan_as = [&]<class Number>(const Number start) {
      Op op = op_;
      op.is_signed = std::is_signed_v<Number>;
      bool overflows = false;
      Number product = start;
      for (u64 row = 0; row < rows; ++row) {
        const auto* values = reinterpret_cast<const Value*>(terms[row]);
        auto* results = reinterpret_cast<Value*>(outputs[row]);
        const auto put = [&](u64 i, Number before, Number factor) {
          Number output = 0;
          overflows |= __builtin_mul_overflow(before, factor, &output);
          results[i] = output;
          return output;
        };
        product = start;
        // Each pair waits for only one multiplication of the pair before.
        for (u64 i = 0; i + 1 < count; i += 2) {
          fetch_ahead(values + i, results + i);
          const Total first = op.lift(values[i]);
          const Total second = op.lift(values[i + 1]);
          Total pair = first * second;
          put(i + 1, put(i, product, first), second);
          asm("" : "+r"(pair));  // or the compiler would take the last output for the product
          product = static_cast<Number>(static_cast<Total>(product) * pair);
        }
        if (count % 2 != 0) product = put(count - 1, product, op.lift(values[count - 1]));
      }
      total = op.lift(product);
      return !overflows;
    };
    const Value start = op_.lower(total);
    return op_.is_signed ? scan_as(static_cast<std::make_signed_t<Value>>(start)) : scan_as(start);
  }

 private:
  Op op_;
};

template <class Op>
inline constexpr bool kHasExactLanes = std::is_integral_v<typename Op::Value>;

}  // namespace surewarp::scan
