#include "core/job.hpp"

#include <utility>

#include "core/errors.hpp"
#include "core/os/system.hpp"

namespace surewarp {

std::string_view version() noexcept { return SUREWARP_VERSION; }

Job::Job(RunOptions options) : options_(std::move(options)) {
  constexpr unsigned kMaxThreads = 4096;
  if (options_.threads > kMaxThreads) {
    throw input_error("{} threads were asked for; the limit is {}", options_.threads, kMaxThreads);
  }
  if (options_.threads == 0) options_.threads = usable_cores();
}

void Job::notice(std::string_view message) const {
  const std::scoped_lock lock(callback_mutex_);
  if (options_.on_notice) options_.on_notice(message);
}

void Job::warn(std::string_view message) const {
  const std::scoped_lock lock(callback_mutex_);
  const auto& report = options_.on_warning ? options_.on_warning : options_.on_notice;
  if (report) report(message);
}

void Job::progress(std::string_view stage, u64 done, u64 total) const {
  if (!keep_going(stage, done, total)) throw Error(ErrorKind::cancelled, "interrupted");
}

bool Job::keep_going(std::string_view stage, u64 done, u64 total) const {
  const std::scoped_lock lock(callback_mutex_);
  return !options_.on_progress || options_.on_progress({stage, done, total});
}

}  // namespace surewarp
