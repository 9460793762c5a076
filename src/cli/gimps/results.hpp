#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "cli/gimps/settings.hpp"
#include "core/job.hpp"
#include "core/os/file.hpp"

namespace surewarp::cli::gimps {

/// A finished task as GIMPS's results files have it. A P-1 task must have its bounds.
[[nodiscard]] Json result_object(const Settings& settings, const Task& task,
                                 const mersenne::Result& result);

/// The same in a line for people.
[[nodiscard]] std::string result_sentence(const Task& task, const mersenne::Result& result);

class ResultsFile {
 public:
  explicit ResultsFile(std::filesystem::path path) : path_(std::move(path)) {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Appends the object, unless the file has this result already: a run that was killed between
  /// filing a result and striking its work line comes to it again.
  void add(const Job& job, const Json& object);

 private:
  std::filesystem::path path_;
  /// The file is read again only if another program has changed it.
  std::optional<FileVersion> known_version_;
  std::set<std::string> known_results_;
};

}  // namespace surewarp::cli::gimps
