#pragma once

#include <optional>

#include "scan/cpu/staging.hpp"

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
  [[nodiscard]] bool cast(SharedOutcome::Cast function, Rows& rows, Type type, const Rows& to,
                          u64 lines) const;
  void write(const Rows& outputs, u64 lines) const;

  SharedOutcome& shared_;
  const Plan& plan_;
  RowHolds row_;
  u64 length_;
  Staging staging_;
};

}  // namespace surewarp::scan
