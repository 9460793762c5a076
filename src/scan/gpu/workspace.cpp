#include "surewarp/scan/workspace.hpp"

#include <array>
#include <atomic>
#include <bit>
#include <mutex>
#include <utility>

#include "device/cuda/runtime.hpp"

namespace surewarp::scan::detail {

namespace runtime = cuda::runtime;

/// The state of one stream, kept so that a scan there is one launch and nothing else.
struct Workspace::Kept {
  std::optional<u64> stream;
  std::atomic<bool> lent = false;
  void* state = nullptr;
  u64 bytes = 0;
  u32 calls_left = 0;
};

/// CUDA does not say when a stream is destroyed, so only the first few keep their state. A graph
/// may be replayed on any stream at any time, so it never shares one.
Workspace::Kept* Workspace::borrow(Stream stream) {
  static std::mutex mutex;
  static std::array<Kept, 64> all;
  const std::optional<u64> identity = runtime::stream_identity(stream);
  if (!identity) return nullptr;
  const std::scoped_lock lock(mutex);
  for (Kept& kept : all) {
    if (!kept.stream) kept.stream = identity;
    if (kept.stream == identity) return kept.lent.exchange(true) ? nullptr : &kept;
  }
  return nullptr;
}

Workspace::Workspace(Stream stream, u64 bytes) : stream_(stream), kept_(borrow(stream)) {
  try {
    if (kept_ == nullptr) {
      state_ = runtime::allocate_on(stream, bytes);
      runtime::zero_on(stream, state_, bytes);
      return;
    }
    if (kept_->bytes < bytes) {
      const u64 roomy = std::bit_ceil(bytes);
      void* outgrown = std::exchange(kept_->state, runtime::allocate_on(stream, roomy));
      if (outgrown != nullptr) runtime::free_on(stream, outgrown);
      kept_->bytes = roomy;
      kept_->calls_left = 0;
    }
    if (kept_->calls_left == 0) {
      runtime::zero_on(stream, kept_->state, kept_->bytes);
      kept_->calls_left = kCallsBetweenClears;
    }
    --kept_->calls_left;
    state_ = kept_->state;
  } catch (...) {
    release();
    throw;
  }
}

Workspace::~Workspace() { release(); }

void Workspace::release() noexcept {
  if (kept_ != nullptr) {
    kept_->lent = false;
  } else if (state_ != nullptr) {
    runtime::free_on(stream_, state_);
  }
}

}  // namespace surewarp::scan::detail
