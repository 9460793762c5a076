#include "scan/check/check.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "scan/check/references.hpp"
#include "scan/plan/casts.hpp"

namespace surewarp::scan {
namespace {

template <class Exact>
Exact exact_number(auto real, [[maybe_unused]] double imaginary) {
  if constexpr (std::is_same_v<Exact, std::complex<double>>) {
    return {static_cast<double>(real), imaginary};
  } else {
    return static_cast<Exact>(real);  // NOLINT(bugprone-signed-char-misuse): int8 is a number
  }
}

template <class Exact>
void widen(const void* array, Type type, u64 first, u64 size, Exact* values) {
  with_type(type, [&](auto stored) {
    for (u64 i = 0; i < size; ++i) {
      std::memcpy(&stored, static_cast<const char*>(array) + (first + i) * sizeof stored,
                  sizeof stored);
      values[i] = exact_number<Exact>(number_of(stored), imaginary_part_of(stored));
    }
  });
}

std::string as_text(auto number) { return fmt::format("{}", number); }

std::string as_text(std::complex<double> number) {
  return fmt::format("{}{:+}j", number.real(), number.imag());
}

template <class Reference>
class SerialChecker final : public Checker {
  using Exact = typename Reference::Exact;
  static constexpr u64 kBatch = 512;

 public:
  explicit SerialChecker(const Plan& plan)
      : plan_(plan), fresh_(plan_, first_output()), reference_(fresh_) {}

  void check(const Piece& piece) override {
    std::array<Exact, kBatch> inputs{};
    std::array<Exact, kBatch> outputs{};
    std::array<u8, kBatch> heads{};
    const Layout& layout = piece.layout;
    u64 next_line = piece.starts_line ? 0 : layout.along.size;
    for (u64 done = 0, count = layout.count(); done < count; done += kBatch) {
      const u64 size = std::min(kBatch, count - done);
      widen(layout.arrays[kInput], plan_.input_type, done, size, inputs.data());
      widen(layout.arrays[kOutput], plan_.output_type, done, size, outputs.data());
      write_flags(piece.segments, piece.origin + done, size, heads.data());
      for (; next_line < done + size; next_line += layout.along.size) heads[next_line - done] = 1;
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

  void check_total(const Result& result) const override {
    const Exact total =
        std::visit([&](auto real) { return exact_number<Exact>(real, result.total_imaginary); },
                   result.total.value());
    if (!reference_.agrees(total)) throw fault("the total", total);
  }

 private:
  [[nodiscard]] Exact first_output() const {
    // Wrapping into bool is not modulo 2, so all the bits of the seed matter.
    const bool is_seed = plan_.output_type == Type::boolean && plan_.narrows && plan_.wraps;
    const Scalar output = is_seed ? plan_.seed : first_output_of(plan_);
    Exact first{};
    widen(&output, is_seed ? plan_.value_type : plan_.output_type, 0, 1, &first);
    return first;
  }

  [[nodiscard]] Error fault(std::string_view place, Exact value) const {
    return check_error("the check failed: {} is {}, but serial arithmetic gives {}", place,
                       as_text(value), as_text(reference_.value()));
  }

  Plan plan_;
  Reference fresh_;
  Reference reference_;
  u64 index_ = 0;
};

}  // namespace

std::unique_ptr<Checker> Checker::create(const Plan& plan) {
  if (is_complex(plan.output_type)) {
    if (plan.op == Operator::sum) return std::make_unique<SerialChecker<ComplexSumReference>>(plan);
    return std::make_unique<SerialChecker<ComplexProductReference>>(plan);
  }
  if (plan.op == Operator::logsumexp) return std::make_unique<SerialChecker<LogReference>>(plan);
  if (is_float(plan.output_type)) return std::make_unique<SerialChecker<FloatReference>>(plan);
  return std::make_unique<SerialChecker<IntegerReference>>(plan);
}

}  // namespace surewarp::scan
