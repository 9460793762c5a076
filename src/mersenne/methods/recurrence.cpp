#include "mersenne/methods/recurrence.hpp"

namespace surewarp::mersenne {
namespace {

using enum Register;

/// Zeroed memory would satisfy either invariant, so neither side may be zero.
bool equal_and_not_zero(Arithmetic& arithmetic, Register a, Register b) {
  const auto left = arithmetic.read(a);
  return left && *left != 0 && left == arithmetic.read(b);
}

Affine tripled_if_set(const mpz_class& number, u64 bit) {
  return {.times = mpz_tstbit(number.get_mpz_t(), bit) != 0 ? 3 : 1};
}

}  // namespace

void GerbiczSquarings::start_span(Arithmetic& arithmetic, const State& from) const {
  arithmetic.write(value, from.value);
  arithmetic.write(product, base_ ? from.product : 1);
}

void GerbiczSquarings::step(Arithmetic& arithmetic, const State& /*from*/, u64 done) const {
  if (done % block_ == 0) {
    arithmetic.multiply_and_square(product, value, {});
  } else {
    arithmetic.square(value, {});
  }
}

bool GerbiczSquarings::passes_check(Arithmetic& arithmetic, const State& from,
                                    const State& to) const {
  arithmetic.write(value, to.value);
  arithmetic.write(product, to.product);
  arithmetic.multiply(product, value);
  arithmetic.write(value, base_.value_or(from.value));
  arithmetic.write(scratch, to.product);
  for (u64 i = 0; i < block_; ++i) {
    arithmetic.square(scratch, {});
    arithmetic.allow_stop();
  }
  arithmetic.multiply(scratch, value);
  return equal_and_not_zero(arithmetic, scratch, product);
}

void Recurrence::start_span(Arithmetic& arithmetic, const State& from) const {
  arithmetic.write(value, from.value);
  arithmetic.write(product, 1);
}

void LucasLehmer::step(Arithmetic& arithmetic, const State& /*from*/, u64 /*done*/) const {
  if (arithmetic.has_checksums()) {
    arithmetic.square(value, {.plus = -2});
  } else {
    arithmetic.multiply_and_square(product, value, {.plus = -2});
  }
}

bool LucasLehmer::passes_check(Arithmetic& arithmetic, const State& from, const State& to) const {
  if (arithmetic.has_checksums()) return to.product != 0;
  arithmetic.write(scratch, from.value);
  arithmetic.square(scratch, {.plus = -4});
  arithmetic.write(product, to.product);
  arithmetic.square(product, {});
  arithmetic.multiply(product, scratch);
  arithmetic.write(value, to.value);
  arithmetic.square(value, {.plus = -4});
  return equal_and_not_zero(arithmetic, value, product);
}

void GerbiczLiPowering::step(Arithmetic& arithmetic, const State& from, u64 done) const {
  const Affine then = tripled_if_set(power_, iterations() - 1 - from.iteration - done);
  if (done % kBlock == 0) {
    arithmetic.multiply_and_square(product, value, then);
  } else {
    arithmetic.square(value, then);
  }
}

bool GerbiczLiPowering::passes_check(Arithmetic& arithmetic, const State& from,
                                     const State& to) const {
  const mpz_class mask = mersenne_number(kBlock);
  mpz_class bits =
      (power_ >> (iterations() - to.iteration)) & mersenne_number(to.iteration - from.iteration);
  mpz_class sum;
  for (; bits != 0; bits >>= kBlock) sum += bits & mask;
  mpz_class head;
  mpz_ui_pow_ui(head.get_mpz_t(), 3, low_64_bits(sum >> kBlock));
  arithmetic.write(scratch, reduce(to.product * head, exponent_));
  for (u64 bit = kBlock; bit-- > 0;) {
    arithmetic.square(scratch, tripled_if_set(sum, bit));
    arithmetic.allow_stop();
  }
  arithmetic.write(value, from.value);
  arithmetic.multiply(scratch, value);
  arithmetic.write(product, to.product);
  arithmetic.write(value, to.value);
  arithmetic.multiply(product, value);
  return equal_and_not_zero(arithmetic, scratch, product);
}

}  // namespace surewarp::mersenne
