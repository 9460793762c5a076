#include "device/cuda/gpu.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "device/cuda/runtime.hpp"

namespace surewarp::cuda {

Gpu::Gpu(int ordinal, u64 memory_cap) : ordinal_(ordinal) {
  const u64 free = runtime::open(ordinal);
  // Kernels are loaded on first use, and allocations are rounded up to pages.
  const u64 usable = free - std::min(free / 4, 192 * kMiB);
  available_ = std::make_shared<u64>(memory_cap > 0 ? std::min(memory_cap, usable) : usable);
}

void Gpu::make_current() const { runtime::open(ordinal_); }

Allocation Gpu::allocate_bytes(u64 bytes) const {
  if (bytes > *available_) {
    throw resource_error("out of device memory: {} more is needed, and {} is available",
                         format_bytes(bytes), format_bytes(*available_));
  }
  void* memory = runtime::allocate(std::max<u64>(bytes, 1));
  *available_ -= bytes;
  return {memory, [available = available_, bytes](void* owned) {
            runtime::free(owned);
            *available += bytes;
          }};
}

// NOLINTBEGIN(readability-convert-member-functions-to-static): they need the card opened

void Gpu::copy(void* to, const void* from, u64 bytes) const {
  if (bytes > 0) runtime::copy(to, from, bytes);
}

void Gpu::zero(void* memory, u64 bytes) const { runtime::zero(memory, bytes); }

// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace surewarp::cuda
