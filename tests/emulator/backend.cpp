// Plain stand-ins for the CUDA runtime and CUB, on the two cards of stand_in_driver.cpp.

#include "device/cuda/backend.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>
#include <utility>
#include <vector>

#include "device/cuda/gpu.hpp"
#include "device/cuda/runtime.hpp"
#include "scheduler.hpp"
#include "support/device_names.hpp"

namespace surewarp {

std::vector<std::string> test::cuda_job_devices() { return {"emulator", "emulator_reversed"}; }

int emulator::current_card() {
  if (const auto context = cuda::Context::current()) return context->card();
  const cuda::Driver& api = cuda::driver();
  cuda::Driver::Handle primary = nullptr;
  api.check(api.retain_context(&primary, 0), "open the device");
  api.check(api.push_context(primary), "select the device");
  return 0;
}

namespace cuda {

std::optional<SharedLibrary> load_driver() {
  std::ignore = SharedLibrary::load(STAND_IN_FOLDER "/libnvrtc.so.13");
  return SharedLibrary::load(STAND_IN_FOLDER "/libcuda.so.1");
}

const Code* compiled_code() {
  static const Code code = Code::of_architectures(13000, "90");
  return &code;
}

void* runtime::allocate(u64 bytes) {
  void* memory = nullptr;
  emulator::current_card();
  driver().check(driver().allocate(&memory, bytes), "allocate device memory");
  return memory;
}

void runtime::free(void* memory) noexcept { driver().free(memory); }

void runtime::download_beside(void* host, const void* memory, u64 bytes) {
  copy(host, memory, bytes);
}

void* runtime::allocate_pinned(u64 bytes) { return new char[bytes]; }
void runtime::free_pinned(void* memory) noexcept { delete[] static_cast<char*>(memory); }

// Work on any stream is done at once.
std::optional<u64> runtime::stream_identity(CUstream_st* stream) {
  emulator::current_card();
  Driver::Handle context = nullptr;
  driver().current_context(&context);
  return scramble(reinterpret_cast<std::uintptr_t>(context)) +
         reinterpret_cast<std::uintptr_t>(stream);
}

void* runtime::allocate_on(CUstream_st* /*stream*/, u64 bytes) { return allocate(bytes); }
void runtime::free_on(CUstream_st* /*stream*/, void* memory) noexcept { free(memory); }
void runtime::zero_on(CUstream_st* /*stream*/, void* memory, u64 bytes) {
  emulator::current_card();
  std::memset(memory, 0, bytes);
}

void runtime::download_on(CUstream_st* /*stream*/, void* host, const void* memory, u64 bytes) {
  copy(host, memory, bytes);
}

void runtime::copy(void* to, const void* from, u64 bytes) {
  emulator::current_card();
  std::memcpy(to, from, bytes);
}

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
