#pragma once

#include <memory>

#include "core/integers.hpp"
#include "core/os/memory.hpp"
#include "device/cuda/context.hpp"
#include "device/sort_buffers.hpp"

namespace surewarp::cuda {

/// Memory of one card, and the library primitives, for the kernels that nvcc compiles. All work
/// goes in order through the context's default stream, from one thread at a time.
class Gpu {
 public:
  /// Allocations are held to `memory_cap` bytes; 0 means to what is free.
  Gpu(Context context, u64 memory_cap);
  Gpu(int card, u64 memory_cap) : Gpu(Context::primary(card), memory_cap) {}

  /// Whoever launches kernels holds a `CardInUse` of this. The members here hold their own.
  [[nodiscard]] const Context& context() const { return context_; }

  /// What may still be allocated.
  [[nodiscard]] u64 available_bytes() const { return *available_; }

  template <class T>
  [[nodiscard]] Array<T> allocate(u64 size) const {
    return {allocate_bytes(size * sizeof(T)), size};
  }

  /// At least `bytes` for one call of a primitive, kept for the next.
  [[nodiscard]] void* scratch(u64 bytes) {
    if (scratch_.size() < bytes) {
      scratch_ = {};
      scratch_ = allocate<u8>(bytes);
    }
    return scratch_.data();
  }

  /// Between host and device, either way. It has finished with host memory when it returns.
  void copy(void* to, const void* from, u64 bytes) const;
  void zero(void* memory, u64 bytes) const;

  /// As `CpuExecutor`'s. Each takes less than `count + 1 MiB` bytes of scratch.
  u64 select_flagged(const u8* flags, u64 count, u32* positions);
  void sort_pairs(SortBuffers& buffers, u64 count, int low_bit, int high_bit);

 private:
  [[nodiscard]] Allocation allocate_bytes(u64 bytes) const;

  Context context_;
  std::shared_ptr<u64> available_;
  Array<u8> scratch_;
};

}  // namespace surewarp::cuda
