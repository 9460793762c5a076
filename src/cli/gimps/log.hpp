#pragma once

#include <filesystem>
#include <string>

#include "cli/gimps/settings.hpp"

namespace surewarp::cli::gimps {

/// One worker's log, on the console and in its file, in the form that AutoPrimeNet reads.
class Log {
 public:
  Log(const Settings& settings, unsigned worker);

  /// Lines start with the exponent from now on; 0 for none.
  void set_exponent(u64 exponent) { exponent_ = exponent; }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  void line(std::string_view text);
  void warn(std::string_view text);

  /// A line for the file alone, which it also returns.
  std::string record(std::string_view text);

  void report(Task::Kind kind, const mersenne::Report& report);

 private:
  const Settings& settings_;
  std::filesystem::path path_;
  u64 exponent_ = 0;
};

}  // namespace surewarp::cli::gimps
