#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <tuple>

#include "scan/plan/plan.hpp"

// The serial arithmetic of the check. A reference can `add` an element, and tell whether an output
// `agrees` with all so far.
namespace surewarp::scan {

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

/// Exact up to the first overflow, and modulo 2^128 after it.
class IntegerReference {
 public:
  using Exact = Int128;

  IntegerReference(const Plan& plan, Exact initial) : plan_(&plan), value_(initial) {}

  void add(Exact element) {
    const auto bits = static_cast<Uint128>(value_);
    switch (plan_->op) {
      case Operator::sum:
        value_ = static_cast<Exact>(bits + element);
        break;
      case Operator::product:
        value_ = static_cast<Exact>(bits * element);
        break;
      case Operator::min:
        value_ = std::min(value_, element);
        break;
      case Operator::max:
        value_ = std::max(value_, element);
        break;
      case Operator::bit_and:
        value_ &= element;
        break;
      case Operator::bit_or:
        value_ |= element;
        break;
      case Operator::bit_xor:
        value_ ^= element;
        break;
      case Operator::logsumexp:
        break;
    }
  }

  [[nodiscard]] bool agrees(Exact output) const {
    if (plan_->output_type == Type::boolean && plan_->wraps)
      return output == (static_cast<u64>(value_) != 0 ? 1 : 0);
    const u32 ignored = plan_->finds_overflow ? 0 : 128 - 8 * size_of(plan_->output_type);
    return static_cast<Uint128>(output ^ value_) << ignored == 0;
  }

  [[nodiscard]] Exact value() const { return value_; }

 private:
  const Plan* plan_;
  Exact value_;
};

/// To the nearest number of a real type, or of a complex one's parts.
inline double rounded_to(Type type, double number) {
  if (part_size_of(type) > 2) return part_size_of(type) == 4 ? static_cast<float>(number) : number;
  if (number == 0 || !std::isfinite(number)) return number;
  const auto [digits, highest] = type == Type::float16 ? std::pair(11, 15) : std::pair(8, 127);
  const int last_place = std::max(std::ilogb(number), 1 - highest) - digits + 1;
  const double near = std::ldexp(std::nearbyint(std::ldexp(number, -last_place)), last_place);
  return std::abs(near) < std::ldexp(2.0, highest) ? near : std::copysign(HUGE_VAL, near);
}

/// The most operations through which any of the first `count` elements passes.
inline double depth_of(const Plan& plan, u64 count) {
  const u64 groups = count / plan.group_size();
  return static_cast<double>(plan.run_size() + 68 + groups);
}

/// What rounding to `float` on the way to a half may add, as a share of the magnitude.
inline double slack_of(const Plan& plan) {
  return plan.value_type == Type::float32 && plan.output_type != Type::float32 ? 0x1p-24 : 0;
}

/// The value is (high + low) 2^exponent, in Dekker's double-double arithmetic. `long double` would
/// not do: it is emulated on Arm Linux, and a mere double on Apple's processors.
class FloatReference {
 public:
  using Exact = double;

  FloatReference(const Plan& plan, double initial)
      : plan_(&plan), high_(initial), magnitudes_(std::abs(initial)) {
    if (plan.op == Operator::product) high_ = split_off_exponent(initial);
  }

  void add(double element) {
    ++count_;
    if (plan_->op == Operator::sum) {
      add_term(element);
    } else if (plan_->op == Operator::product) {
      multiply(split_off_exponent(element));
    } else if (std::isnan(element) ||
               (plan_->op == Operator::min ? element < high_ : element > high_)) {
      high_ = element;
    }
  }

  [[nodiscard]] bool agrees(double output) const {
    if (std::isnan(high_)) return std::isnan(output);
    if (std::isinf(high_)) return output == high_;
    double bound = 0;
    if (plan_->op == Operator::sum) {
      const double unit = size_of(plan_->value_type) == 2 ? 0x1p-24 : 0x1p-53;
      bound = unit * depth_of(*plan_, count_) * magnitudes_;
    } else if (plan_->op == Operator::product) {
      bound = (0x1p-53 * 1.01 * static_cast<double>(count_) + slack_of(*plan_)) * std::abs(high_);
    }
    return rounded(high_ + (low_ - bound)) <= output && output <= rounded(high_ + (low_ + bound));
  }

  [[nodiscard]] double value() const { return scaled(high_); }

 private:
  void add_term(double term) {
    // Beside so large a sum, what the scaling takes from tiny terms is far within the bound.
    constexpr double kShrink = 0x1p-128;
    if (exponent_ == 0 && magnitudes_ + std::abs(term) > 0x1p1000) {
      for (double* part : {&high_, &low_, &magnitudes_}) *part *= kShrink;
      exponent_ = -std::ilogb(kShrink);
    }
    if (exponent_ != 0) term *= kShrink;
    magnitudes_ += std::abs(term);
    const double sum = high_ + term;
    const double taken = sum - high_;
    set(sum, low_ + ((high_ - (sum - taken)) + (term - taken)));
  }

  void multiply(double fraction) {
    const double product = high_ * fraction;
    const double rest = std::fma(high_, fraction, -product) + low_ * fraction;
    const int doublings = std::abs(product) < 0.5 ? 1 : 0;
    set(product * (1 + doublings), rest * (1 + doublings));
    exponent_ -= doublings;
  }

  void set(double rough, double rest) {
    const bool finite = std::isfinite(rough);
    high_ = finite ? rough + rest : rough;
    low_ = finite ? rest - (high_ - rough) : 0;
  }

  double split_off_exponent(double number) {
    int exponent = 0;
    const double fraction = std::frexp(number, &exponent);
    exponent_ += exponent;
    return fraction;
  }

  [[nodiscard]] double scaled(double number) const {
    if (exponent_ == 0) return number;
    return std::ldexp(number, static_cast<int>(std::clamp<i64>(exponent_, -4000, 4000)));
  }

  [[nodiscard]] double rounded(double number) const {
    return rounded_to(plan_->output_type, scaled(number));
  }

  const Plan* plan_;
  double high_;
  double low_ = 0;
  double magnitudes_;
  i64 exponent_ = 0;
  u64 count_ = 0;
};

/// By the system's own `exp` and `log1p`.
class LogReference {
 public:
  using Exact = double;

  LogReference(const Plan& plan, double initial) : plan_(&plan), highest_(initial) {}

  void add(double element) {
    ++count_;
    if (std::isnan(element) || element > highest_) {
      others_ = std::isfinite(element) ? (1 + others_) * std::exp(highest_ - element) : 0;
      highest_ = element;
    } else if (std::isfinite(highest_)) {
      others_ += std::exp(element - highest_);
    }
  }

  [[nodiscard]] bool agrees(double output) const {
    if (!std::isfinite(highest_))
      return std::isnan(highest_) ? std::isnan(output) : output == highest_;
    const double unit = plan_->value_type == Type::float32 ? 0x1p-24 : 0x1p-53;
    const double bound = 4 * unit * (depth_of(*plan_, count_) + std::abs(value())) +
                         0x1p-51 * static_cast<double>(count_);
    return rounded_to(plan_->output_type, value() - bound) <= output &&
           output <= rounded_to(plan_->output_type, value() + bound);
  }

  [[nodiscard]] double value() const { return highest_ + std::log1p(others_); }

 private:
  const Plan* plan_;
  double highest_;
  double others_ = 0;
  u64 count_ = 0;
};

class ComplexSumReference {
 public:
  using Exact = std::complex<double>;

  ComplexSumReference(const Plan& plan, Exact initial)
      : real_(plan, initial.real()), imaginary_(plan, initial.imag()) {}

  void add(Exact element) {
    real_.add(element.real());
    imaginary_.add(element.imag());
  }

  [[nodiscard]] bool agrees(Exact output) const {
    return real_.agrees(output.real()) && imaginary_.agrees(output.imag());
  }

  [[nodiscard]] Exact value() const { return {real_.value(), imaginary_.value()}; }

 private:
  FloatReference real_;
  FloatReference imaginary_;
};

/// A plain serial product with its exponent apart. It errs no more than the scan may.
class ComplexProductReference {
 public:
  using Exact = std::complex<double>;

  ComplexProductReference(const Plan& plan, Exact initial) : plan_(&plan) { add(initial); }

  void add(Exact element) {
    ++count_;
    fraction_ = split_off_exponent(fraction_ * split_off_exponent(element));
  }

  [[nodiscard]] bool agrees(Exact output) const {
    const double size = std::abs(fraction_);
    if (!std::isfinite(size)) return !std::isfinite(output.real()) || !std::isfinite(output.imag());
    const double bound = 0x1p-53 * 5 * static_cast<double>(count_) * size;
    const auto is_near = [&](double part, double given) {
      return rounded_to(plan_->output_type, scaled(part - bound)) <= given &&
             given <= rounded_to(plan_->output_type, scaled(part + bound));
    };
    return is_near(fraction_.real(), output.real()) && is_near(fraction_.imag(), output.imag());
  }

  [[nodiscard]] Exact value() const { return {scaled(fraction_.real()), scaled(fraction_.imag())}; }

 private:
  Exact split_off_exponent(Exact number) {
    int exponent = 0;
    std::ignore = std::frexp(std::max(std::abs(number.real()), std::abs(number.imag())), &exponent);
    exponent_ += exponent;
    return {std::ldexp(number.real(), -exponent), std::ldexp(number.imag(), -exponent)};
  }

  [[nodiscard]] double scaled(double number) const {
    return std::ldexp(number, static_cast<int>(std::clamp<i64>(exponent_, -4000, 4000)));
  }

  const Plan* plan_;
  Exact fraction_ = 1;
  i64 exponent_ = 0;
  u64 count_ = 0;
};

}  // namespace surewarp::scan
