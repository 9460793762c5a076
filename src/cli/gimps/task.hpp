#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/integers.hpp"

namespace surewarp::cli::gimps {

/// One piece of work, from a line of a work file or from the command line.
struct Task {
  enum class Kind { prp, lucas_lehmer, p_minus_1, certificate, another_programs };

  Kind kind = Kind::prp;
  u64 exponent = 0;
  std::string assignment_id;
  std::vector<std::string> known_factors;
  std::optional<u64> b1;
  std::optional<u64> b2;
  u64 squarings = 0;
  /// For a PRP line that wants P-1 first: what the line becomes if that finds nothing.
  std::string line_after;
};

/// Nothing for a blank line or a comment. Throws an input error that says what is wrong.
[[nodiscard]] std::optional<Task> parse_work_line(std::string_view line);

/// Whether finishing `done` leaves nothing to do for `wanted`, whatever their assignment ids.
[[nodiscard]] bool fulfils(const Task& done, const Task& wanted);

/// A line with what names the task's savefiles. A P-1 task must have its bounds.
[[nodiscard]] std::string short_work_line(const Task& task);

}  // namespace surewarp::cli::gimps
