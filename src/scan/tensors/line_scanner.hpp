#pragma once

#include "scan/plan/scanner.hpp"
#include "scan/tensors/lines.hpp"

namespace surewarp::scan {

/// Scans `Lines` in host memory. For a card or the check, elements that do not lie in the order of
/// the scan pass through a buffer, a piece at a time.
class LineScanner {
 public:
  /// For `count` elements in all, in lines like those of `sample`.
  LineScanner(const Job& job, const Plan& plan, bool verify, const Lines& sample, u64 count,
              Locator locator);

  /// The lines of each call follow those of the call before.
  void scan(const Lines& lines);

  [[nodiscard]] Result result() const { return scanner_.result(); }

 private:
  void scan_in_pieces(const Lines& lines);

  const Job& job_;
  const Plan& plan_;
  Scanner scanner_;
  Array<char> inputs_;
  Array<char> outputs_;
  Array<char> flags_;
};

}  // namespace surewarp::scan
