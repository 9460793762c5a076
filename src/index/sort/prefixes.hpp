#pragma once

// Quick readings of the first few bases of every suffix in whole words of a text.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include "index/fasta/packed.hpp"

namespace surewarp::index {

using WordPair = u64 __attribute__((vector_size(16)));

inline WordPair pair_at(const u64* words) {
  WordPair pair;
  std::memcpy(&pair, words, sizeof pair);
  return pair;
}

/// The 64 bases that start `offset` (below 32) bases into `words`.
inline WordPair pair_at(const u64* words, u32 offset) {
  return (pair_at(words) << (2 * offset)) | (pair_at(words + 1) >> 1 >> (63 - 2 * offset));
}

/// Counts the suffixes of words [word, end) by their top bits from `shift` up, at most 32.
inline void count_prefixes(const u64* words, u64 word, u64 end, u32 shift, u32* counts) {
  for (; word < end; ++word) {
    const u64 halves[] = {words[word], splice(words[word], words[word + 1], kWordBases / 2)};
#pragma GCC unroll 16
    for (u32 i = 0; i < kWordBases / 2; ++i) {
      for (const u64 bases : halves) ++counts[bases << (2 * i) >> shift];
    }
  }
}

/// The words that `for_prefixes_within` reads at a time, and the bases that it gives of a suffix.
inline constexpr u64 kBlockWords = 64;
inline constexpr u32 kBasesGiven = 29;

/// Calls `use(position, bases)` for the suffixes of the block at `word` whose first eight bases are
/// from those of `least_bases` to those of `most_bases`. `bases` starts with the one before the
/// suffix. The words on either side of the block are read too.
///
/// The suffixes are marked, listed and used in three loops, as a single one would branch on the
/// text.
template <class Use>
void for_prefixes_within(const u64* words, u64 word, u64 least_bases, u64 most_bases, Use use) {
  constexpr u64 kSuffixes = kBlockWords * kWordBases;
  // With its last word first, the block is one little-endian number, to be read from any byte on.
  // A suffix is known by how many of the block's follow it.
  std::array<u16, 4 * (kBlockWords + 2)> eights;
  for (u64 i = 0; i < kBlockWords + 2; ++i)
    std::memcpy(&eights[4 * i], &words[word + kBlockWords - i], sizeof(u64));

  // With their top bits flipped, these compare as signed numbers, which is one instruction.
  const auto least = static_cast<u16>((least_bases >> 48) ^ 0x8000);
  const auto width = static_cast<std::int16_t>((most_bases >> 48) - least);
  std::array<u8, kSuffixes / 8> marks;
  for (u64 i = 0; i < marks.size(); ++i) {
    u16 prefix = eights[i + 4];
    u16 later = eights[i + 3];
    u16 outside = 0;
#pragma GCC unroll 8
    for (u32 offset = 0; offset < 8; ++offset) {
      outside += outside + (static_cast<std::int16_t>(prefix - least) > width ? 1 : 0);
      prefix = (prefix << 2) | (later >> 14);
      later <<= 2;
    }
    marks[i] = ~outside;
  }

  constexpr u64 kListedAtOnce = 12;  // seldom too few, with an eighth of the suffixes in a pass
  std::array<u16, kSuffixes + kListedAtOnce> listed;
  constexpr u64 kStop = u64{1} << 63;  // or the compiler adds a branch for no bits
  u16* end = listed.data();
  for (u64 first = 0; first < kSuffixes; first += 64) {
    u64 bits = 0;
    std::memcpy(&bits, &marks[first / 8], sizeof bits);
    u16* next = std::exchange(end, end + std::popcount(bits));
    do {
#pragma GCC unroll 12
      for (u64 i = 0; i < kListedAtOnce; ++i, bits &= bits - 1) {
        *next++ = static_cast<u16>(first + std::countr_zero(bits | kStop));
      }
    } while (bits != 0);
  }

  const auto* bytes = reinterpret_cast<const u8*>(eights.data());
  const u64 last = word * kWordBases + kSuffixes - 1;
  for (const u64 followers : std::span(listed.data(), end)) {
    u64 bases = 0;
    std::memcpy(&bases, bytes + 1 + (followers + 1) / 4, sizeof bases);
    use(last - followers, bases << (6 - 2 * ((followers + 1) % 4)));
  }
}

}  // namespace surewarp::index
