#pragma once

// One call of GMP can take minutes and cannot be interrupted. On a thread of its own, it can
// at least be left behind when the caller wants to stop.

#include <chrono>
#include <functional>
#include <future>
#include <system_error>
#include <thread>
#include <utility>

#include "core/errors.hpp"

namespace surewarp::mersenne {

/// Throws if the caller wants to stop.
using Poll = std::function<void()>;

/// The result of work on a thread, which is joined if the work has ended and else left behind.
/// It is not detached at once, after which mingw-w64 can lose the work of a later thread.
template <class Value>
class Detachable : public std::shared_future<Value> {
 public:
  explicit Detachable(std::packaged_task<Value()> task)
      : std::shared_future<Value>(task.get_future()), thread_(std::move(task)) {}
  Detachable(const Detachable&) = delete;
  Detachable& operator=(const Detachable&) = delete;

  ~Detachable() {
    const bool ended = this->wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    ended ? thread_.join() : thread_.detach();
  }

 private:
  std::thread thread_;
};

/// `work` may outlive its caller, so it must own all that it uses.
template <class Work>
[[nodiscard]] auto start_detached(Work work) try {
  return Detachable(std::packaged_task(std::move(work)));
} catch (const std::system_error&) {
  throw resource_error("cannot start a thread: out of memory or of processes");
}

template <class Value>
[[nodiscard]] Value await(const std::shared_future<Value>& result, const Poll& poll) {
  while (result.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) poll();
  return result.get();
}

}  // namespace surewarp::mersenne
