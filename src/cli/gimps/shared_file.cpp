#include "cli/gimps/shared_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "io/input.hpp"

namespace surewarp::cli::gimps {

SharedFile::SharedFile(const Job& job, std::filesystem::path path) : path_(std::move(path)) {
  const std::string lock_path = path_.string() + ".lck";
  for (u64 naps = 0; !(lock_ = LockFile::try_acquire(lock_path)); ++naps) {
    if (naps == 10) {
      job.notice(
          fmt::format("waiting for {}; remove it if no program is using that file", lock_path));
    }
    job.progress("waiting for a lock", naps / 10, 0);
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  if (!std::filesystem::exists(path_)) return;
  io::Input input = io::Input::open(path_);
  input.skip_byte_order_mark();
  for (u64 start = input.position(); const auto line = input.read_line();
       start = input.position()) {
    lines_.emplace_back(*line);
    last_line_ended_ = input.position() > start + line->size();
  }
}

void SharedFile::append(const std::string& line) {
  append_to_file(path_, (last_line_ended_ ? "" : "\n") + line + '\n');
  lines_.push_back(line);
  last_line_ended_ = true;
}

void SharedFile::replace(const std::string& line, const std::string& replacement) {
  const auto found = std::ranges::find(lines_, line);
  if (found == lines_.end()) return;
  *found = replacement;
  if (replacement.empty()) lines_.erase(found);
  std::string text;
  for (const std::string& each : lines_) text += each + '\n';
  write_file(path_, text);
  last_line_ended_ = true;
}

}  // namespace surewarp::cli::gimps
