#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "cli/gimps/log.hpp"
#include "cli/gimps/results.hpp"
#include "cli/gimps/settings.hpp"
#include "core/job.hpp"

namespace surewarp::cli::gimps {

/// Runs tasks, and keeps one work file, results file and log.
class Worker {
 public:
  /// Refuses a results file that is one of the other files.
  Worker(Command& command, const Settings& settings, unsigned number);

  /// Runs the test that the command line names, or else the work file's lines until none is left
  /// that it can run. Lines at fault are explained and kept, and make it throw at the end.
  void work();

 private:
  struct Line {
    std::string text;
    std::string place;  // FILE:NUMBER
    Task task;
  };

  [[nodiscard]] mersenne::Options options_for(Task& task);
  [[nodiscard]] std::filesystem::path certificate_of(const Task& task) const;

  /// Returns false if the task stopped early, as -iters asks. `line` is null for a named test.
  bool run(Task task, const Line* line);
  void file_result(Task task, const Line* line, const mersenne::Result& result);
  void remove_files_of(Task task);
  void clean_up_after_kill();

  /// The first line of the lowest `rank(task)`, of those that have one and are not passed over.
  template <class Rank>
  std::optional<Line> best_line(const std::filesystem::path& path,
                                const std::vector<std::string>& lines, Rank rank);
  std::optional<Line> next_line(const std::filesystem::path& path,
                                const std::vector<std::string>& lines);
  /// What has become of a line of the work file, which AutoPrimeNet may rewrite at any time.
  std::optional<Line> find_again(const Line& line, const std::vector<std::string>& lines);
  bool take_from_pool();
  void pass_over(const Line& line, std::string_view reason, bool at_fault);
  void work_through_file();

  Command& command_;
  const Settings& settings_;
  Log log_;
  Job job_;
  std::filesystem::path work_path_;
  /// Names a task from the filing of its result until its savefiles are gone.
  std::filesystem::path finished_path_;
  ResultsFile results_;
  /// By the text of a line; nothing for a comment, or a line that is passed over.
  std::unordered_map<std::string, std::optional<Task>> tasks_;
  std::string first_fault_;
  bool warned_of_uploads_ = false;
};

}  // namespace surewarp::cli::gimps
