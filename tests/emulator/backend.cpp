// Two emulated cards, which run threads and blocks in opposite orders, and plain stand-ins for
// the CUDA runtime and CUB.

#include "device/cuda/backend.hpp"

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>
#include <vector>

#include "device/cuda/gpu.hpp"
#include "device/cuda/runtime.hpp"
#include "scheduler.hpp"
#include "support/device_names.hpp"

namespace surewarp {
namespace {

constexpr u64 kCardBytes = 2 * kGiB;
constexpr std::align_val_t kAlignment{256};

}  // namespace

std::vector<std::string> test::cuda_job_devices() { return {"emulator", "emulator_reversed"}; }

namespace cuda {

void add_devices(Inventory& inventory) {
  for (const std::string& name : test::cuda_job_devices()) {
    inventory.cuda.push_back({.name = name, .memory_bytes = kCardBytes});
  }
}

DeviceNeeds compiled_kernel_needs() { return {}; }

u64 runtime::open(int ordinal) {
  emulator::set_reverse_order(ordinal == 1);
  return kCardBytes;
}

void* runtime::allocate(u64 bytes) {
  return std::memset(operator new(bytes, kAlignment), 0xA5, bytes);  // a card's is not cleared
}

void runtime::free(void* memory) noexcept { operator delete(memory, kAlignment); }
void runtime::copy(void* to, const void* from, u64 bytes) { std::memcpy(to, from, bytes); }
void runtime::zero(void* memory, u64 bytes) { std::memset(memory, 0, bytes); }

u64 Gpu::select_flagged(const u8* flags, u64 count, u32* positions) {
  std::memset(scratch(count + 1), 0xA5, count + 1);
  u64 selected = 0;
  for (u32 i = 0; i < count; ++i) {
    if (flags[i] != 0) positions[selected++] = i;
  }
  return selected;
}

void Gpu::sort_pairs(SortBuffers& buffers, u64 count, int low_bit, int high_bit) {
  std::memset(scratch(count + 1), 0xA5, count + 1);
  std::vector<std::pair<u64, u32>> order(count);
  for (u32 i = 0; i < count; ++i) {
    order[i] = {buffers.keys[i] << (64 - high_bit) >> (64 - high_bit + low_bit), i};
  }
  std::ranges::sort(order);
  for (u32 i = 0; i < count; ++i) {
    buffers.spare_keys[i] = buffers.keys[order[i].second];
    buffers.spare_values[i] = buffers.values[order[i].second];
  }
  buffers = {buffers.spare_keys, buffers.spare_values, buffers.keys, buffers.values};
}

}  // namespace cuda
}  // namespace surewarp
