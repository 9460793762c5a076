#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cli/command.hpp"
#include "cli/gimps/task.hpp"
#include "surewarp/mersenne.hpp"

namespace surewarp::cli::gimps {

/// What the command line and the config.txt files say.
struct Settings {
  /// The part that all tasks share.
  mersenne::Options options;
  std::optional<Task> named_task;
  std::string proof_to_verify;
  std::optional<u64> b1;
  std::optional<u64> b2;
  u64 b2_ratio = 30;
  std::optional<unsigned> proof_power;

  /// PRPLL's names of files and form of log lines, in place of gpuOwL 6's.
  bool prpll_layout = false;
  unsigned workers = 1;
  std::filesystem::path pool;
  std::string results_name;
  bool keep_savefiles = false;
  bool smallest_first = false;

  std::string user;
  std::string computer;
  std::string uid;
};

/// Declares the options, and reads the pool's config.txt, the folder's, then the command line.
void read_settings(Command& command, Settings& settings);

}  // namespace surewarp::cli::gimps
