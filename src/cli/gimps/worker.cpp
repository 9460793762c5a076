#include "cli/gimps/worker.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/gimps/results.hpp"
#include "cli/gimps/shared_file.hpp"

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

RunOptions noticing_in(Log& log, RunOptions run) {
  run.on_notice = [&log](std::string_view text) { log.line(text); };
  return run;
}

}  // namespace

Worker::Worker(Command& command, const Settings& settings, unsigned number)
    : command_(command),
      settings_(settings),
      log_(settings, number),
      job_(noticing_in(log_, settings.options.run)),
      work_name_(file_name(settings, "worktodo", number)),
      results_path_(outbox(settings) / (settings.results_name.empty()
                                            ? file_name(settings, "results", number)
                                            : settings.results_name)) {}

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

bool Worker::run(Task task, const std::function<void(const mersenne::Result&)>& on_filed) {
  const mersenne::Options options = options_for(task);
  log_.set_exponent(task.exponent);
  if (!task.assignment_id.empty()) {
    log_.line(
        "warning: AutoPrimeNet uploads results only from programs whose names it knows, and "
        "has to be taught \"surewarp\"; whether PrimeNet accepts them is untried");
  }
  const mersenne::Result result =
      task.kind == certificate
          ? mersenne::certify(task.exponent, certificate_of(task), task.squarings, options)
          : mersenne::test(task.exponent, options);
  if (!result.finished) {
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
  if (result.prime) {
    log_.line(fmt::format("{} {:8} / {}, {:016x}", *result.prime ? "PP" : "CC", result.iteration,
                          result.iteration, result.res64));
  }
  const Json object = result_object(settings_, task, result);
  file_result(job_, results_path_, object);
  on_filed(result);
  if (task.kind == certificate) {
    fs::remove(certificate_of(task));
  } else if (!settings_.keep_savefiles) {
    mersenne::remove_savefiles(task.exponent, options);
  }
  command_.report(result.device, object, result_sentence(task, result) + '\n');
  return true;
}

void Worker::pass_over(const Line& line, std::string_view reason, bool at_fault) {
  const std::string message = fmt::format("{}: {}", line.place, reason);
  passed_over_.insert(line.text);
  log_.set_exponent(0);
  log_.line(message + "; the line stays");
  if (at_fault && first_fault_.empty()) first_fault_ = message;
}

std::optional<Worker::Line> Worker::pick(const fs::path& path,
                                         const std::vector<std::string>& lines) {
  // Certificates are short, and others wait for them.
  const auto rank = [&](const Line& line) {
    return std::pair{line.task.kind != certificate,
                     settings_.smallest_first ? line.task.exponent : 0};
  };
  std::optional<Line> best;
  for (u64 number = 0; const std::string& text : lines) {
    Line line{text, fmt::format("{}:{}", path.string(), ++number)};
    if (passed_over_.contains(text)) continue;
    try {
      const auto task = parse_work_line(text);
      if (!task) continue;
      line.task = *task;
    } catch (const Error& error) {
      pass_over(line, error.what(), true);
      continue;
    }
    if (line.task.kind == another_programs) {
      pass_over(line, "this is work for another program", false);
    } else if (!best || rank(line) < rank(*best)) {
      best = line;
    }
  }
  return best;
}

bool Worker::take_from_pool() {
  if (settings_.pool.empty()) return false;
  for (const fs::path& path : {settings_.pool / work_name_, settings_.pool / "worktodo.txt"}) {
    SharedFile pool(job_, path);
    const auto line = pick(path, pool.lines());
    if (!line) continue;
    // In this order a kill may double a line, but never lose one.
    SharedFile(job_, settings_.options.folder / work_name_).append(line->text);
    pool.replace(line->text, "");
    return true;
  }
  return false;
}

void Worker::work_through_file() {
  const fs::path path = settings_.options.folder / work_name_;
  for (;;) {
    const auto line = pick(path, SharedFile(job_, path).lines());
    if (!line && take_from_pool()) continue;
    if (!line) {
      log_.set_exponent(0);
      log_.line(fmt::format("nothing more to run in {}", path.string()));
      break;
    }
    const auto strike_line = [&](const mersenne::Result& result) {
      SharedFile(job_, path)
          .replace(line->text, result.factor.empty() ? line->task.line_after : "");
    };
    try {
      if (!run(line->task, strike_line)) break;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::input) throw;
      pass_over(*line, error.what(), true);
    }
  }
  if (!first_fault_.empty()) throw Error(ErrorKind::input, first_fault_);
}

}  // namespace surewarp::cli::gimps
