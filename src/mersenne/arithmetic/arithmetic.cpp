#include "mersenne/arithmetic/arithmetic.hpp"

#include <algorithm>
#include <map>

#include "core/os/memory.hpp"
#include "mersenne/arithmetic/spectra.hpp"
#include "mersenne/arithmetic/to_mpz.hpp"

namespace surewarp::mersenne {
namespace {

static_assert(sizeof(mp_limb_t) == sizeof(u64));

/// Each register carries what it must be modulo a prime. A product's checksum follows from its
/// factors' and from the multiple of 2^p - 1 that is folded away, which serves only as a witness:
/// a wrong one makes a mismatch too. Later products only multiply a mismatch.
class GmpArithmetic final : public Arithmetic {
 public:
  explicit GmpArithmetic(u64 exponent)
      : exponent_(exponent), modulus_checksum_(checksum_of(mersenne_number(exponent))) {}

  void write(Register to, const Residue& residue) override {
    at(to) = {residue, checksum_of(residue)};
  }

  std::optional<Residue> read(Register from) override {
    if (checksum_of(at(from).number) != checksum_of(at(from).checksum)) return std::nullopt;
    return reduce(at(from).number, exponent_);
  }

  [[nodiscard]] bool has_checksums() const override { return true; }

  u64 res64(Register from) override { return low_64_bits(reduce(at(from).number, exponent_)); }

  void square(Register x, Affine then) override { multiply(at(x), at(x), then); }

  void multiply_and_square(Register product, Register x, Affine then) override {
    multiply(product, x);
    square(x, then);
  }

  void multiply(Register product, Register x) override { multiply(at(product), at(x), {}); }

  void subtract(Register to, Register a, Register b) override {
    at(to) = {at(a).number - at(b).number, at(a).checksum - at(b).checksum};
  }

  void copy(Register to, Register from) override { at(to) = at(from); }

  [[nodiscard]] u64 max_registers() const override {
    return registers_.size() + available_host_memory() / 4 / (exponent_ / 4 + 1);
  }

  void finish() override {}
  double take_round_off() override { return 0; }
  [[nodiscard]] u64 transform_words() const override { return 0; }

 private:
  struct Value {
    mpz_class number;
    mpz_class checksum;
  };

  static mpz_class checksum_of(const mpz_class& number) {
    constexpr u64 kPrime = (u64{1} << 62) - 57;  // GMP divides fastest by up to 62 bits
    const auto size = static_cast<mp_size_t>(mpz_size(number.get_mpz_t()));
    const u64 rest = mpn_mod_1(mpz_limbs_read(number.get_mpz_t()), size, kPrime);
    return to_mpz(number < 0 && rest > 0 ? kPrime - rest : rest);
  }

  Value& at(Register which) { return registers_[which]; }

  void multiply(Value& x, const Value& y, Affine then) {
    constexpr u64 kBitsOfLongProduct = u64{1} << 28;  // some three seconds
    if (exponent_ < kBitsOfLongProduct) {
      wide_ = x.number * y.number;
    } else {
      const auto product = [a = x.number, b = y.number] { return mpz_class(a * (a == b ? a : b)); };
      wide_ = await(start_detached(product), poll());
    }
    if (then.times != 1) wide_ *= then.times;
    wide_ += then.plus;
    x.checksum = x.checksum * y.checksum * then.times + then.plus;
    while (wide_ < 0 || mpz_sizeinbase(wide_.get_mpz_t(), 2) > exponent_) {
      high_ = wide_ >> exponent_;
      mpz_fdiv_r_2exp(wide_.get_mpz_t(), wide_.get_mpz_t(), exponent_);
      wide_ += high_;
      x.checksum -= modulus_checksum_ * checksum_of(high_);
    }
    x.number = wide_;
    x.checksum = checksum_of(x.checksum);
  }

  u64 exponent_;
  mpz_class modulus_checksum_;
  mpz_class wide_, high_;  // kept to spare allocations
  std::map<Register, Value> registers_;
};

}  // namespace

std::unique_ptr<Spectra> Arithmetic::make_spectra(u32 /*slots*/) { return nullptr; }

bool Arithmetic::batch_ends() {
  constexpr double kBatchSeconds = 0.1;
  // The count bounds a device's queue. The clock bounds GMP, whose first products are of tiny
  // values.
  if (++turns_ < batch_length_ && batch_clock_.seconds() < kBatchSeconds) return false;
  finish();
  if (batch_clock_.seconds() < kBatchSeconds / 2) batch_length_ *= 2;
  if (batch_clock_.seconds() > 2 * kBatchSeconds) batch_length_ = divide_up(batch_length_, 2);
  turns_ = 0;
  batch_clock_ = {};
  return true;
}

static_assert(2 * kMaxExponent < UINT32_MAX, "GMP counts a product's bits in a long");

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

std::string to_bytes(const Residue& residue, u64 exponent, u64 unit) {
  std::string bytes(round_up(divide_up(exponent, 8), unit), '\0');
  const auto* limbs = reinterpret_cast<const char*>(mpz_limbs_read(residue.get_mpz_t()));
  std::copy_n(limbs, std::min(bytes.size(), 8 * mpz_size(residue.get_mpz_t())), bytes.begin());
  return bytes;
}

Residue from_bytes(std::string_view bytes, u64 exponent) {
  Residue residue;
  const auto count = static_cast<mp_size_t>(bytes.size() / 8 + 1);
  mp_limb_t* limbs = mpz_limbs_write(residue.get_mpz_t(), count);
  limbs[count - 1] = 0;
  bytes.copy(reinterpret_cast<char*>(limbs), bytes.size());
  mpz_limbs_finish(residue.get_mpz_t(), count);
  return reduce(std::move(residue), exponent);
}

Residue power_times(Arithmetic& arithmetic, const Residue& base, const mpz_class& power,
                    const Residue& factor) {
  arithmetic.write(Register::value, base);
  arithmetic.write(Register::product, factor);
  for (u64 bit = 0; bit < mpz_sizeinbase(power.get_mpz_t(), 2); ++bit) {
    if (mpz_tstbit(power.get_mpz_t(), bit) != 0) {
      arithmetic.multiply_and_square(Register::product, Register::value, {});
    } else {
      arithmetic.square(Register::value, {});
    }
    arithmetic.allow_stop();
  }
  return arithmetic.read(Register::product).value_or(0);
}

bool passes_self_test(Arithmetic& arithmetic, u64 exponent) {
  // A third of the bits, so that the cube needs no reduction; turned, so that it wraps around.
  const mpz_class prime = to_mpz(18446744073709551557U);
  gmp_randclass random(gmp_randinit_default);
  const mpz_class root = random.get_z_bits((exponent - 1) / 3);
  const u64 turn = exponent / 4;
  const Residue x = root << turn;
  const mpz_class cube =
      reduce(power_times(arithmetic, x, 2, x) << (exponent - 3 * turn), exponent);
  const mpz_class small = root % prime;
  return cube % prime == small * small * small % prime;
}

std::unique_ptr<Arithmetic> gmp_arithmetic(u64 exponent) {
  return std::make_unique<GmpArithmetic>(exponent);
}

}  // namespace surewarp::mersenne
