#pragma once

// Bases are packed 32 to a word, the first in the top two bits, so words compare as text does.

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "core/integers.hpp"
#include "device/host_device.hpp"

namespace surewarp::index {

inline constexpr u32 kWordBases = 32;

/// The 32 bases that start `offset` (below 32) bases into `first`.
HOST_DEVICE inline u64 splice(u64 first, u64 second, u32 offset) {
  return (first << (2 * offset)) | ((second >> 1) >> (63 - 2 * offset));
}

/// The 32 bases from `position` on. The word after the position's own is always read.
HOST_DEVICE inline u64 bases_at(const u64* words, u64 position) {
  const u64* at = words + position / kWordBases;
  return splice(at[0], at[1], position % kWordBases);
}

HOST_DEVICE inline u32 base_at(const u64* words, u64 position) {
  return (words[position / kWordBases] >> (62 - 2 * (position % kWordBases))) & 3;
}

/// Clears all but the first `count` bases, of which there is at least one.
HOST_DEVICE inline u64 first_bases(u64 bases, u64 count) {
  return count >= kWordBases ? bases : bases & (~u64{0} << (64 - 2 * count));
}

/// Packs the low two bits of eight bytes, from the lowest byte on, into 16 bits.
/// `Word` is a `u64` or a vector of them.
template <class Word>
HOST_DEVICE Word pack_bytes(Word bytes) {
  Word packed = bytes & 0x0303'0303'0303'0303;
  packed = ((packed << 2) | (packed >> 8)) & 0x000F'000F'000F'000F;
  packed = ((packed << 4) | (packed >> 16)) & 0x0000'00FF'0000'00FF;
  return ((packed << 8) | (packed >> 32)) & 0xFFFF;
}

/// The reverse of `pack_bytes`, for the first eight of 32 bases.
inline u64 unpack_bytes(u64 bases) {
  u64 bytes = (bases >> 56) | ((bases >> 16) & 0x0000'00FF'0000'0000);
  bytes = ((bytes >> 4) | (bytes << 16)) & 0x000F'000F'000F'000F;
  return ((bytes >> 2) | (bytes << 8)) & 0x0303'0303'0303'0303;
}

/// Copies bases into places that hold zero, touching no other word of `to`.
inline void copy_bases(const u64* from, u64 from_position, u64 count, u64* to, u64 to_position) {
  for (u64 done = 0; done < count;) {
    const u64 offset = (to_position + done) % kWordBases;
    const u64 step = std::min(kWordBases - offset, count - done);
    to[(to_position + done) / kWordBases] |=
        first_bases(bases_at(from, from_position + done), step) >> (2 * offset);
    done += step;
  }
}

/// One number for each of A, C, G and T.
using Counts = std::array<u64, 4>;

/// Counts `size` bases. The rest of `words` must be zero.
inline void count_bases(std::span<const u64> words, u64 size, Counts& counts) {
  constexpr u64 kLowBits = 0x5555'5555'5555'5555;
  u64 low = 0;
  u64 high = 0;
  u64 both = 0;
  for (const u64 word : words) {
    low += std::popcount(word & kLowBits);
    high += std::popcount(word & ~kLowBits);
    both += std::popcount(word & (word >> 1) & kLowBits);
  }
  counts = {counts[0] + size - low - high + both, counts[1] + low - both, counts[2] + high - both,
            counts[3] + both};
}

/// The longest period of a difference cover; no comparison reads further into a suffix.
inline constexpr u32 kMaxPeriod = 16384;

/// How many words of each suffix a long comparison reads at once, so that their waits overlap.
inline constexpr u32 kWordsAtOnce = 4;

/// The words that hold a text of `length` bases, with the zeros that must follow it.
constexpr u64 padded_words(u64 length) {
  return (length + kMaxPeriod) / kWordBases + kWordsAtOnce + 2;
}

/// How many items ahead a loop over scattered suffixes fetches their text.
inline constexpr u64 kFetchAhead = 16;

struct Text {
  const u64* words;  ///< `padded_words(length)` of them
  u64 length;

  /// For a loop that will soon compare the suffix at `position`.
  HOST_DEVICE void fetch(u64 position) const {
    prefetch(words + position / kWordBases);
    prefetch(words + position / kWordBases + 4);
  }

  /// How many bases, up to `limit`, two suffixes share, given that they share `known`.
  /// After the first word, it reads `Words` at once.
  template <u32 Words = 1>
  [[nodiscard]] HOST_DEVICE u32 common_length(u64 a, u64 b, u32 known, u32 limit) const {
    if (known >= limit) return limit;
    if (const u64 difference = bases_at(words, a + known) ^ bases_at(words, b + known)) {
      known += leading_zeros(difference) / 2;
      return known < limit ? known : limit;
    }
    known += kWordBases - (a + known) % kWordBases;  // so that only `b` needs splicing
    const u64* a_at = words + (a + known) / kWordBases;
    const u64* b_at = words + (b + known) / kWordBases;
    const u32 b_offset = (b + known) % kWordBases;
    for (u64 b_word = *b_at; known < limit; known += Words * kWordBases) {
      u64 differences[Words];
      u64 any = 0;
      UNROLLED for (u64& difference : differences) {
        const u64 b_next = *++b_at;
        difference = *a_at++ ^ splice(b_word, b_next, b_offset);
        any |= difference;
        b_word = b_next;
      }
      if (any == 0) continue;
      u32 common = 0;
      UNROLLED for (u32 i = Words; i-- > 0;) {
        if (differences[i] != 0) common = i * kWordBases + leading_zeros(differences[i]) / 2;
      }
      known += common;
      break;
    }
    return known < limit ? known : limit;
  }
};

}  // namespace surewarp::index
