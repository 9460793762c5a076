#include "cli/help.hpp"

#include "core/text.hpp"

namespace surewarp::cli {

std::string format_help(const std::string& title, const std::vector<HelpRow>& rows) {
  constexpr u64 kTermWidth = 23;
  constexpr u64 kWidth = 80;
  if (rows.empty()) return "";
  std::string text = '\n' + title + ":\n";
  for (const HelpRow& row : rows) {
    std::string line = "  " + row.term + ' ';
    const auto end_line = [&] {
      text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
      line.clear();
    };
    if (line.size() > kTermWidth) end_line();
    for (const std::string_view word : split(row.meaning)) {
      if (line.size() + 1 + word.size() > kWidth) end_line();
      if (line.size() < kTermWidth) line.resize(kTermWidth, ' ');
      line.append(" ").append(word);
    }
    end_line();
  }
  return text;
}

}  // namespace surewarp::cli
