#pragma once

// Stands in for include/surewarp/scan/hardware.cuh. A launch on any stream runs at once.

#include <bit>
#include <type_traits>

#include "device/cuda/hardware.cuh"
#include "surewarp/scan.hpp"

namespace surewarp::scan::detail {

template <class... Parameters>
void launch(void (*kernel)(Parameters...), u32 blocks, u32 threads, Stream /*stream*/,
            std::type_identity_t<Parameters>... arguments) {
  emulator::run_grid(blocks, threads, [&] { kernel(arguments...); });
}

struct alignas(16) WordPair {
  u64 first;
  u64 second;
};

inline WordPair load_coherent(const WordPair* from) {
  return {__atomic_load_n(&from->first, __ATOMIC_RELAXED),
          __atomic_load_n(&from->second, __ATOMIC_RELAXED)};
}

inline void store_coherent(WordPair* to, WordPair pair) {
  __atomic_store_n(&to->first, pair.first, __ATOMIC_RELAXED);
  __atomic_store_n(&to->second, pair.second, __ATOMIC_RELAXED);
}

inline void pause_polling() { emulator::let_others_run(); }

inline int lowest_lane(u32 lanes) { return std::countr_zero(lanes); }

}  // namespace surewarp::scan::detail
