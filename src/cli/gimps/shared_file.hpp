#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "core/job.hpp"
#include "core/os/lock_file.hpp"

namespace surewarp::cli::gimps {

/// A work or results file, read afresh under the FILE.lck that AutoPrimeNet also takes.
class SharedFile {
 public:
  /// Waits for the lock. A file that does not exist has no lines.
  SharedFile(const Job& job, std::filesystem::path path);

  [[nodiscard]] const std::vector<std::string>& lines() const { return lines_; }

  void append(const std::string& line);

  /// Replaces the first such line, if it is still there; an empty `replacement` removes it.
  void replace(const std::string& line, const std::string& replacement);

 private:
  std::filesystem::path path_;
  std::unique_ptr<LockFile> lock_;
  std::vector<std::string> lines_;
  bool last_line_ended_ = true;
};

}  // namespace surewarp::cli::gimps
