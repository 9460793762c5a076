#pragma once

// Stands in for include/surewarp/scan/hardware.cuh. A launch on any stream runs at once.

#include <bit>
#include <cstring>
#include <memory>
#include <type_traits>

#include "device/cuda/context.hpp"
#include "device/cuda/hardware.cuh"
#include "scan/gpu/workspace.hpp"
#include "surewarp/scan/grid.hpp"

namespace surewarp::scan::detail {

inline Stream named_stream(Stream stream) { return stream; }

struct Runtime : LibraryRuntime {
  static bool is_on_card(const void* memory) {
    constexpr int kMemoryType = 2;  // CUpointer_attribute
    int type = 0;
    void* answer = &type;
    cuda::driver().pointer_attributes(1, &kMemoryType, &answer, memory);
    return type != 0;
  }

  static void wait_for(Stream /*stream*/) {}

  static void download_on(Stream stream, void* host, const void* memory, u64 bytes) {
    cuda::runtime::download_on(stream, host, memory, bytes);
  }
};

template <class... Parameters>
void launch(void (*kernel)(Parameters...), u32 blocks, u32 threads, Stream /*stream*/,
            std::type_identity_t<Parameters>... arguments) {
  emulator::run_grid(blocks, threads, [&] { kernel(arguments...); });
}

inline WordPair load_coherent(const WordPair* from) {
  return {__atomic_load_n(&from->first, __ATOMIC_RELAXED),
          __atomic_load_n(&from->second, __ATOMIC_RELAXED)};
}

inline void store_coherent(WordPair* to, WordPair pair) {
  __atomic_store_n(&to->first, pair.first, __ATOMIC_RELAXED);
  __atomic_store_n(&to->second, pair.second, __ATOMIC_RELAXED);
}

inline void pause_polling() { emulator::let_others_run(); }

inline u32 held(u32 value) { return value; }
inline char* held_in_shared(char* address) { return address; }
inline char* in_global(u64 address) { return std::bit_cast<char*>(address); }

inline u32 highest_lane(u32 lanes) { return std::bit_width(lanes) - 1; }

template <u32 kBytes>
void copy_to_shared(void* shared, const void* global) {
  std::memcpy(std::assume_aligned<kBytes>(static_cast<char*>(shared)),
              std::assume_aligned<kBytes>(static_cast<const char*>(global)), kBytes);
}

inline void wait_for_copies() {}

inline void prefetch_to_l2(const void* /*global*/, u32 /*bytes*/) {}
inline void prefetch_line_to_l2(const void* /*global*/) {}

}  // namespace surewarp::scan::detail
