#pragma once

// One call of GMP can take minutes and cannot be interrupted. On a thread that nobody joins, it
// can at least be left behind when the caller wants to stop.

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

/// `work` may outlive its caller, so it must own all that it uses.
template <class Work>
[[nodiscard]] auto start_detached(Work work) try {
  std::packaged_task task(std::move(work));
  auto result = task.get_future().share();
  std::thread(std::move(task)).detach();
  return result;
} catch (const std::system_error&) {
  throw resource_error("cannot start a thread: out of memory or of processes");
}

template <class Value>
[[nodiscard]] Value await(const std::shared_future<Value>& result, const Poll& poll) {
  while (result.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) poll();
  return result.get();
}

}  // namespace surewarp::mersenne
