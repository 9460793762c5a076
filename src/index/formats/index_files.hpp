#pragma once

// The files under a prefix: finding an index, and replacing it.

#include <filesystem>
#include <map>
#include <vector>

#include "core/os/lock_file.hpp"
#include "index/formats/format.hpp"

namespace surewarp::index {

/// The formats whose index lies under the prefix; bwa's if there is none, to name what is missing.
[[nodiscard]] Formats formats_under(const std::filesystem::path& prefix);

[[nodiscard]] IndexPaths paths_of(const std::filesystem::path& prefix, const Formats& formats);

/// The files of a new index. Until they are installed, nothing under the prefix changes.
class IndexFiles {
 public:
  /// Refuses at once if that would cost one of the `inputs`, or a protected file, or if another run
  /// is writing under the prefix.
  IndexFiles(const Job& job, std::filesystem::path prefix, Formats formats,
             const std::vector<std::filesystem::path>& inputs);

  [[nodiscard]] const Formats& formats() const { return formats_; }
  [[nodiscard]] OutputFile& at(std::string_view extension) { return files_.at(extension); }

  /// Puts the bytes on the disk, and says where they can be read.
  IndexPaths finish();

  /// Replaces an earlier index, and returns the files' paths.
  /// A format's last file goes first and comes last, so a mixture of old and new never loads.
  std::vector<std::filesystem::path> install();

 private:
  /// The files that are there and would not be replaced, of other formats that `is_lost` picks.
  [[nodiscard]] std::vector<std::filesystem::path> leftovers(
      const std::function<bool(const IndexFormat&)>& is_lost) const;
  [[nodiscard]] bool changes_bases_of(const IndexFormat& other) const;

  const Job& job_;
  std::filesystem::path prefix_;
  Formats formats_;
  std::unique_ptr<LockFile> lock_;
  std::map<std::string_view, OutputFile> files_;
};

}  // namespace surewarp::index
