#pragma once

#include <memory>
#include <optional>

#include "scan/cpu/panel.hpp"
#include "scan/cpu/shared_outcome.hpp"

namespace surewarp::scan {

/// One thread's way through panels of lines that are so short that it takes them whole, and keeps
/// no state for each.
class ShortLines {
 public:
  /// Nothing if the lines are not for it.
  [[nodiscard]] static std::optional<RowHolds> rows_for(const SharedOutcome& shared);

  ShortLines(SharedOutcome& shared, RowHolds row, u64 most_lines);

  /// False, with the input as it was, if something does not fit. A `BlockScan` then finds what.
  [[nodiscard]] bool scan(u64 first_line, u64 lines);

 private:
  [[nodiscard]] Rows buffer(u32 which, Type type) const;
  [[nodiscard]] bool cast(SharedOutcome::Cast function, Rows& rows, Type type, const Rows& to,
                          u64 lines) const;
  void write(const Rows& outputs, u64 lines) const;

  SharedOutcome& shared_;
  const Plan& plan_;
  RowHolds row_;
  u64 length_;
  u64 pitch_;  // in elements
  u64 buffer_bytes_;
  std::unique_ptr<char[]> buffers_;  // NOLINT(modernize-avoid-c-arrays)
  Panel input_;
  Panel factors_;
  Panel output_;
};

}  // namespace surewarp::scan
