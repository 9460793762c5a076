#pragma once

#include <mutex>
#include <string>
#include <string_view>

#include "core/stopwatch.hpp"
#include "surewarp/run.hpp"

namespace surewarp::cli {

/// Standard output for results, and standard error for everything else. Threads may share it.
class Console {
 public:
  Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  /// Writes `text` as it is to standard output. A failed write fails the run.
  void result(std::string_view text);

  /// Lines on standard error, or else output, with other control characters escaped. A log that
  /// cannot be written is no reason to stop the work.
  void log(std::string_view lines, bool to_stdout = false);

  /// Redraws a status line on a terminal; elsewhere prints a plain line now and then.
  void show(const Progress& progress);

 private:
  void clear_status();

  std::mutex mutex_;
  bool terminal_;
  bool status_shown_ = false;
  std::string stage_;
  std::uint64_t done_at_stage_start_ = 0;
  Stopwatch since_stage_start_;
  Stopwatch since_shown_;
};

}  // namespace surewarp::cli
