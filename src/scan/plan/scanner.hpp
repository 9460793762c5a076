#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/job.hpp"
#include "device/choice.hpp"
#include "scan/check/check.hpp"
#include "scan/plan/piece.hpp"

namespace surewarp::scan {

class GpuShuttle;

/// Scans one array in host memory, piece after piece, on the device that the job chooses.
class Scanner {
 public:
  /// For `count` elements if that is known, in pieces of about `piece_bytes` of output or less.
  Scanner(const Job& job, const Plan& plan, bool verify, std::optional<u64> count, u64 piece_bytes,
          bool segmented);
  Scanner(const Scanner&) = delete;
  Scanner& operator=(const Scanner&) = delete;
  ~Scanner();

  /// The elements of every piece but the last.
  [[nodiscard]] u64 piece_size() const { return piece_size_; }

  /// `output` may be `input`. `origin` is the index in `segments` of the piece's first element.
  void scan_next(const void* input, void* output, u64 size, const Segments& segments, u64 origin);

  [[nodiscard]] Result result() const;

 private:
  void limit_piece(u64 bytes);
  void open_shuttle(bool segmented);

  const Job& job_;
  Plan plan_;
  std::optional<u64> count_;
  DeviceChoice device_;
  u64 piece_size_;
  u64 done_ = 0;
  Carry total_{};
  bool total_fits_ = true;
  std::unique_ptr<GpuShuttle> shuttle_;
  std::unique_ptr<Checker> checker_;
  std::vector<char> kept_input_;
};

}  // namespace surewarp::scan
