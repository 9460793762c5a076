#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/job.hpp"
#include "core/os/lock_file.hpp"

namespace surewarp::cli::gimps {

/// A work or results file, read afresh under the FILE.lck that AutoPrimeNet also takes.
class SharedFile {
 public:
  /// Waits for the lock.
  SharedFile(const Job& job, std::filesystem::path path);

  /// A file that does not exist has no lines and no version.
  [[nodiscard]] std::vector<std::string> lines() const;
  [[nodiscard]] std::optional<FileVersion> version() const;

  void append(const std::string& line) const;

  /// Replaces the first such line, if it is still there; an empty `replacement` removes it.
  void replace(const std::string& line, const std::string& replacement) const;

 private:
  std::filesystem::path path_;
  std::unique_ptr<LockFile> lock_;
};

}  // namespace surewarp::cli::gimps
