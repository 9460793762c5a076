#include "cli/gimps/log.hpp"

#include <fmt/chrono.h>

#include <ctime>

#include "core/os/file.hpp"

namespace surewarp::cli::gimps {
namespace {

using mersenne::Report;

const char* status_word(Task::Kind kind, Report::Status status) {
  if (status == Report::Status::failed) return "EE";
  if (kind == Task::Kind::p_minus_1) return "P1";
  if (status == Report::Status::verified) return "OK";
  return kind == Task::Kind::lucas_lehmer ? "LL" : "";
}

std::string time_left(const Report& report) {
  const auto iterations = static_cast<double>(report.last_iteration - report.iteration);
  const auto minutes = static_cast<u64>(iterations * report.microseconds_per_iteration / 6e7);
  return fmt::format("{}d {:02}:{:02}", minutes / 1440, minutes / 60 % 24, minutes % 60);
}

}  // namespace

Log::Log(const Settings& settings, unsigned worker)
    : settings_(settings),
      path_(settings.options.folder /
            (settings.prpll_layout ? fmt::format("gpuowl-{}.log", worker) : "gpuowl.log")) {}

void Log::line(std::string_view text) { settings_.options.run.on_notice(record(text)); }

void Log::warn(std::string_view text) {
  record(fmt::format("warning: {}", text));
  settings_.options.run.on_warning(text);
}

std::string Log::record(std::string_view text) {
  const std::tm now = fmt::localtime(std::time(nullptr));
  std::string line =
      settings_.prpll_layout
          ? fmt::format("{:%Y%m%d %H:%M:%S} ", now)
          : fmt::format("{:%Y-%m-%d %H:%M:%S} {} ", now,
                        settings_.computer.empty() ? "surewarp" : settings_.computer);
  if (exponent_ > 0) line += fmt::format("{} ", exponent_);
  line += text;
  try {
    if (!path_.empty()) append_to_file(path_, escape_controls(line) + '\n');
  } catch (const Error& error) {
    path_.clear();
    warn(fmt::format("going on without a log file: {}", error.what()));
  }
  return line;
}

void Log::report(Task::Kind kind, const Report& report) {
  const char* status = status_word(kind, report.status);
  const double percent =
      100.0 * static_cast<double>(report.iteration) / static_cast<double>(report.last_iteration);
  std::string text =
      settings_.prpll_layout
          ? fmt::format("{:2} {:9} {:016x} {:6.1f} ETA {}", status, report.iteration, report.res64,
                        report.microseconds_per_iteration, time_left(report))
          : fmt::format("{:2} {:8} {:6.2f}%; {:4.0f} us/it; ETA {}; {:016x}", status,
                        report.iteration, percent, report.microseconds_per_iteration,
                        time_left(report), report.res64);
  if (report.round_off > 0) text += fmt::format("; ROEmax={:.3f}", report.round_off);
  if (report.errors > 0) text += fmt::format(" {} errors", report.errors);
  line(text);
}

}  // namespace surewarp::cli::gimps
