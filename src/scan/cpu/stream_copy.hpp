#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "core/integers.hpp"

namespace surewarp::scan {

/// Copies past the caches, which saves reading the destination first. Other threads see the bytes
/// after `finish_stream_copies`.
inline void stream_copy(void* destination, const void* source, u64 bytes) {
  auto* to = static_cast<char*>(destination);
  const auto* from = static_cast<const char*>(source);
  u64 done = 0;
#ifdef __SSE2__
  constexpr u64 kLine = 64;
  done = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % kLine);
  std::memcpy(to, from, done);
  for (const u64 end = bytes - (bytes - done) % kLine; done < end; done += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done)));
  }
#endif
  std::memcpy(to + done, from + done, bytes - done);
}

inline void finish_stream_copies() {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

}  // namespace surewarp::scan
