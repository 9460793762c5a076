#pragma once

#include <filesystem>

#include "core/os/process.hpp"
#include "surewarp/devices.hpp"

namespace surewarp::boinc {

/// What the client tells a task at each start, less the account, which we never hold.
struct InitData {
  Assignment assignment;
  double cores = 0;  ///< budgeted for the task; 0 if not said
  double checkpoint_period = 300;
  double earlier_cpu_seconds = 0;  ///< up to the last checkpoint
  double fraction_start = 0;       ///< the range onto which progress is mapped
  double fraction_end = 1;
  int client_pid = 0;
  SharedMemoryName shared_memory{.file = "boinc_mmap_file"};
};

/// The file holds an account key, so no message quotes it.
[[nodiscard]] InitData read_init_data(const std::filesystem::path& path);

}  // namespace surewarp::boinc
