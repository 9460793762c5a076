#pragma once

#include <memory>

#include "scan/cpu/panel.hpp"
#include "scan/cpu/shared_outcome.hpp"

namespace surewarp::scan {

/// One thread's panel of each array, and the buffers through which their rows pass.
class Staging {
 public:
  /// Each buffer has `rows` rows, which are `pitch` elements apart.
  Staging(const SharedOutcome& shared, RowHolds row, u64 rows, u64 pitch)
      : input(shared.piece.layout, kInput, size_of(shared.plan.input_type), row),
        factors(shared.piece.layout, kFactors, size_of(shared.plan.input_type), row),
        output(shared.piece.layout, kOutput, size_of(shared.plan.output_type), row),
        pitch_(pitch),
        buffer_bytes_(round_up(rows * pitch * size_of(shared.plan.value_type), 64)),
        buffers_(new char[kBuffers * buffer_bytes_]) {}

  /// Rows that lay a power of two apart would share their sets of the cache.
  [[nodiscard]] static u64 padded(u64 pitch, const Plan& plan) {
    return pitch + divide_up(64, size_of(plan.value_type));
  }

  void choose(u64 first_line, u64 lines) {
    for (Panel* panel : {&input, &factors, &output}) panel->choose(first_line, lines);
  }

  [[nodiscard]] Rows buffer(u32 which, Type type) const {
    return {buffers_.get() + which * buffer_bytes_, static_cast<i64>(pitch_ * size_of(type))};
  }

  Panel input;
  Panel factors;
  Panel output;

 private:
  u64 pitch_;
  u64 buffer_bytes_;
  std::unique_ptr<char[]> buffers_;  // NOLINT(modernize-avoid-c-arrays)
};

}  // namespace surewarp::scan
