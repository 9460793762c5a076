#include "mersenne/arithmetic.hpp"

#include <array>
#include <utility>

namespace surewarp::mersenne {
namespace {

static_assert(sizeof(mp_limb_t) == sizeof(u64));

class ExactArithmetic final : public Arithmetic {
 public:
  explicit ExactArithmetic(u64 exponent) : exponent_(exponent) {}

  void write(Register to, const Residue& residue) override { at(to) = residue; }
  std::optional<Residue> read(Register from) override { return at(from); }

  void square(Register x, i32 addend) override {
    at(x) = reduce(at(x) * at(x) + addend, exponent_);
  }

  void multiply_and_square(Register product, Register x, i32 addend) override {
    at(product) = reduce(at(product) * at(x), exponent_);
    square(x, addend);
  }

  void finish() override {}
  double take_round_off() override { return 0; }
  [[nodiscard]] u64 transform_words() const override { return 0; }

 private:
  Residue& at(Register which) { return registers_.at(static_cast<std::size_t>(which)); }

  u64 exponent_;
  std::array<Residue, kRegisters> registers_;
};

}  // namespace

Residue mersenne_number(u64 exponent) { return (mpz_class(1) << exponent) - 1; }

Residue reduce(mpz_class value, u64 exponent) {
  mpz_class high;
  // 2^p is 1, so any multiple of p bits may be folded down; half at a time keeps this linear.
  for (u64 bits = 0; (bits = mpz_sizeinbase(value.get_mpz_t(), 2)) > exponent || value < 0;) {
    const u64 cut = std::max<u64>(1, bits / exponent / 2) * exponent;
    high = value >> cut;
    mpz_fdiv_r_2exp(value.get_mpz_t(), value.get_mpz_t(), cut);
    value += high;
  }
  if (mpz_scan0(value.get_mpz_t(), 0) == exponent) value = 0;
  return value;
}

u64 low_64_bits(const Residue& residue) { return mpz_getlimbn(residue.get_mpz_t(), 0); }

std::unique_ptr<Arithmetic> exact_arithmetic(u64 exponent) {
  return std::make_unique<ExactArithmetic>(exponent);
}

}  // namespace surewarp::mersenne
