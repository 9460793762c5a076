#include "core/os/system.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <thread>

namespace surewarp {
namespace {

std::atomic<bool> stop_flag{false};

void request_stop(int /*signal*/) { stop_flag = true; }

}  // namespace

unsigned usable_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1U, std::thread::hardware_concurrency());
}

std::optional<std::filesystem::path> cache_folder() {
  if (const char* root = std::getenv("XDG_CACHE_HOME"); root != nullptr && *root != '\0') {
    return std::filesystem::path(root) / "surewarp";
  }
  if (const char* home = std::getenv("HOME"); home != nullptr && *home != '\0') {
    return std::filesystem::path(home) / ".cache" / "surewarp";
  }
  return std::nullopt;
}

bool stderr_is_terminal() { return isatty(STDERR_FILENO) != 0; }

void install_signal_handlers() {
  struct sigaction stop = {};
  stop.sa_handler = request_stop;
  stop.sa_flags = static_cast<int>(SA_RESETHAND);
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &stop, nullptr);
  struct sigaction hang_up = {};
  sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) sigaction(SIGHUP, &stop, nullptr);  // honour nohup
  struct sigaction ignore = {};
  ignore.sa_handler = SIG_IGN;
  for (const int signal : {SIGPIPE, SIGXFSZ}) sigaction(signal, &ignore, nullptr);
}

bool stop_requested() { return stop_flag; }

}  // namespace surewarp
