#include "index/fasta/input_files.hpp"

#include <algorithm>
#include <string>
#include <system_error>
#include <tuple>

#include "core/os/paths.hpp"

namespace surewarp::index {
namespace {

namespace fs = std::filesystem;

auto sort_key(const fs::path& path) {
  constexpr const char* kDigits = "0123456789";
  std::string digits = path.string().substr(0, path.string().rfind('.'));
  digits.erase(digits.find_last_of(kDigits) + 1);
  digits.erase(0, digits.find_last_not_of(kDigits) + 1);
  const bool unnumbered = digits.empty();
  digits.erase(0, digits.find_first_not_of('0'));
  return std::tuple(unnumbered, digits.size(), digits, path.string());
}

}  // namespace

std::vector<fs::path> expand_pattern(const fs::path& pattern) {
  std::error_code unreadable;
  if (pattern == "-" || fs::exists(pattern, unreadable)) return {pattern};
  std::vector<fs::path> paths = paths_matching(pattern);
  if (paths.empty()) return {pattern};
  std::ranges::sort(paths, {}, sort_key);
  return paths;
}

}  // namespace surewarp::index
