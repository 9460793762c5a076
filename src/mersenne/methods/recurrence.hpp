#pragma once

// The iterations of the tests, each with the identity that checks a span of it.

#include <optional>
#include <utility>

#include "core/interface.hpp"
#include "mersenne/arithmetic/arithmetic.hpp"

namespace surewarp::mersenne {

/// A test after some iterations, held on the host.
struct State {
  u64 iteration = 0;
  Residue value;
  Residue product = 1;  ///< what the check has accumulated; zero if either could not be read
};

/// The iteration of a test, and the invariant that shows a span of it to be right.
class Recurrence : public Interface {
 public:
  /// A span can be checked if its length is a multiple of this.
  [[nodiscard]] virtual u64 block() const = 0;

  /// By default a span's product starts afresh.
  virtual void start_span(Arithmetic& arithmetic, const State& from) const;

  /// One iteration, after `done` of the span that began at `from`.
  virtual void step(Arithmetic& arithmetic, const State& from, u64 done) const = 0;

  /// Whether `to` follows from `from`. It works from the host's copies, so that it covers the
  /// transfers too, and overwrites every register.
  [[nodiscard]] virtual bool passes_check(Arithmetic& arithmetic, const State& from,
                                          const State& to) const = 0;
};

/// x becomes x^2, under the Gerbicz check (Robert Gerbicz, mersenneforum.org, 2017). With d the
/// product of every `block`th x since x was `base`, base * d^(2^block) = d * x.
class GerbiczSquarings final : public Recurrence {
 public:
  /// Without a `base`, d starts afresh in each span, from that span's first x.
  explicit GerbiczSquarings(u64 block, std::optional<Residue> base = {})
      : block_(block), base_(std::move(base)) {}

  [[nodiscard]] u64 block() const override { return block_; }
  void start_span(Arithmetic& arithmetic, const State& from) const override;
  void step(Arithmetic& arithmetic, const State& from, u64 done) const override;
  [[nodiscard]] bool passes_check(Arithmetic& arithmetic, const State& from,
                                  const State& to) const override;

 private:
  u64 block_;
  std::optional<Residue> base_;
};

/// s becomes s^2 - 2. With u the product of a span's s but the last, the pair invariant is
/// last^2 - 4 = (first^2 - 4) * u^2. An arithmetic with checksums needs none.
class LucasLehmer final : public Recurrence {
 public:
  [[nodiscard]] u64 block() const override { return 1; }
  void step(Arithmetic& arithmetic, const State& from, u64 done) const override;
  [[nodiscard]] bool passes_check(Arithmetic& arithmetic, const State& from,
                                  const State& to) const override;
};

/// 3 to a long power, from its top bit down, under the Gerbicz-Li check (Li and Gallot, "An
/// Efficient Modular Exponentiation Proof Scheme"). With c_i the power's blocks of bits and d the
/// product of the values that they start from, d * last = first * d^(2^block) * 3^(sum of c_i).
class GerbiczLiPowering final : public Recurrence {
 public:
  GerbiczLiPowering(u64 exponent, mpz_class power)
      : exponent_(exponent), power_(std::move(power)) {}

  /// From the value 1, with zeros in front to fill the first block.
  [[nodiscard]] u64 iterations() const {
    return round_up(mpz_sizeinbase(power_.get_mpz_t(), 2), kBlock);
  }

  [[nodiscard]] u64 block() const override { return kBlock; }
  void step(Arithmetic& arithmetic, const State& from, u64 done) const override;
  [[nodiscard]] bool passes_check(Arithmetic& arithmetic, const State& from,
                                  const State& to) const override;

 private:
  static constexpr u64 kBlock = 500;  // savefiles count iterations, so this cannot change

  u64 exponent_;
  mpz_class power_;
};

}  // namespace surewarp::mersenne
