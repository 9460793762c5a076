#pragma once

#include <string>
#include <vector>

namespace surewarp::cli {

struct HelpRow {
  std::string term;  ///< such as "-o, --output OUT"
  std::string meaning;
};

/// A paragraph of `--help`, within 80 columns; nothing if it has no rows. packaging/completion.bash
/// finds the terms by their indent.
[[nodiscard]] std::string format_help(const std::string& title, const std::vector<HelpRow>& rows);

}  // namespace surewarp::cli
