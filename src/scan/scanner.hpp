#pragma once

#include <memory>

#include "core/job.hpp"
#include "surewarp/scan.hpp"

namespace surewarp::scan {

/// Scans one array in host memory, piece after piece, on the device that the job chooses.
template <class In, class Out>
class Scanner {
 public:
  /// For `count` elements, in pieces of about `piece_bytes` of output or less.
  static std::unique_ptr<Scanner> create(const Job& job, const Options& options, u64 count,
                                         u64 piece_bytes);

  Scanner() = default;
  Scanner(const Scanner&) = delete;
  Scanner& operator=(const Scanner&) = delete;
  virtual ~Scanner() = default;

  /// The size of the next piece; 0 after the last.
  [[nodiscard]] virtual u64 next_size() const = 0;

  /// Scans the next piece. `output` may be `input`.
  virtual void scan_next(const In* input, Out* output) = 0;

  [[nodiscard]] virtual Result result() const = 0;
};

}  // namespace surewarp::scan
