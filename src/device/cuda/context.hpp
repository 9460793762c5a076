#pragma once

// A thread's current CUDA context decides on which card its calls run, ours and the caller's alike.
// So we never set it, by cudaSetDevice or cuCtxSetCurrent, but push ours and pop it again.

#include <functional>
#include <memory>
#include <optional>

#include "core/os/memory.hpp"
#include "device/cuda/driver.hpp"

namespace surewarp::cuda {

/// A context on one card, for the runtime and the driver API alike.
class Context {
 public:
  /// The one that the whole process shares. Throws if the card is busy, prohibited or full.
  [[nodiscard]] static Context primary(int card);

  /// The calling thread's, which stays the caller's to destroy.
  [[nodiscard]] static std::optional<Context> current();

  [[nodiscard]] int card() const { return card_; }

  /// Leaves a primary context open for later jobs, since opening one takes tenths of a second. On
  /// a card that was only tried it closes with its last copy, and gives its memory back.
  void keep_open() const;

  /// What can be allocated now, but no more than `cap` unless that is 0.
  [[nodiscard]] u64 available_bytes(u64 cap) const;

  /// An owner that calls `release` within this context, on whatever thread.
  [[nodiscard]] Allocation own(void* handle, std::function<void(void*)> release) const;

 private:
  friend class CardInUse;

  Context(int card, Driver::Handle handle) : card_(card), handle_(handle) {}

  int card_;
  Driver::Handle handle_;
  std::shared_ptr<void> retained_;  // null for the caller's
};

/// Makes a context this thread's current one, and at the end gives back the caller's, or none.
class CardInUse {
 public:
  explicit CardInUse(const Context& context);
  CardInUse(const CardInUse&) = delete;
  CardInUse& operator=(const CardInUse&) = delete;
  ~CardInUse();

  const Driver* operator->() const { return api_; }

 private:
  const Driver* api_ = &driver();
  bool pushed_ = false;
};

}  // namespace surewarp::cuda
