#pragma once

#include <nanobind/nanobind.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "core/integers.hpp"
#include "surewarp/run.hpp"

namespace surewarp::python {

namespace nb = nanobind;

/// Messages hold file names, which need not be UTF-8.
[[nodiscard]] nb::object decode(const std::string& text);

/// Runs work without the GIL, and carries its reports from any thread to the one that called.
/// Only there does Python run signal handlers, and know the line to which a warning belongs.
/// Between runs it holds no Python object, so it takes no part in a reference cycle.
class Relay {
 public:
  /// Points the callbacks here.
  void connect(RunOptions& options);

  /// Reports go to the methods of `listener`, a `Call` of _call.py. An exception there or in a
  /// signal handler cancels the work, and is raised when that has ended. Work that is not `brief`
  /// gets a thread of its own, which leaves the caller free to listen.
  void run(nb::handle listener, bool brief, const std::function<void()>& work);

 private:
  using Clock = std::chrono::steady_clock;

  struct Report {
    const char* method;
    std::string text{};
    u64 done = 0;
    u64 total = 0;
  };

  void listen_beside(const std::function<void()>& work);
  void post(Report report);
  void deliver();

  nb::handle listener_;
  std::thread::id caller_;
  bool brief_ = false;
  bool wants_notices_ = false;
  bool wants_progress_ = false;
  Clock::time_point next_poll_;
  std::exception_ptr failure_;
  std::atomic<bool> cancelled_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Report> waiting_;
  u64 delivered_ = 0;
};

}  // namespace surewarp::python
