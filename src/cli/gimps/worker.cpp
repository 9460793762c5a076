#include "cli/gimps/worker.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/gimps/shared_file.hpp"
#include "io/output.hpp"

namespace surewarp::cli::gimps {
namespace {

namespace fs = std::filesystem;
using enum Task::Kind;

std::string file_name(const Settings& settings, std::string_view stem, unsigned worker) {
  return settings.prpll_layout ? fmt::format("{}-{}.txt", stem, worker)
                               : fmt::format("{}.txt", stem);
}

/// Results and proofs go where the work came from, since AutoPrimeNet runs there.
const fs::path& outbox(const Settings& settings) {
  return settings.pool.empty() ? settings.options.folder : settings.pool;
}

RunOptions logging_to(Log& log, RunOptions run) {
  run.on_notice = [&log](std::string_view text) { log.line(text); };
  run.on_warning = [&log](std::string_view text) { log.warn(text); };
  return run;
}

void check_results_path(const Settings& settings, const fs::path& results, const fs::path& log) {
  if (!fs::is_directory(results.parent_path())) {
    throw input_error("there is no folder {} for the results", results.parent_path().string());
  }
  std::vector<fs::path> inputs;
  std::vector<fs::path> outputs{results};
  (fs::exists(log) ? inputs : outputs).push_back(log);  // the work goes on if a log is protected
  for (const fs::path& folder : {settings.options.folder, outbox(settings)}) {
    inputs.insert(inputs.end(), {folder / "config.txt", folder / "worktodo.txt"});
    for (unsigned worker = 0; worker < settings.workers; ++worker) {
      inputs.push_back(folder / file_name(settings, "worktodo", worker));
    }
  }
  io::check_outputs(inputs, outputs);
}

}  // namespace

Worker::Worker(Command& command, const Settings& settings, unsigned number)
    : command_(command),
      settings_(settings),
      log_(settings, number),
      job_(logging_to(log_, settings.options.run)),
      work_path_(settings.options.folder / file_name(settings, "worktodo", number)),
      finished_path_(settings.options.folder / file_name(settings, ".finished", number)),
      results_(outbox(settings) / (settings.results_name.empty()
                                       ? file_name(settings, "results", number)
                                       : settings.results_name)) {
  check_results_path(settings, results_.path(), log_.path());
}

mersenne::Options Worker::options_for(Task& task) {
  mersenne::Options options = settings_.options;
  options.run = job_.options();
  options.known_factors = task.known_factors;
  options.on_report = [this, kind = task.kind](const auto& report) { log_.report(kind, report); };
  if (task.kind == prp) {
    options.proof_power =
        settings_.proof_power.value_or(mersenne::default_proof_power(task.exponent));
    options.proof_folder = outbox(settings_) / "proof";
  } else if (task.kind == lucas_lehmer) {
    options.method = mersenne::Method::lucas_lehmer;
  } else if (task.kind == p_minus_1) {
    options.method = mersenne::Method::p_minus_1;
    options.b1 =
        task.b1.value_or(settings_.b1.value_or(std::clamp<u64>(task.exponent / 80, 10, 1'000'000)));
    options.b2 = task.b2.value_or(settings_.b2.value_or(settings_.b2_ratio * options.b1));
    task.b1 = options.b1;
    task.b2 = options.b2;
  }
  return options;
}

fs::path Worker::certificate_of(const Task& task) const {
  const std::string name = fmt::format("M{}.cert", task.exponent);
  const fs::path local = settings_.options.folder / name;
  return fs::exists(local) ? local : outbox(settings_) / name;
}

bool Worker::run(Task task, const Line* line) {
  const mersenne::Options options = options_for(task);
  log_.set_exponent(task.exponent);
  if (!task.assignment_id.empty() && !std::exchange(warned_of_uploads_, true)) {
    log_.warn(
        "AutoPrimeNet uploads results only from programs whose names it knows, and has to be "
        "taught \"surewarp\"; whether PrimeNet accepts them is untried");
  }
  const mersenne::Result result =
      task.kind == certificate
          ? mersenne::certify(task.exponent, certificate_of(task), task.squarings, options)
          : mersenne::test(task.exponent, options);
  if (result.finished) {
    file_result(task, line, result);
    return true;
  }
  const std::string res64 = fmt::format("{:016x}", result.res64);
  command_.report(
      result.device,
      {{"exponent", task.exponent},
       {"iteration", result.iteration},
       {"res64", res64},
       {"us_per_iteration", result.microseconds_per_iteration}},
      fmt::format("M{} at iteration {}: res64 {}, {:.1f} us an iteration\n", task.exponent,
                  result.iteration, res64, result.microseconds_per_iteration));
  return false;
}

// In this order no kill loses a result or doubles one, or leaves savefiles for good.
void Worker::file_result(Task task, const Line* line, const mersenne::Result& result) {
  if (result.prime) {
    log_.line(fmt::format("{} {:8} / {}, {:016x}", *result.prime ? "PP" : "CC", result.iteration,
                          result.iteration, result.res64));
  }
  if (line != nullptr) {
    const auto now = find_again(*line, SharedFile(job_, work_path_).lines());
    if (now && !now->task.assignment_id.empty()) task.assignment_id = now->task.assignment_id;
  }
  const Json object = result_object(settings_, task, result);
  results_.add(job_, object);
  write_file(finished_path_, short_work_line(task) + '\n');
  if (line != nullptr) {
    const SharedFile file(job_, work_path_);
    if (const auto now = find_again(*line, file.lines())) {
      const bool prp_follows = task.kind == p_minus_1 && result.factor.empty();
      file.replace(now->text, prp_follows ? now->task.line_after : "");
    }
  }
  remove_files_of(task);
  fs::remove(finished_path_);
  try {
    command_.report(result.device, object, result_sentence(task, result) + '\n');
  } catch (const Error& error) {
    if (line == nullptr || error.kind() == ErrorKind::cancelled) throw;
    log_.warn(fmt::format("{}; the result is in {}", error.what(), results_.path().string()));
  }
}

void Worker::remove_files_of(Task task) {
  const mersenne::Options options = options_for(task);
  if (task.kind == certificate) fs::remove(certificate_of(task));
  if (settings_.keep_savefiles) return;
  (task.kind == certificate ? mersenne::remove_certificate_savefiles : mersenne::remove_savefiles)(
      task.exponent, options);
}

void Worker::clean_up_after_kill() {
  for (const fs::path& folder :
       {settings_.options.folder, outbox(settings_), outbox(settings_) / "proof"}) {
    remove_unfinished_outputs(folder);
  }
  if (!fs::exists(finished_path_)) return;
  try {
    const auto task = parse_work_line(read_file(finished_path_, kKiB));
    // A line that the kill has left comes to its result again from the savefiles.
    const auto if_same_test = [&](const Task& other) {
      const bool same = other.kind == task->kind && other.exponent == task->exponent;
      return same ? std::optional(0) : std::nullopt;
    };
    if (task && !best_line(work_path_, SharedFile(job_, work_path_).lines(), if_same_test)) {
      remove_files_of(*task);
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::input) throw;
    log_.line(fmt::format("an earlier test's savefiles may stay: {}", error.what()));
  }
  fs::remove(finished_path_);
}

void Worker::pass_over(const Line& line, std::string_view reason, bool at_fault) {
  const std::string message = fmt::format("{}: {}", line.place, reason);
  tasks_[line.text].reset();
  log_.set_exponent(0);
  at_fault ? log_.warn(message + "; the line stays") : log_.line(message + "; the line stays");
  if (at_fault && first_fault_.empty()) first_fault_ = message;
}

template <class Rank>
std::optional<Worker::Line> Worker::best_line(const fs::path& path,
                                              const std::vector<std::string>& lines, Rank rank) {
  std::optional<Line> best;
  for (u64 number = 0; const std::string& text : lines) {
    ++number;
    const auto place = [&] { return fmt::format("{}:{}", path.string(), number); };
    const auto [entry, is_new] = tasks_.try_emplace(text);
    std::optional<Task>& task = entry->second;
    try {
      if (is_new) task = parse_work_line(text);
    } catch (const Error& error) {
      pass_over({text, place()}, error.what(), true);
    }
    if (task && task->kind == another_programs) {
      pass_over({text, place()}, "this is work for another program", false);
    }
    if (!task) continue;
    const auto its_rank = rank(*task);
    if (its_rank && (!best || its_rank < rank(best->task))) best = {text, place(), *task};
  }
  return best;
}

std::optional<Worker::Line> Worker::next_line(const fs::path& path,
                                              const std::vector<std::string>& lines) {
  // Certificates are short, and others wait for them.
  return best_line(path, lines, [&](const Task& task) {
    return std::optional(
        std::pair{task.kind != certificate, settings_.smallest_first ? task.exponent : 0});
  });
}

std::optional<Worker::Line> Worker::find_again(const Line& line,
                                               const std::vector<std::string>& lines) {
  if (std::ranges::find(lines, line.text) != lines.end()) return line;
  return best_line(work_path_, lines, [&](const Task& task) {
    const bool other_id = task.assignment_id != line.task.assignment_id;
    return fulfils(line.task, task) ? std::optional(other_id) : std::nullopt;
  });
}

bool Worker::take_from_pool() {
  if (settings_.pool.empty()) return false;
  for (const fs::path& path :
       {settings_.pool / work_path_.filename(), settings_.pool / "worktodo.txt"}) {
    const SharedFile pool(job_, path);
    const auto line = next_line(path, pool.lines());
    if (!line) continue;
    // In this order a kill may double a line, but never lose one.
    SharedFile(job_, work_path_).append(line->text);
    pool.replace(line->text, "");
    return true;
  }
  return false;
}

void Worker::work_through_file() {
  for (;;) {
    const auto line = next_line(work_path_, SharedFile(job_, work_path_).lines());
    if (!line && take_from_pool()) continue;
    if (!line) {
      log_.set_exponent(0);
      log_.line(fmt::format("nothing more to run in {}", work_path_.string()));
      break;
    }
    try {
      if (!run(line->task, &*line)) break;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::input) throw;
      pass_over(*line, error.what(), true);
    }
  }
  if (!first_fault_.empty()) throw Error(ErrorKind::input, first_fault_);
}

void Worker::work() try {
  clean_up_after_kill();
  if (settings_.named_task) {
    run(*settings_.named_task, nullptr);
  } else {
    work_through_file();
  }
} catch (const Error& error) {
  // The program reports the error only when the other workers end, which may be in days.
  if (settings_.workers > 1 && error.kind() != ErrorKind::cancelled) {
    log_.warn(fmt::format("the worker of {} stops: {}", work_path_.string(), error.what()));
  } else if (error.kind() != ErrorKind::input) {  // a mistyped command should leave no log
    log_.record(fmt::format("stopping: {}", error.what()));
  }
  throw;
}

}  // namespace surewarp::cli::gimps
