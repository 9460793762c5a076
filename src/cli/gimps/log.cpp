#include "cli/gimps/log.hpp"

#include <fmt/chrono.h>

#include <ctime>

#include "core/os/clock.hpp"
#include "core/os/file.hpp"
#include "core/os/paths.hpp"

namespace surewarp::cli::gimps {
namespace {

using mersenne::Report;

constexpr u64 kLargeLogBytes = kMiB;

const char* status_word(Task::Kind kind, Report::Status status) {
  if (status == Report::Status::failed) return "EE";
  if (kind == Task::Kind::p_minus_1) return "P1";
  if (status == Report::Status::verified) return "OK";
  return kind == Task::Kind::lucas_lehmer ? "LL" : "";
}

std::string progress_text(Task::Kind kind, const Report& report, bool prpll_layout) {
  const u64 last = std::max<u64>(report.last_iteration, 1);
  const double percent = 100.0 * static_cast<double>(report.iteration) / static_cast<double>(last);
  const std::string left = format_time_left(seconds_left(report));
  const double microseconds = report.microseconds_per_iteration;
  if (report.stage == 2) {
    return fmt::format("P2 {}/{}: {}{:6.2f}%; {:4.0f} us/prime; ETA {}; {:016x}", report.iteration,
                       last, report.status == Report::Status::failed ? "EE " : "", percent,
                       microseconds, left, report.res64);
  }
  const char* status = status_word(kind, report.status);
  return prpll_layout ? fmt::format("{:2} {:9} {:016x} {:6.1f} ETA {}", status, report.iteration,
                                    report.res64, microseconds, left)
                      : fmt::format("{:2} {:8} {:6.2f}%; {:4.0f} us/it; ETA {}; {:016x}", status,
                                    report.iteration, percent, microseconds, left, report.res64);
}

}  // namespace

std::string format_time_left(double seconds) {
  const auto minutes = static_cast<u64>(seconds / 60);
  return fmt::format("{}d {:02}:{:02}", minutes / 1440, minutes / 60 % 24, minutes % 60);
}

double seconds_left(const Report& report) {
  const u64 iterations = report.last_iteration - std::min(report.iteration, report.last_iteration);
  return static_cast<double>(iterations) * report.microseconds_per_iteration / 1e6;
}

Log::Log(Command& command, const Settings& settings, unsigned worker)
    : command_(command), settings_(settings), files_(settings, worker) {
  if (settings.devices.size() > 1)
    speaker_ = fmt::format("worker {} ({}): ", worker, settings.devices[worker]);
}

void Log::set_exponent(u64 exponent) {
  exponent_ = exponent;
  transform_line_ = plan_line_ = progress_line_ = "";
}

void Log::line(std::string_view text) {
  const std::string recorded = record(text);
  if (text.starts_with("FFT: ")) transform_line_ = text;
  settings_.options.run.on_notice(recorded);
}

void Log::warn(std::string_view text) {
  record(fmt::format("warning: {}", text));
  command_.warn(speaker_ + std::string(text));
}

void Log::complain(std::string_view text) {
  record(fmt::format("error: {}", text));
  command_.complain(speaker_ + std::string(text));
}

std::string Log::stamped(std::string_view text) const {
  const std::tm now = local_time();
  std::string line =
      settings_.prpll_layout
          ? fmt::format("{:%Y%m%d %H:%M:%S} ", now)
          : fmt::format("{:%Y-%m-%d %H:%M:%S} {} ", now,
                        settings_.computer.empty() ? "surewarp" : settings_.computer);
  if (exponent_ > 0) line += fmt::format("{} ", exponent_);
  return line.append(text);
}

void Log::append(std::string_view text) const {
  append_to_file(files_.log, escape_controls(stamped(text)) + '\n');
}

void Log::start_anew_if_large() const {
  std::error_code fault;
  const u64 bytes = std::filesystem::file_size(files_.log, fault);
  if (fault || bytes < kLargeLogBytes) return;
  const std::filesystem::path file = follow_links(files_.log);
  rename_file(file, file.parent_path() / files_.older_log.filename());
  for (const std::string& text : {transform_line_, plan_line_, progress_line_}) {
    if (!text.empty()) append(text);
  }
}

std::string Log::record(std::string_view text) {
  since_line_ = {};
  // It tries again at each line, since a disk that was full may have room again.
  try {
    start_anew_if_large();
    append(text);
    has_file_ = true;
  } catch (const Error& error) {
    if (std::exchange(has_file_, false))
      command_.warn(fmt::format("{}going on without a log file: {}", speaker_, error.what()));
  }
  return stamped(text);
}

void Log::plan(const mersenne::FactoringPlan& plan) {
  std::string text = fmt::format("P1 B1={}, B2={}; {} bits; the chance of a factor is {:.2f}%",
                                 plan.b1, plan.b2, plan.stage_1_iterations, 100 * plan.chance);
  line(text);
  plan_line_ = std::move(text);
}

void Log::report(Task::Kind kind, const Report& report) {
  std::string text = progress_text(kind, report, settings_.prpll_layout);
  if (report.round_off > 0) text += fmt::format("; ROEmax={:.3f}", report.round_off);
  if (report.errors > 0) text += fmt::format(" {} errors", report.errors);
  progress_line_.clear();
  line(text);
  progress_line_ = std::move(text);
  // AutoPrimeNet reads no further back than a higher iteration than the last one.
  if (report.status == Report::Status::failed && report.stage == 1) record(plan_line_);
}

}  // namespace surewarp::cli::gimps
