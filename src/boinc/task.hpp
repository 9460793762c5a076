#pragma once

// Being a BOINC application: the working folder is the task's "slot", and files in it tell the
// client how the process ended.

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "boinc/client.hpp"
#include "boinc/init_data.hpp"
#include "core/os/file.hpp"
#include "surewarp/run.hpp"

namespace surewarp::boinc {

inline constexpr const char* kInitData = "init_data.xml";
inline constexpr const char* kLog = "stderr.txt";
inline constexpr const char* kFinished = "boinc_finish_called";

/// The client uploads 63 KiB of the log, and a task has a few other lines.
inline constexpr u64 kMaxResultBytes = 60 * kKiB;

/// Whether a client prepared the working folder.
[[nodiscard]] bool in_slot();

/// The file that a logical name stands for: the target of a soft link, or else the name itself.
[[nodiscard]] std::filesystem::path resolve(const std::filesystem::path& logical_name);

class Task {
 public:
  using Log = std::function<void(std::string_view)>;

  /// Does `work` as the slot's task, with standard error going to the slot's log, and leaves the
  /// files that tell the client what came of it. Returns the status to exit with.
  [[nodiscard]] static int run(const Log& log, const std::function<void(const Task&)>& work);

  /// Gives a job the client's device and cores, and has it obey the client's orders. The progress
  /// of `main_stage` is that of the task.
  void govern(RunOptions& options, std::string_view main_stage) const;

  [[nodiscard]] double checkpoint_period() const { return data_.checkpoint_period; }
  void note_checkpoint() const;

  /// Adds results to the log, unless it has those of the same inputs from an earlier start.
  void log_results(std::string_view lines, std::string_view inputs_digest) const;

 private:
  explicit Task(Log log) : log_(std::move(log)) {}

  void start();
  [[nodiscard]] int conclude(const Error& error) const;
  [[nodiscard]] int finish(int status) const;

  Log log_;
  InitData data_;
  std::optional<Descriptor> lock_;
  std::unique_ptr<Client> client_;
};

}  // namespace surewarp::boinc
