#include "scan/check/check.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "scan/plan/heads.hpp"

namespace surewarp::scan {
namespace {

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
    }
  }

  [[nodiscard]] bool agrees(Exact output) const {
    const u32 ignored = plan_->find_overflow ? 0 : 128 - 8 * size_of(plan_->output_type);
    return static_cast<Uint128>(output ^ value_) << ignored == 0;
  }

  [[nodiscard]] Exact value() const { return value_; }

 private:
  const Plan* plan_;
  Exact value_;
};

class FloatReference {
 public:
  using Exact = long double;

  FloatReference(const Plan& plan, Exact initial)
      : plan_(&plan), value_(initial), magnitudes_(std::abs(initial)) {}

  void add(Exact element) {
    element = static_cast<double>(element);  // as 64-bit integers are, on their way in
    ++count_;
    if (plan_->op == Operator::sum) {
      const Exact term = element - excess_;  // Kahan's summation
      const Exact sum = value_ + term;
      excess_ = std::isfinite(sum) ? (sum - value_) - term : 0;
      value_ = sum;
      magnitudes_ += std::abs(element);
    } else if (plan_->op == Operator::product) {
      int exponent = 0;
      value_ = std::frexp(value_ * element, &exponent);
      exponent_ += exponent;
    } else if (std::isnan(element) ||
               (plan_->op == Operator::min ? element < value_ : element > value_)) {
      value_ = element;
    }
  }

  [[nodiscard]] bool agrees(Exact output) const {
    const Exact exact = value();
    if (std::isnan(exact)) return std::isnan(output);
    if (std::isinf(exact)) return output == exact;
    // No element passes through more additions, each in double precision, than this depth.
    const u64 depth = 112 + count_ / 131072;
    Exact bound = 0;
    if (plan_->op == Operator::sum) bound = magnitudes_ * static_cast<Exact>(depth);
    if (plan_->op == Operator::product) bound = std::abs(exact) * 1.01L * count_;
    bound *= 0x1p-53L;
    return rounded(exact - bound) <= output && output <= rounded(exact + bound);
  }

  [[nodiscard]] Exact value() const {
    if (exponent_ == 0) return value_;
    return std::ldexp(value_, static_cast<int>(std::clamp<i64>(exponent_, -4000, 4000)));
  }

 private:
  [[nodiscard]] Exact rounded(Exact value) const {
    if (plan_->output_type == Type::float32) return static_cast<float>(value);
    return static_cast<double>(value);
  }

  const Plan* plan_;
  Exact value_;
  Exact excess_ = 0;
  Exact magnitudes_;
  i64 exponent_ = 0;
  u64 count_ = 0;
};

template <class Reference>
class SerialChecker final : public Checker {
  using Exact = typename Reference::Exact;
  static constexpr u64 kBatch = 512;

 public:
  explicit SerialChecker(const Plan& plan)
      : plan_(plan), fresh_(plan_, widened(plan.first_output)), reference_(fresh_) {}

  void check(const Piece& piece) override {
    std::array<Exact, kBatch> inputs{};
    std::array<Exact, kBatch> outputs{};
    std::array<u8, kBatch> heads{};
    for (u64 done = 0; done < piece.count; done += kBatch) {
      const u64 size = std::min(kBatch, piece.count - done);
      widen(piece.input, plan_.input_type, done, size, inputs.data());
      widen(piece.output, plan_.output_type, done, size, outputs.data());
      write_flags(piece.segments, piece.origin + done, size, heads.data());
      for (u64 i = 0; i < size; ++i, ++index_) {
        if (heads[i] != 0) reference_ = fresh_;
        if (!plan_.exclusive) reference_.add(inputs[i]);
        if (!reference_.agrees(outputs[i])) {
          throw fault(fmt::format("output {}", index_), outputs[i]);
        }
        if (plan_.exclusive) reference_.add(inputs[i]);
      }
    }
  }

  void check_total(Scalar total) const override {
    if (!reference_.agrees(widened(total))) throw fault("the total", widened(total));
  }

 private:
  static void widen(const void* array, Type type, u64 first, u64 size, Exact* values) {
    with_type(type, [&](auto stored) {
      const auto* elements = static_cast<const decltype(stored)*>(array) + first;
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): int8 is a number
      for (u64 i = 0; i < size; ++i) values[i] = static_cast<Exact>(number_of(elements[i]));
    });
  }

  [[nodiscard]] Exact widened(Scalar output) const {
    return std::visit([](auto value) { return static_cast<Exact>(value); },
                      to_number(output, plan_.output_type));
  }

  [[nodiscard]] Error fault(std::string_view place, Exact value) const {
    return check_error("the check failed: {} is {}, but serial arithmetic gives {}", place, value,
                       reference_.value());
  }

  Plan plan_;
  Reference fresh_;
  Reference reference_;
  u64 index_ = 0;
};

}  // namespace

std::unique_ptr<Checker> Checker::create(const Plan& plan) {
  if (is_float(plan.output_type)) return std::make_unique<SerialChecker<FloatReference>>(plan);
  return std::make_unique<SerialChecker<IntegerReference>>(plan);
}

}  // namespace surewarp::scan
