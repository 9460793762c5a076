#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <type_traits>

#include "core/errors.hpp"
#include "core/integers.hpp"
#include "surewarp/scan.hpp"

namespace surewarp::scan {

/// Checks a scan, piece after piece, against one serial pass in wider arithmetic. It shares no
/// code with the scan. Only sums of floats have a tolerance: the bound on their rounding error.
template <class In, class Out>
class Checker {
 public:
  explicit Checker(const Options& options)
      : op_(options.op), exclusive_(options.exclusive), wrap_(options.wrap) {
    constexpr Out kHighest = kFloats ? Limits::infinity() : Limits::max();
    if (op_ == Operator::min) exact_ = kHighest;
    if (op_ == Operator::max) exact_ = kFloats ? -kHighest : Limits::min();
  }

  void check(std::span<const In> input, std::span<const Out> output) {
    for (u64 i = 0; i < input.size(); ++i, ++index_) {
      if (!exclusive_) add(input[i]);
      if (!agrees(output[i])) throw fault(fmt::format("output {}", index_), output[i]);
      if (exclusive_) add(input[i]);
    }
  }

  void check_total(Out total) const {
    if (!agrees(total)) throw fault("the total", total);
  }

 private:
  using Limits = std::numeric_limits<Out>;
  static constexpr bool kFloats = std::is_floating_point_v<Out>;
  __extension__ using Exact = std::conditional_t<kFloats, long double, __int128>;

  void add(Exact element) {
    if (op_ != Operator::sum) {
      exact_ = op_ == Operator::min ? std::min(exact_, element) : std::max(exact_, element);
      if constexpr (kFloats) exact_ = std::isnan(element) ? element : exact_;
    } else if constexpr (kFloats) {
      const Exact term = element - excess_;  // Kahan's summation
      const Exact sum = exact_ + term;
      excess_ = std::isfinite(sum) ? (sum - exact_) - term : 0;
      exact_ = sum;
      magnitudes_ += std::abs(element);
    } else {
      exact_ += element;
    }
  }

  [[nodiscard]] bool agrees(Out value) const {
    if constexpr (kFloats) {
      if (std::isnan(exact_)) return std::isnan(value);
      if (std::isinf(exact_)) return value == exact_;
      // No element passes through more additions, each in double precision, than this.
      const u64 depth = 112 + index_ / 131072;
      const Exact bound = magnitudes_ * static_cast<Exact>(depth) * 0x1p-53L;
      return static_cast<Out>(exact_ - bound) <= value && value <= static_cast<Out>(exact_ + bound);
    } else {
      return value == (wrap_ ? static_cast<Out>(exact_) : exact_);
    }
  }

  [[nodiscard]] Error fault(std::string_view place, Out value) const {
    return check_error("the check failed: {} is {}, but serial arithmetic gives {}", place, value,
                       exact_);
  }

  Exact exact_ = 0;
  Exact excess_ = 0;
  Exact magnitudes_ = 0;
  u64 index_ = 0;
  Operator op_;
  bool exclusive_;
  bool wrap_;
};

}  // namespace surewarp::scan
