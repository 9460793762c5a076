#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "cli/gimps/log.hpp"
#include "cli/gimps/settings.hpp"
#include "core/job.hpp"

namespace surewarp::cli::gimps {

/// Runs tasks, and keeps one work file, results file and log.
class Worker {
 public:
  Worker(Command& command, const Settings& settings, unsigned number);

  /// Returns false if the task stopped early, as -iters asks. Once its result is filed it calls
  /// `on_filed`, and only then deletes the savefiles.
  bool run(Task task, const std::function<void(const mersenne::Result&)>& on_filed);

  /// Runs the work file's lines until none is left that it can run. Lines at fault are explained
  /// and kept, and make it throw at the end.
  void work_through_file();

 private:
  struct Line {
    std::string text;
    std::string place;  // FILE:NUMBER
    Task task;
  };

  [[nodiscard]] mersenne::Options options_for(Task& task);
  [[nodiscard]] std::filesystem::path certificate_of(const Task& task) const;

  /// The line to run next, of those not yet passed over.
  std::optional<Line> pick(const std::filesystem::path& path,
                           const std::vector<std::string>& lines);
  bool take_from_pool();
  void pass_over(const Line& line, std::string_view reason, bool at_fault);

  Command& command_;
  const Settings& settings_;
  Log log_;
  Job job_;
  std::filesystem::path work_name_;
  std::filesystem::path results_path_;
  std::set<std::string> passed_over_;
  std::string first_fault_;
};

}  // namespace surewarp::cli::gimps
