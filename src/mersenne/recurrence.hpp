#pragma once

#include <optional>

#include "mersenne/arithmetic.hpp"

namespace surewarp::mersenne {

/// A test after some iterations, held on the host.
struct State {
  u64 iteration = 0;
  Residue value;
  Residue product = 1;  ///< what the check has accumulated
};

/// The iteration of a test, and the invariant that shows a span of it to be right.
class Recurrence {
 public:
  Recurrence() = default;
  Recurrence(const Recurrence&) = delete;
  Recurrence& operator=(const Recurrence&) = delete;
  virtual ~Recurrence() = default;

  /// A span can be checked if its length is a multiple of this.
  [[nodiscard]] virtual u64 block() const = 0;

  virtual void start_span(Arithmetic& arithmetic, const State& from) const = 0;

  /// One iteration, after `done` of the span.
  virtual void step(Arithmetic& arithmetic, u64 done) const = 0;

  /// Whether `to` follows from `from`. It works from the host's copies, so that it covers the
  /// transfers too, and overwrites every register.
  [[nodiscard]] virtual bool holds(Arithmetic& arithmetic, const State& from,
                                   const State& to) const = 0;
};

/// x becomes x^2. With d the product of every `block`th x since x was `base`, Gerbicz's invariant
/// is base * d^(2^block) = d * x.
class Squarings final : public Recurrence {
 public:
  Squarings(Residue base, u64 block) : base_(std::move(base)), block_(block) {}

  [[nodiscard]] u64 block() const override { return block_; }
  void start_span(Arithmetic& arithmetic, const State& from) const override;
  void step(Arithmetic& arithmetic, u64 done) const override;
  [[nodiscard]] bool holds(Arithmetic& arithmetic, const State& from,
                           const State& to) const override;

  /// The x that goes with a d, which is all that a savefile holds.
  [[nodiscard]] std::optional<Residue> value_for(Arithmetic& arithmetic, const Residue& d) const;

 private:
  Residue base_;
  u64 block_;
};

/// s becomes s^2 - 2. With u the product of a span's s but the last, the pair invariant is
/// last^2 - 4 = (first^2 - 4) * u^2.
class LucasLehmer final : public Recurrence {
 public:
  [[nodiscard]] u64 block() const override { return 1; }
  void start_span(Arithmetic& arithmetic, const State& from) const override;
  void step(Arithmetic& arithmetic, u64 done) const override;
  [[nodiscard]] bool holds(Arithmetic& arithmetic, const State& from,
                           const State& to) const override;
};

}  // namespace surewarp::mersenne
