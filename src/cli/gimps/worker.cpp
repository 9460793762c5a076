#include "cli/gimps/worker.hpp"

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>
#include <thread>

#include "cli/gimps/shared_file.hpp"
#include "core/os/process.hpp"
#include "core/os/system.hpp"
#include "device/choice.hpp"

namespace surewarp::cli::gimps {
namespace {

namespace fs = std::filesystem;
using enum Task::Kind;

/// A file is rewritten for no more than this share of its lines at a time, or this long a while.
constexpr u64 kLinesPerBatched = 100;
constexpr double kBatchSeconds = 1;

RunOptions logging_to(Log& log, RunOptions run) {
  run.on_notice = [&log](std::string_view text) { log.line(text); };
  run.on_warning = [&log](std::string_view text) { log.warn(text); };
  return run;
}

bool shares_savefiles(const Task& one, const Task& other) {
  return one.kind == other.kind && one.exponent == other.exponent;
}

/// GIMPS has confirmed that it missed no prime below this, and asks a finder for the last savefile.
bool may_be_new_prime(const Task& task, const mersenne::Result& result) {
  return result.prime == true && task.known_factors.empty() && task.exponent > 57'885'161;
}

}  // namespace

Worker::Worker(Command& command, const Settings& settings, unsigned number, SetupCheck& setup_check)
    : command_(command),
      settings_(settings),
      setup_check_(setup_check),
      device_(settings.devices[number]),
      files_(settings, number),
      log_(command, settings, number),
      reporter_(settings, number, log_),
      job_(logging_to(log_, settings.options.run)),
      work_(job_, files_.work, settings.smallest_first),
      results_(files_.results),
      kept_(settings.wait) {
  check_results_path(settings, files_);
  claim_files();
  for (const std::string& fault : settings.faults) log_.record("error: " + fault);
  clean_up_after_kill();
}

void Worker::claim_files() {
  if (!settings_.named_task) {
    claim_ = LockFile::claim(files_.work);
    reporter_.start_afresh();
    for (const fs::path& path : pool_files(settings_, files_))
      pools_.emplace_back(job_, path, settings_.smallest_first);
    return;
  }
  try {
    if (!LockFile::is_claimed(files_.work)) claim_ = LockFile::claim(files_.status);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): named tests may run side by side
  }
  if (!claim_) reporter_.keep_no_status_file();
}

void Worker::clean_up_after_kill() {
  for (const fs::path& folder :
       {settings_.options.folder, outbox(settings_), outbox(settings_) / "proof"}) {
    remove_unfinished_outputs(folder);
  }
  if (!settings_.named_task) {
    // Taking a lock clears one that was left, for which AutoPrimeNet would wait for ever.
    std::ignore = lock_shared_file(job_, files_.results);
    work_.refresh();
    for (WorkFile& pool : pools_) pool.forget_lines_of(work_);
  }
  if (!claim_ || !fs::exists(files_.finished)) return;
  work_.refresh();
  WorkFile finished(job_, files_.finished, false);
  finished.read();
  // A line that the kill has left comes to its result again from the savefiles.
  const auto is_struck = [&](const WorkLine& done) {
    return std::ranges::none_of(work_.lines_of(done.task.exponent), [&](const WorkLine& line) {
      return shares_savefiles(line.task, done.task);
    });
  };
  for (const WorkLine& done : finished.first(finished.size(), is_struck))
    remove_files_of(done.task);
  remove_file(files_.finished);
}

mersenne::Options Worker::options_for(const Task& task) const {
  constexpr u64 kUsualB2Ratio = 30;
  mersenne::Options options = settings_.options;
  options.run = job_.options();
  options.run.device = device_;
  options.known_factors = task.known_factors;
  if (task.kind == prp) {
    options.residue_type = task.residue_type;
    options.proof_power =
        settings_.proof_power.value_or(mersenne::default_proof_power(task.exponent));
    options.proof_folder = outbox(settings_) / "proof";
  } else if (task.kind == lucas_lehmer) {
    options.method = mersenne::Method::lucas_lehmer;
  } else if (task.kind == p_minus_1) {
    options.method = mersenne::Method::p_minus_1;
    options.factored_bits = task.factored_bits;
    options.tests_saved = task.tests_saved;
    options.b1 = task.b1.value_or(options.b1);
    const u64 ratio = options.b2_ratio > 0 ? options.b2_ratio : kUsualB2Ratio;
    options.b2 = task.b2.value_or(settings_.b2.value_or(ratio * options.b1));
  }
  return options;
}

fs::path Worker::certificate_of(const Task& task) const {
  const std::string name = fmt::format("M{}.cert", task.exponent);
  const fs::path local = settings_.options.folder / name;
  return fs::exists(local) ? local : outbox(settings_) / name;
}

mersenne::Result Worker::compute(const Task& task) {
  mersenne::Options options = options_for(task);
  options.on_plan = [this](const mersenne::FactoringPlan& plan) { reporter_.hear(plan); };
  options.on_report = [this](const mersenne::Report& report) { reporter_.hear(report); };
  options.run.on_progress = [this](const Progress& progress) { return on_progress(progress); };
  reporter_.begin(task);
  try {
    return task.kind == certificate
               ? mersenne::certify(task.exponent, certificate_of(task), task.squarings, options)
               : mersenne::test(task.exponent, options);
  } catch (const fs::filesystem_error& fault) {
    throw as_error(fault);
  }
}

bool Worker::on_progress(const Progress& progress) {
  reporter_.hear(progress);
  if (!settings_.options.run.on_progress(progress)) return false;
  if (since_settled_.seconds() > kBatchSeconds) settle();
  return true;
}

bool Worker::conclude(const Task& task, const WorkLine* line, const mersenne::Result& result) {
  if (result.finished) {
    file_result(task, line, result);
    return true;
  }
  reporter_.break_off();
  const std::string res64 = fmt::format("{:016x}", result.res64);
  command_.report(
      result.device,
      {{"exponent", task.exponent},
       {"iteration", result.iteration},
       {"res64", res64},
       {"us_per_iteration", result.microseconds_per_iteration},
       {"arithmetic", arithmetic_name(result)}},
      fmt::format("M{} at iteration {}: res64 {}, {:.1f} us an iteration\n", task.exponent,
                  result.iteration, res64, result.microseconds_per_iteration));
  return false;
}

// Result, line, savefiles: in this order no kill loses a result or doubles one.
void Worker::file_result(Task task, const WorkLine* line, const mersenne::Result& result) {
  if (result.prime) {
    log_.line(fmt::format("{} {:8} / {}, {:016x}", *result.prime ? "PP" : "CC", result.iteration,
                          result.iteration, result.res64));
  }
  if (line != nullptr) work_.refresh();
  const auto now = line != nullptr ? work_.find_again(*line) : std::nullopt;
  if (now && !now->task.assignment_id.empty()) task.assignment_id = now->task.assignment_id;
  Json object = result_object(settings_, task, result);
  results_.add(job_, object);
  if (!result.prime) log_.record(result_sentence(task, result));
  if (line != nullptr) {
    for (const std::string& other : work_.strike(now.value_or(*line), !result.factor.empty()))
      log_.line(fmt::format("the factor ends this line too: {}", other));
  }
  reporter_.finish();
  if (task.kind == p_minus_1) task.b1 = result.plan.b1;
  if (may_be_new_prime(task, result)) {
    log_.line("the savefiles stay, since GIMPS will ask for them if the prime is new");
  } else {
    unsettled_.push_back(task);
  }
  // Batches start small, so that a run which is soon killed has settled something.
  if (unsettled_.size() >= std::min(work_.size() / kLinesPerBatched, tasks_done_++)) settle();

  object["arithmetic"] = arithmetic_name(result);
  if (task.kind == p_minus_1) object["chance"] = result.plan.chance;
  try {
    command_.report(result.device, object, result_sentence(task, result) + '\n');
  } catch (const Error& error) {
    if (line == nullptr || error.kind() == ErrorKind::cancelled) throw;
    log_.warn(fmt::format("{}; the result is in {}", error.what(), files_.results.string()));
  }
}

void Worker::remove_files_of(const Task& task) try {
  const mersenne::Options options = options_for(task);
  if (task.kind == certificate) remove_file(certificate_of(task));
  if (task.kind == certificate || task.kind == p_minus_1)
    remove_progress_header(options.folder, task.exponent);
  if (settings_.keep_savefiles) return;
  (task.kind == certificate ? mersenne::remove_certificate_savefiles : mersenne::remove_savefiles)(
      task.exponent, options);
} catch (const std::exception& fault) {
  log_.line(fmt::format("files of M{} may stay: {}", task.exponent, fault.what()));
}

void Worker::settle() {
  since_settled_ = {};
  std::string names;
  for (const Task& task : unsettled_) names += short_work_line(task) + '\n';
  const bool noted = claim_ && !names.empty();
  if (noted) write_file(files_.finished, names);
  work_.store();
  for (const Task& task : std::exchange(unsettled_, {})) remove_files_of(task);
  if (noted) remove_file(files_.finished);
}

void Worker::explain_unusable_lines(WorkFile& file) {
  for (const auto& [text, message, at_fault] : file.take_unusable()) {
    if (!explained_.insert(text).second) continue;
    log_.set_exponent(0);
    at_fault ? log_.complain(message + "; the line stays")
             : log_.line(message + "; the line stays");
    if (at_fault) status_ = std::max(status_, static_cast<int>(ErrorKind::input));
  }
}

void Worker::keep_line(const WorkLine& line, const Error& reason) {
  last_refusal_ = fmt::format("{}: {}; the line stays", work_.place_of(line), reason.what());
  reporter_.break_off(last_refusal_);
  log_.set_exponent(0);
  if (kept_.keep(line.text, line.task.exponent, reason)) log_.complain(last_refusal_);
  status_ = std::max(status_, static_cast<int>(reason.kind()));
}

bool Worker::take_from_pool() {
  // A card that can run nothing must not empty the pool.
  const u64 too_large = pools_.empty() ? 0 : kept_.lowest_too_large();
  const auto fits = [&](const WorkLine& line) { return line.task.exponent < too_large; };
  for (WorkFile& pool : pools_) {
    const bool brief = since_taken_.seconds() < kBatchSeconds && tasks_done_ > lines_to_take_;
    const u64 count =
        brief ? std::min(2 * lines_to_take_, divide_up(pool.size() + 1, kLinesPerBatched)) : 1;
    const bool took = pool.hand_over(work_, count, fits);
    explain_unusable_lines(pool);
    if (!took) continue;
    lines_to_take_ = count;
    since_taken_ = {};
    return true;
  }
  return false;
}

std::optional<WorkLine> Worker::next_line() {
  do {
    work_.refresh();
    explain_unusable_lines(work_);
    const auto lines =
        work_.first(1, [&](const WorkLine& line) { return kept_.may_run(line.text); });
    if (!lines.empty()) return lines[0];
    settle();
  } while (take_from_pool());
  return std::nullopt;
}

bool Worker::run_line(const WorkLine& line) {
  const auto is_same_test = [&](const Task& task) { return shares_savefiles(task, line.task); };
  if (std::ranges::any_of(unsettled_, is_same_test)) settle();
  log_.set_exponent(0);
  setup_check_.run(log_, !line.task.assignment_id.empty());
  mersenne::Result result;
  try {
    result = compute(line.task);
  } catch (const DeviceError&) {
    throw;
  } catch (const Error& error) {
    // Want of room at the start may be this line's alone. Later it is the card's or the disk's.
    const bool too_large = error.kind() == ErrorKind::resource && !reporter_.is_under_way();
    if (error.kind() != ErrorKind::input && !too_large) throw;
    keep_line(line, error);
    return true;
  }
  kept_.forget(line.text);
  return conclude(line.task, &line, result);
}

void Worker::report_idle() {
  const bool keeps_lines = !work_.first(1, [](const WorkLine&) { return true; }).empty();
  const std::pair state{tasks_done_, keeps_lines};
  if (std::exchange(last_idle_, state) == state) return;
  keeps_lines ? reporter_.break_off(last_refusal_) : reporter_.finish();
  log_.set_exponent(0);
  log_.line(fmt::format("{} in {}", settings_.wait ? "waiting for work" : "nothing more to run",
                        files_.work.string()));
}

void Worker::work_through_file() {
  const fs::path numbered_file = WorkerFiles(settings_, 0, true).work;
  setup_check_.run(log_, false);
  while (!stop_requested()) {
    if (const auto line = next_line()) {
      if (run_line(*line)) continue;
      return;
    }
    report_idle();
    if (!settings_.wait || (settings_.follows_work_files && fs::exists(numbered_file))) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
  throw Error(ErrorKind::cancelled, "interrupted");
}

void Worker::work_or_throw() try {
  if (const auto& task = settings_.named_task) {
    conclude(*task, nullptr, compute(*task));
  } else {
    work_through_file();
  }
  settle();
} catch (const Error&) {
  throw;
} catch (const std::exception& foreign) {
  throw as_error(foreign);
}

int Worker::work() try {
  work_or_throw();
  return status_;
} catch (const Error& error) {
  const bool asked = error.kind() == ErrorKind::cancelled || stop_requested();
  reporter_.break_off(asked || settings_.named_task ? "" : error.what());
  try {
    settle();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next run does it
  }
  // The program ends only with the other workers, which may be in months.
  if (settings_.devices.size() > 1 && !asked) {
    log_.complain(fmt::format("this worker stops: {}", error.what()));
    claim_.reset();
    return static_cast<int>(error.kind());
  }
  // A mistyped command should leave no log.
  if (error.kind() != ErrorKind::input || !settings_.named_task)
    log_.record(fmt::format("stopping: {}", error.what()));
  throw;
}

}  // namespace surewarp::cli::gimps
