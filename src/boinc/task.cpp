#include "boinc/task.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <pugixml.hpp>
#include <string>
#include <thread>

#include "core/errors.hpp"
#include "core/os/process.hpp"
#include "core/os/system.hpp"
#include "core/stopwatch.hpp"
#include "core/text.hpp"
#include "device/choice.hpp"

namespace surewarp::boinc {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLock = "boinc_lockfile";
constexpr const char* kPostponed = "boinc_temporary_exit";

constexpr int kAbortedStatus = 194;
constexpr int kPostponeSeconds = 600;
/// An earlier process whose client died gives the slot up within 30 s.
constexpr double kLockPatienceSeconds = 35;

Descriptor lock_slot() {
  for (const Stopwatch waited; waited.seconds() < kLockPatienceSeconds;) {
    if (auto lock = try_lock_file(kLock)) return *std::move(lock);
    if (stop_requested()) throw Error(ErrorKind::cancelled, "interrupted");
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  throw resource_error("another process holds {}", kLock);
}

/// A card, its memory or the disk may be there later; a card that is unfit will not become fit.
bool may_pass(const Error& error) {
  if (const auto* refusal = dynamic_cast<const DeviceError*>(&error)) {
    return refusal->code() == std::string_view("device_missing");
  }
  return error.kind() == ErrorKind::resource;
}

}  // namespace

bool in_slot() {
  std::error_code absent;
  return fs::exists(kInitData, absent);
}

fs::path resolve(const fs::path& logical_name) {
  constexpr u64 kMaxLinkBytes = 8 * kKiB;
  std::error_code not_a_file;
  if (fs::file_size(logical_name, not_a_file) > kMaxLinkBytes) return logical_name;
  pugi::xml_document link;
  link.load_file(logical_name.c_str());
  const std::string_view target = trim(link.child_value("soft_link"));
  return target.empty() ? logical_name : fs::path(target);
}

int Task::run(const Log& log, const std::function<void(const Task&)>& work) {
  Task task(log);
  try {
    task.start();
    work(task);
  } catch (const Error& error) {
    return task.conclude(error);
  } catch (const std::exception& foreign) {
    return task.conclude(as_error(foreign));
  }
  if (task.client_) task.client_->set_fraction_done(1);
  return task.finish(0);
}

void Task::start() {
  if (stderr_is_terminal()) log_(fmt::format("{} is here, so the log goes to {}", kInitData, kLog));
  divert_stderr(kLog);
  lock_ = lock_slot();
  remove_unfinished_outputs(".");
  for (const char* ending : {kFinished, kPostponed}) remove_file(ending);
  data_ = read_init_data(kInitData);
  client_ = Client::connect(data_);
  if (!client_) log_("no BOINC client shares memory with this folder, so the task runs by itself");
}

void Task::govern(RunOptions& options, std::string_view main_stage) const {
  options.assignment = data_.assignment;
  if (options.threads == 0 && data_.cores > 0) {
    options.threads =
        static_cast<unsigned>(std::min<double>(std::ceil(data_.cores), usable_cores()));
  }
  // No lines of progress: the log is uploaded, and only so much of it.
  options.on_progress = [this, main_stage](const Progress& progress) {
    if (!client_) return !stop_requested();
    if (progress.stage == main_stage) {
      client_->set_fraction_done(static_cast<double>(progress.done) /
                                 static_cast<double>(progress.total));
    }
    return client_->allows_work();
  };
}

void Task::note_checkpoint() const {
  if (client_) client_->note_checkpoint();
}

void Task::log_results(std::string_view lines, std::string_view inputs_digest) const {
  const std::string mark = fmt::format("those are the results for inputs {}\n", inputs_digest);
  if (read_file(kLog, kGiB).find(mark) != std::string::npos) {
    log_("an earlier start has printed the results");
    return;
  }
  append_to_file(kLog, fmt::format("{}\n{}", lines, mark));
}

int Task::conclude(const Error& error) const {
  // A signal also breaks off a driver's compiler, which then reports a fault of its own.
  if (error.kind() == ErrorKind::cancelled ||
      (error.kind() == ErrorKind::internal && stop_requested())) {
    const Order order = client_ ? client_->order() : Order::run;
    if (order == Order::abort) {
      log_("aborted by the client");
      return kAbortedStatus;
    }
    // Status 0 without the finish file is what has the client start the task again.
    log_(order == Order::client_gone ? "stopping, since the client is gone" : "stopping for now");
    if (client_) client_->send_last_status();
    return 0;
  }
  const std::string cause = escape_controls(error.what());
  log_("error: " + cause);
  if (!may_pass(error)) return finish(static_cast<int>(error.kind()));
  write_file(kPostponed, fmt::format("{}\n{}\n", kPostponeSeconds, cause));
  return 0;
}

int Task::finish(int status) const {
  if (client_) client_->send_last_status();
  write_file(kFinished, fmt::format("{}\n", status));
  return status;
}

}  // namespace surewarp::boinc
