#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>

#include "surewarp/scan/basics.hpp"

namespace surewarp::scan::detail {

/// The state through which the blocks of a scan talk, lent for the launches of one call on the
/// current card. It is either cleared or as a finished scan left it. `Runtime` is the way to CUDA,
/// as in hardware.cuh.
template <class Runtime>
class Workspace {
 public:
  /// A stream's state is cleared after this many calls, long before its tags could repeat.
  static constexpr std::uint32_t kCallsBetweenClears = 1 << 16;

  Workspace(Stream stream, std::uint64_t bytes) : stream_(stream), kept_(borrow(stream)) {
    try {
      if (kept_ != nullptr) {
        state_ = prepare(*kept_, bytes);
      } else {
        state_ = Runtime::allocate_on(stream, bytes);
        Runtime::zero_on(stream, state_, bytes);
      }
    } catch (...) {
      release();
      throw;
    }
  }

  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() { release(); }

  [[nodiscard]] void* state() const { return state_; }

 private:
  /// The state of one stream, kept so that a scan there is one launch and nothing else.
  struct Kept {
    std::optional<std::uint64_t> stream;
    std::atomic<bool> lent{false};
    void* state = nullptr;
    std::uint64_t bytes = 0;
    std::uint32_t calls_left = 0;
  };

  /// CUDA does not say when a stream is destroyed, so only the first few keep their state. A graph
  /// may be replayed on any stream at any time, so it never shares one.
  static Kept* borrow(Stream stream) {
    static std::mutex mutex;
    static std::array<Kept, 64> all;
    const std::optional<std::uint64_t> identity = Runtime::stream_identity(stream);
    if (!identity) return nullptr;
    const std::scoped_lock lock(mutex);
    for (Kept& kept : all) {
      if (!kept.stream) kept.stream = identity;
      if (kept.stream == identity) return kept.lent.exchange(true) ? nullptr : &kept;
    }
    return nullptr;
  }

  void* prepare(Kept& kept, std::uint64_t bytes) const {
    if (kept.bytes < bytes) {
      const std::uint64_t roomy = std::max(bytes, kept.bytes + kept.bytes / 8);
      void* outgrown = std::exchange(kept.state, Runtime::allocate_on(stream_, roomy));
      if (outgrown != nullptr) Runtime::free_on(stream_, outgrown);
      kept.bytes = roomy;
      kept.calls_left = 0;
    }
    if (kept.calls_left == 0) {
      Runtime::zero_on(stream_, kept.state, kept.bytes);
      kept.calls_left = kCallsBetweenClears;
    }
    --kept.calls_left;
    return kept.state;
  }

  void release() noexcept {
    if (kept_ != nullptr) {
      kept_->lent = false;
    } else if (state_ != nullptr) {
      Runtime::free_on(stream_, state_);
    }
  }

  Stream stream_;
  Kept* kept_;  // null if the state is this call's own
  void* state_ = nullptr;
};

}  // namespace surewarp::scan::detail
