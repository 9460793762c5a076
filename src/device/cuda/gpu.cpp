#include "device/cuda/gpu.hpp"

#include <algorithm>
#include <utility>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "device/choice.hpp"
#include "device/cuda/runtime.hpp"

namespace surewarp::cuda {

Gpu::Gpu(Context context, u64 memory_cap)
    : context_(std::move(context)),
      available_(std::make_shared<u64>(context_.available_bytes(memory_cap))) {}

Allocation Gpu::allocate_bytes(u64 bytes) const {
  if (bytes > *available_) {
    throw OutOfDeviceMemory(
        fmt::format("out of device memory: {} more is needed, and {} is available",
                    format_bytes(bytes), format_bytes(*available_)));
  }
  context_.keep_open();
  const CardInUse in_use(context_);
  void* memory = runtime::allocate(std::max<u64>(bytes, 1));
  *available_ -= bytes;
  return context_.own(memory, [available = available_, bytes](void* owned) {
    runtime::free(owned);
    *available += bytes;
  });
}

void Gpu::copy(void* to, const void* from, u64 bytes) const {
  const CardInUse in_use(context_);
  if (bytes > 0) runtime::copy(to, from, bytes);
}

void Gpu::zero(void* memory, u64 bytes) const {
  const CardInUse in_use(context_);
  runtime::zero_on(nullptr, memory, bytes);
}

}  // namespace surewarp::cuda
