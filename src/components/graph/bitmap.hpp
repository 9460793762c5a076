#pragma once

#include "device/host_device.hpp"
#include "scan/in_place.hpp"

// Sets of vertices as bitmaps with rank queries, on the CPU or the GPU.
namespace surewarp::components {

constexpr u64 bitmap_words(u64 vertices) { return divide_up(vertices, 32); }

/// Sets bit v of `bitmap` where `is_member(v)`.
template <class Executor, class Predicate>
void fill_bitmap(const Executor& executor, u32* bitmap, u64 vertices, Predicate is_member) {
  executor.for_each("fill a bitmap", bitmap_words(vertices), [=] HOST_DEVICE(u64 word) {
    u32 bits = 0;
    UNROLLED for (u32 bit = 0; bit < 32; ++bit) {
      const u64 vertex = word * 32 + bit;
      bits |= u32{vertex < vertices && is_member(vertex)} << bit;
    }
    bitmap[word] = bits;
  });
}

HOST_DEVICE inline bool has_bit(const u32* bitmap, u32 vertex) {
  return (bitmap[vertex / 32] >> (vertex % 32) & 1) != 0;
}

HOST_DEVICE inline void set_bit(u32* bitmap, u32 vertex) {
  const u32 bit = 1U << (vertex % 32);
  if ((load_relaxed(bitmap + vertex / 32) & bit) == 0) fetch_or(bitmap + vertex / 32, bit);
}

/// Gives each word of a bitmap the number of bits set before it, and returns the number of all.
template <class Executor>
u32 rank_words(const Executor& executor, const u32* bitmap, u64 words, u32* ranks) {
  executor.for_each("count the bits", words,
                    [=] HOST_DEVICE(u64 word) { ranks[word] = count_ones(bitmap[word]); });
  return scan::exclusive_sum(executor, ranks, words);
}

HOST_DEVICE inline u32 rank_of(const u32* ranks, const u32* bitmap, u32 vertex) {
  return ranks[vertex / 32] + count_ones(bitmap[vertex / 32] & ((1U << (vertex % 32)) - 1));
}

}  // namespace surewarp::components
