#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <system_error>
#include <utility>

#include "core/integers.hpp"
#include "core/os/memory.hpp"
#include "surewarp/error.hpp"

namespace surewarp {

/// Runs `work` on up to `threads` threads. The caller's is among them, and must be able to do all
/// of it. Rethrows the first exception.
void run_on_threads(unsigned threads, const std::function<void()>& work);

/// Calls `task(0)` to `task(count - 1)`, each once. Tasks start in order, so one may wait for an
/// earlier one. After an exception no more start, and it is rethrown.
void parallel_tasks(unsigned threads, u64 count, const std::function<void(u64)>& task);

/// Covers [0, size) with calls of `work(begin, end)`; each `begin` is a multiple of `grain`.
void parallel_ranges(unsigned threads, u64 size, u64 grain,
                     const std::function<void(u64, u64)>& work);

/// While it lives, the parallel calls of the thread that made it keep their helpers for the next.
class KeptThreads {
 public:
  KeptThreads();
  KeptThreads(const KeptThreads&) = delete;
  KeptThreads& operator=(const KeptThreads&) = delete;
  ~KeptThreads();

  class Helpers;

 private:
  std::unique_ptr<Helpers> helpers_;  // null within the life of another, whose helpers serve
};

/// Runs `work` beside the caller. The future's destructor waits for it.
template <class Work>
[[nodiscard]] auto start_thread(Work work) {
  try {
    return std::async(std::launch::async,
                      [work = std::move(work), limit = MemoryCap::current()]() mutable {
                        const MemoryCap cap(limit);
                        return work();
                      });
  } catch (const std::system_error&) {
    throw Error(ErrorKind::resource, "cannot start a thread: out of memory or of processes");
  }
}

/// One thread for steps that follow one another beside the caller. The destructor waits for it.
class SideThread {
 public:
  SideThread() = default;
  SideThread(const SideThread&) = delete;
  SideThread& operator=(const SideThread&) = delete;
  ~SideThread();

  /// First finishes the steps before.
  void start(std::function<void()> step);

  /// Puts a step behind the others without waiting. It is dropped if one of them fails.
  void enqueue(std::function<void()> step);

  /// Waits until no more than `unfinished` steps are left, and rethrows the exception of a step.
  void finish(u64 unfinished = 0);

 private:
  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> steps_;  // each until it is done
  std::exception_ptr failure_;
  bool is_closing_ = false;
  std::future<void> thread_;  // last, so that it is joined first
};

}  // namespace surewarp
