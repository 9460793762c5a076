#include "mersenne/recurrence.hpp"

namespace surewarp::mersenne {
namespace {

using enum Register;

/// Zeroed memory would satisfy either invariant, so neither side may be zero.
bool equal_and_not_zero(Arithmetic& arithmetic, Register a, Register b) {
  const auto left = arithmetic.read(a);
  return left && *left != 0 && left == arithmetic.read(b);
}

}  // namespace

void Squarings::start_span(Arithmetic& arithmetic, const State& from) const {
  arithmetic.write(value, from.value);
  arithmetic.write(product, from.product);
}

void Squarings::step(Arithmetic& arithmetic, u64 done) const {
  if (done % block_ == 0) {
    arithmetic.multiply_and_square(product, value, 0);
  } else {
    arithmetic.square(value, 0);
  }
}

bool Squarings::holds(Arithmetic& arithmetic, const State& /*from*/, const State& to) const {
  start_span(arithmetic, to);
  arithmetic.multiply_and_square(product, value, 0);
  arithmetic.write(value, base_);
  arithmetic.write(scratch, to.product);
  for (u64 i = 0; i < block_; ++i) arithmetic.square(scratch, 0);
  arithmetic.multiply_and_square(scratch, value, 0);
  return equal_and_not_zero(arithmetic, scratch, product);
}

std::optional<Residue> Squarings::value_for(Arithmetic& arithmetic, const Residue& d) const {
  // x = base * d^(2^block - 1)
  start_span(arithmetic, {.value = d, .product = base_});
  for (u64 i = 0; i < block_; ++i) arithmetic.multiply_and_square(product, value, 0);
  return arithmetic.read(product);
}

void LucasLehmer::start_span(Arithmetic& arithmetic, const State& from) const {
  arithmetic.write(value, from.value);
  arithmetic.write(product, 1);
}

void LucasLehmer::step(Arithmetic& arithmetic, u64 /*done*/) const {
  arithmetic.multiply_and_square(product, value, -2);
}

bool LucasLehmer::holds(Arithmetic& arithmetic, const State& from, const State& to) const {
  arithmetic.write(scratch, from.value);
  arithmetic.square(scratch, -4);
  arithmetic.write(product, to.product);
  arithmetic.square(product, 0);
  arithmetic.multiply_and_square(product, scratch, 0);
  arithmetic.write(value, to.value);
  arithmetic.square(value, -4);
  return equal_and_not_zero(arithmetic, value, product);
}

}  // namespace surewarp::mersenne
