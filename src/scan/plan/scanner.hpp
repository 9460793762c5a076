#pragma once

#include <memory>
#include <optional>

#include "core/job.hpp"
#include "core/os/memory.hpp"
#include "device/choice.hpp"
#include "scan/check/check.hpp"

namespace surewarp::scan {

class GpuShuttle;

/// What a `Scanner` is to expect.
struct Workload {
  std::optional<u64> count;  ///< of all elements, if it is known
  u64 row_length = 0;        ///< of its lines; 0 if all is one
  bool segmented = false;
  u64 piece_bytes;  ///< of values; it may take fewer at a time
  Locator locator{};
};

/// Scans elements in host memory, piece after piece, on the device that the job chooses.
class Scanner {
 public:
  Scanner(const Job& job, const Plan& plan, bool verify, Workload workload);
  Scanner(const Scanner&) = delete;
  Scanner& operator=(const Scanner&) = delete;
  ~Scanner();

  /// The most elements of any piece.
  [[nodiscard]] u64 piece_size() const { return piece_size_; }

  /// What the next piece must hold, unless it is the last.
  [[nodiscard]] u64 next_size() const;

  /// For adjacent elements. `output` may be `input`. `origin` is the index in `segments` of the
  /// piece's first element.
  void scan_next(const void* input, void* output, u64 size, const Segments& segments, u64 origin);

  /// False if the elements go to a card or are checked, and so must be adjacent.
  [[nodiscard]] bool takes_any_layout() const { return !shuttle_ && !checker_; }
  void scan_lines(const Piece& lines);

  /// Writes nothing, but throws what a scan of these lines would.
  void require_fit(Piece lines) const;

  /// Makes a buffer hold a piece of elements of that size.
  char* room_in(Array<char>& buffer, u64 element_bytes) const;

  [[nodiscard]] Result result() const;

 private:
  void limit_piece(u64 bytes);
  void open_shuttle();
  [[nodiscard]] Outcome run_on_cpu(const Piece& piece, const char* stage) const;
  void throw_any_fault(const Piece& piece, Fault fault) const;
  void accept(const Piece& piece, const Outcome& outcome);

  const Job& job_;
  const Plan& plan_;
  Workload work_;
  DeviceChoice device_;
  u64 piece_size_;
  u64 done_ = 0;
  u64 unreported_ = kMiB;  // elements since the last report of progress
  Outcome last_{};
  std::unique_ptr<GpuShuttle> shuttle_;
  std::unique_ptr<Checker> checker_;
  Array<char> kept_input_;  // for the check
};

/// The result after the last piece, or after none if `count` is 0.
[[nodiscard]] Result result_of(const Plan& plan, u64 count, const Outcome& last,
                               std::string device);

}  // namespace surewarp::scan
