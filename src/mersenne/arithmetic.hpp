#pragma once

#include <gmpxx.h>

#include <memory>
#include <optional>
#include <string>

#include "core/integers.hpp"

namespace surewarp::mersenne {

/// A number in [0, 2^p - 1).
using Residue = mpz_class;

[[nodiscard]] Residue mersenne_number(u64 exponent);

/// Any integer, modulo 2^exponent - 1.
[[nodiscard]] Residue reduce(mpz_class value, u64 exponent);

[[nodiscard]] u64 low_64_bits(const Residue& residue);

enum class Register { value, product, scratch };
inline constexpr int kRegisters = 3;

/// Arithmetic modulo 2^p - 1 on residues that stay where the work is done. The tests and their
/// checks use nothing else, and trust none of it.
class Arithmetic {
 public:
  Arithmetic() = default;
  Arithmetic(const Arithmetic&) = delete;
  Arithmetic& operator=(const Arithmetic&) = delete;
  virtual ~Arithmetic() = default;

  virtual void write(Register to, const Residue& residue) = 0;

  /// Nothing if the register holds what no residue could be.
  [[nodiscard]] virtual std::optional<Residue> read(Register from) = 0;

  /// x = x^2 + addend, for an addend of a few bits.
  virtual void square(Register x, i32 addend) = 0;

  /// product = product * x, then as `square`. Together they need x transformed only once.
  virtual void multiply_and_square(Register product, Register x, i32 addend) = 0;

  /// Waits for the work so far.
  virtual void finish() = 0;

  /// The greatest distance of a rounded value from a whole number since the last call.
  [[nodiscard]] virtual double take_round_off() = 0;

  /// The transform's length in words; 0 for exact arithmetic.
  [[nodiscard]] virtual u64 transform_words() const = 0;
};

/// GMP, on one core.
[[nodiscard]] std::unique_ptr<Arithmetic> exact_arithmetic(u64 exponent);

}  // namespace surewarp::mersenne
