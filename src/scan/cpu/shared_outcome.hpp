#pragma once

#include <atomic>
#include <memory>

#include "scan/cpu/arithmetic.hpp"
#include "scan/plan/casts.hpp"

namespace surewarp::scan {

/// Those of one thread. Each kind of element comes before the values that it is cast to.
enum Buffer : u8 { kElements, kTerms, kFactorElements, kFactorValues, kResults, kBuffers };

/// What the threads that scan one piece have in common.
struct SharedOutcome {
  /// Returns the first element that does not fit, or the count.
  using Cast = u64 (*)(const Casts& casts, const char* from, char* to, u64 count);

  const Plan& plan;
  const Piece& piece;
  std::unique_ptr<Arithmetic> arithmetic;
  Cast to_values = nullptr;
  Cast to_outputs = nullptr;
  bool writes_past_caches;
  bool needs_buffer;  ///< results cannot go straight to the output
  Scalar total;
  Carry carry{};
  std::atomic<u64> fault{Fault::kNone};

  SharedOutcome(const Plan& of, const Piece& whole, unsigned threads);

  void note(Fault found);
  [[nodiscard]] Outcome outcome() const { return {total, carry, {fault}}; }
};

}  // namespace surewarp::scan
