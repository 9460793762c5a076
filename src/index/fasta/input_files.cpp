#include "index/fasta/input_files.hpp"

#include <glob.h>

#include <algorithm>
#include <memory>
#include <string>
#include <system_error>
#include <tuple>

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
  glob_t found{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, globfree);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only its expansion of ~ is
  if (glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found) != 0) return {pattern};
  std::vector<fs::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  std::ranges::sort(paths, {}, sort_key);
  return paths;
}

}  // namespace surewarp::index
