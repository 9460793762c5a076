#include "index/fasta/source.hpp"

#include <algorithm>
#include <string>
#include <system_error>
#include <tuple>
#include <utility>

#include "core/errors.hpp"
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

/// A name that exists or matches nothing stands for itself.
std::vector<fs::path> expand_pattern(const fs::path& pattern) {
  std::error_code unreadable;
  if (pattern == "-" || fs::exists(pattern, unreadable)) return {pattern};
  std::vector<fs::path> paths = paths_matching(pattern);
  if (paths.empty()) return {pattern};
  std::ranges::sort(paths, {}, sort_key);
  return paths;
}

std::vector<fs::path> files_named(const std::vector<fs::path>& names, bool takes_patterns) {
  if (std::ranges::count(names, "-") > 1) {
    throw input_error("standard input can be read only once, but - is among the inputs twice");
  }
  std::vector<fs::path> paths;
  for (const fs::path& name : names) {
    for (const fs::path& path : takes_patterns ? expand_pattern(name) : std::vector{name}) {
      // Opening a missing file says so now, not once those before it have been read.
      std::error_code unreadable;
      if (path != "-" && !fs::exists(path, unreadable)) const InputFile missing(path);
      paths.push_back(path);
    }
  }
  return paths;
}

}  // namespace

bool names_a_stream(const fs::path& path) {
  const fs::path folder = path.parent_path();
  return path == "-" || folder == "/dev" || folder == "/dev/fd" || folder == "/proc/self/fd";
}

bool is_named_file(const fs::path& path) {
  std::error_code unreadable;
  return !names_a_stream(path) && fs::is_regular_file(path, unreadable);
}

Source::Source(const Job& job, const std::vector<fs::path>& paths, const ReadingRules& rules)
    : rules_(rules),
      paths_(files_named(paths, rules.takes_patterns)),
      input_(io::Input::open(paths_[0], std::nullopt, job.threads())),
      name_(input_.name()),
      is_plain_file_(input_.plain_file() != nullptr) {}

Source::Source(std::string_view fasta, const ReadingRules& rules)
    : rules_(rules),
      paths_(1),
      input_(io::Input::of_bytes("the sequences", fasta)),
      name_(input_.name()),
      text_bytes_(fasta.size()) {}

bool Source::can_be_read_again() const { return std::ranges::all_of(paths_, is_named_file); }

std::optional<u64> Source::estimate_bases() const {
  constexpr u64 kBasesPerCompressedByte = 3;
  if (text_bytes_) return text_bytes_;
  u64 bytes = 0;
  for (const fs::path& path : paths_) {
    std::error_code not_a_file;
    bytes += fs::file_size(path, not_a_file);
    if (not_a_file || path == "-") return std::nullopt;
  }
  return std::min(bytes * (is_plain_file_ ? 1 : kBasesPerCompressedByte), rules_.kept_bases);
}

Reference Source::read(const Job& job) {
  Reference reference =
      read_reference(job, std::move(input_), rules_, std::span(paths_).subspan(1));
  reference.paths = paths_;
  return reference;
}

}  // namespace surewarp::index
