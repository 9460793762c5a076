#include "core/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

#include "core/os/fork.hpp"

namespace surewarp {

class KeptThreads::Helpers {
 public:
  Helpers() = default;
  Helpers(const Helpers&) = delete;
  Helpers& operator=(const Helpers&) = delete;

  ~Helpers() {
    {
      const std::scoped_lock lock(mutex_);
      is_closing_ = true;
    }
    called_.notify_all();
  }

  /// Not within their own work, nor in a child that a callback has forked.
  [[nodiscard]] bool are_free() const { return work_ == nullptr && !made_.inherited(); }

  /// `work` must not throw.
  void run_beside_caller(unsigned count, const std::function<void()>& work) {
    std::unique_lock lock(mutex_);
    work_ = &work;
    wanted_ = count;
    lock.unlock();
    called_.notify_all();
    try {
      while (threads_.size() < count) threads_.emplace_back([this] { serve(); });
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the others share the work
    }
    work();
    lock.lock();
    wanted_ = 0;
    finished_.wait(lock, [&] { return running_ == 0; });
    work_ = nullptr;
  }

 private:
  void serve() {
    for (std::unique_lock lock(mutex_);;) {
      called_.wait(lock, [&] { return wanted_ > 0 || is_closing_; });
      if (is_closing_) return;
      --wanted_;
      ++running_;
      lock.unlock();
      (*work_)();
      lock.lock();
      if (--running_ == 0) finished_.notify_one();
    }
  }

  ForkMark made_;
  std::mutex mutex_;
  std::condition_variable called_;
  std::condition_variable finished_;
  const std::function<void()>* work_ = nullptr;
  unsigned wanted_ = 0;
  unsigned running_ = 0;
  bool is_closing_ = false;
  std::vector<std::jthread> threads_;  // last, so that they are joined first
};

namespace {

thread_local KeptThreads::Helpers* kept_helpers = nullptr;

}  // namespace

KeptThreads::KeptThreads() {
  if (kept_helpers != nullptr) return;
  helpers_ = std::make_unique<Helpers>();
  kept_helpers = helpers_.get();
}

KeptThreads::~KeptThreads() {
  if (helpers_) kept_helpers = nullptr;
}

void run_on_threads(unsigned threads, const std::function<void()>& work) {
  if (threads <= 1) return work();
  std::mutex mutex;
  std::exception_ptr failure;
  const std::function<void()> guarded = [&, limit = MemoryCap::current()] {
    try {
      const MemoryCap cap(limit);
      work();
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (!failure) failure = std::current_exception();
    }
  };
  if (kept_helpers != nullptr && kept_helpers->are_free()) {
    kept_helpers->run_beside_caller(threads - 1, guarded);
  } else {
    KeptThreads::Helpers().run_beside_caller(threads - 1, guarded);
  }
  if (failure) std::rethrow_exception(failure);
}

void parallel_tasks(unsigned threads, u64 count, const std::function<void(u64)>& task) {
  std::atomic<u64> next{0};
  run_on_threads(static_cast<unsigned>(std::min<u64>(threads, count)), [&] {
    try {
      for (u64 index = next++; index < count; index = next++) task(index);
    } catch (...) {
      next = count;
      throw;
    }
  });
}

void parallel_ranges(unsigned threads, u64 size, u64 grain,
                     const std::function<void(u64, u64)>& work) {
  parallel_tasks(threads, divide_up(size, grain),
                 [&](u64 index) { work(index * grain, std::min(size, (index + 1) * grain)); });
}

SideThread::~SideThread() {
  const std::scoped_lock lock(mutex_);
  is_closing_ = true;
  changed_.notify_all();
}

void SideThread::start(std::function<void()> step) {
  finish();
  enqueue(std::move(step));
}

void SideThread::enqueue(std::function<void()> step) {
  if (!thread_.valid()) thread_ = start_thread([this] { serve(); });
  const std::scoped_lock lock(mutex_);
  if (!failure_) steps_.push_back(std::move(step));
  changed_.notify_all();
}

void SideThread::finish(u64 unfinished) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return steps_.size() <= unfinished; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void SideThread::serve() {
  for (std::unique_lock lock(mutex_);; changed_.notify_all()) {
    changed_.wait(lock, [&] { return !steps_.empty() || is_closing_; });
    if (steps_.empty()) return;
    const std::function<void()>& step = steps_.front();
    lock.unlock();
    try {
      step();
      lock.lock();
      steps_.pop_front();
    } catch (...) {
      lock.lock();
      failure_ = std::current_exception();
      steps_.clear();
    }
  }
}

}  // namespace surewarp
