#pragma once

#include "index/fasta/packed.hpp"
#include "index/sort/cover.hpp"

namespace surewarp::index {

/// The order of suffixes. Reading past the end as A and then putting the shorter suffix first is
/// the usual order, so keys need not know where the text ends.
struct SuffixOrder {
  Text text;
  Cover cover;
  /// The rank of each cover sample among them all. While it is null, only the first period of a
  /// suffix counts, and then again the shorter comes first.
  const u32* ranks;

  /// Whether suffix `a` comes before suffix `b`, given that they share `known` bases.
  template <u32 Words = 1>
  [[nodiscard]] HOST_DEVICE bool less(u64 a, u64 b, u32 known) const {
    const Cover::Meeting meeting = cover.meet(a, b);
    const u32 reach = ranks != nullptr ? meeting.distance : cover.period;
    const u32 common = text.common_length<Words>(a, b, known, reach);
    if (common < reach) return base_at(text.words, a + common) < base_at(text.words, b + common);
    if (ranks == nullptr || (a > b ? a : b) + reach >= text.length) return a > b;
    return ranks[meeting.sample_a] < ranks[meeting.sample_b];
  }
};

/// A suffix travels as the low 32 bits of its position and a *tag*, the low byte of its key: the
/// position's high bits, then three bits for the base before the suffix.
inline constexpr int kTagBits = 8;
inline constexpr u32 kSymbolMask = 7;
inline constexpr u32 kNoSymbol = 4;  ///< before the whole text
inline constexpr u64 kMaxTextLength = (u64{1} << 37) - 1;

/// The bases in the key that the radix sort sees.
inline constexpr u32 kKeyBases = (64 - kTagBits) / 2;

HOST_DEVICE inline u64 position_from(u64 tag, u32 low_bits) {
  return (((tag & 0xFF) >> 3) << 32) | low_bits;
}

HOST_DEVICE inline u64 suffix_key(const Text& text, u64 position) {
  const u32 symbol = position > 0 ? base_at(text.words, position - 1) : kNoSymbol;
  return first_bases(bases_at(text.words, position), kKeyBases) | ((position >> 32) << 3) | symbol;
}

/// A suffix whose key equals its neighbours'. One reading against the group's first member, the
/// pivot, gives it a second key that settles most comparisons: from the top, 16 bits that order
/// by where and to which side it leaves the pivot, the 20 bases from there on, and the tag.
struct alignas(16) TiedSuffix {
  u64 key;
  u32 group;
  u32 low_bits;
};

inline constexpr u32 kTiedKeyBases = 20;

HOST_DEVICE inline u64 tied_key(const SuffixOrder& order, u64 position, u64 pivot) {
  const u32 period = order.cover.period;
  const u32 known = position == pivot ? period : kKeyBases;
  const u32 common = order.text.common_length<kWordsAtOnce>(position, pivot, known, period);
  if (common == period) return u64{period} << 48;
  // Bases beyond the period must not count, as they do not in `SuffixOrder` without ranks.
  const u32 count = period - common < kTiedKeyBases ? period - common : kTiedKeyBases;
  const u64 bases = first_bases(bases_at(order.text.words, position + common), count);
  const bool below = (bases >> 62) < base_at(order.text.words, pivot + common);
  return (u64{below ? common : 2 * period - common} << 48) | (bases >> 16);
}

struct TiedOrder {
  SuffixOrder order;

  HOST_DEVICE bool operator()(const TiedSuffix& a, const TiedSuffix& b) const {
    if (a.group != b.group) return a.group < b.group;
    if ((a.key ^ b.key) >> kTagBits != 0) return a.key < b.key;
    const auto side = static_cast<u32>(a.key >> 48);
    const u32 common = side <= order.cover.period ? side : 2 * order.cover.period - side;
    return order.less<kWordsAtOnce>(position_from(a.key, a.low_bits),
                                    position_from(b.key, b.low_bits), common + kTiedKeyBases);
  }
};

}  // namespace surewarp::index
