// Two emulated cards, which run threads and blocks in opposite orders, and plain stand-ins for
// the CUDA runtime and CUB.

#include "device/cuda/backend.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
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

struct Allocated {
  u64 bytes;
  int card;
};

thread_local int current_card = 0;
std::mutex allocations_mutex;
std::map<const void*, Allocated> allocations;

}  // namespace

std::vector<std::string> test::cuda_job_devices() { return {"emulator", "emulator_reversed"}; }

namespace cuda {

void add_devices(Inventory& inventory) {
  for (const std::string& name : test::cuda_job_devices()) {
    inventory.cuda.push_back({.name = name, .memory_bytes = kCardBytes});
  }
}

DeviceNeeds compiled_kernel_needs() { return {}; }

int runtime::switch_card(int ordinal) {
  emulator::set_reverse_order(ordinal == 1);
  return std::exchange(current_card, ordinal);
}

u64 runtime::open(int ordinal) {
  switch_card(ordinal);
  return kCardBytes;
}

void* runtime::allocate(u64 bytes) {
  void* memory = operator new(bytes, kAlignment);
  const std::scoped_lock lock(allocations_mutex);
  allocations[memory] = {bytes, current_card};
  return std::memset(memory, 0xA5, bytes);  // a card's is not cleared
}

void runtime::free(void* memory) noexcept {
  const std::scoped_lock lock(allocations_mutex);
  allocations.erase(memory);
  operator delete(memory, kAlignment);
}

std::optional<int> runtime::card_of(const void* memory) {
  if (memory == nullptr) return std::nullopt;
  const std::scoped_lock lock(allocations_mutex);
  const auto after = allocations.upper_bound(memory);
  if (after == allocations.begin()) return std::nullopt;
  const auto& [first, allocated] = *std::prev(after);
  if (memory >= static_cast<const char*>(first) + allocated.bytes) return std::nullopt;
  return allocated.card;
}

// Work on any stream is done at once.
std::optional<u64> runtime::stream_identity(CUstream_st* stream) {
  return 2 * reinterpret_cast<std::uintptr_t>(stream) + current_card;
}

void* runtime::allocate_on(CUstream_st* /*stream*/, u64 bytes) { return allocate(bytes); }
void runtime::free_on(CUstream_st* /*stream*/, void* memory) noexcept { free(memory); }
void runtime::zero_on(CUstream_st* /*stream*/, void* memory, u64 bytes) { zero(memory, bytes); }
void runtime::download_on(CUstream_st* /*stream*/, void* host, const void* memory, u64 bytes) {
  copy(host, memory, bytes);
}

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
