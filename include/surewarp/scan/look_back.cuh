#pragma once

#include <cstring>
#include <type_traits>

#include "surewarp/scan/order.hpp"
// In angle brackets, so that the emulator's is found first.
#include <surewarp/scan/hardware.cuh>

// Gives each tile of a single-pass scan the total of all before it, by decoupled look-back (Merrill
// and Garland, "Single-pass Parallel Prefix Scan with Decoupled Look-back", 2016): a block
// publishes its tile's aggregate, and gathers those of earlier tiles back to the nearest inclusive
// prefix.
//
// There the grouping of the additions depends on timing. Here the look-back has two levels, tiles
// within a group and then groups, and keeps the order of order.hpp, so that floats repeat. A status
// also carries its launch's number, so no kernel has to clear the statuses first.
namespace surewarp::scan::detail {

inline constexpr u32 kWarpSize = 32;
inline constexpr u32 kFullWarp = 0xFFFFFFFF;
inline constexpr u32 kSectorBytes = 32;

/// The start of a scan's state; the statuses follow.
struct Control {
  /// The launch in the high half and its next tile in the low half. A block may wait only for
  /// blocks that are running, which drawing a ticket ensures and `blockIdx` does not.
  alignas(kSectorBytes) unsigned long long ticket;
  alignas(kSectorBytes) unsigned long long inverted_overflow;  ///< so that 0 means none
  u64 total[2];
  u64 offsets_are_bad;
};

/// The last ticket also moves the counter on to the next launch.
__device__ inline u64 draw_ticket(Control* control, u32 tiles) {
  const u64 ticket = atomicAdd(&control->ticket, 1ULL);
  if (static_cast<u32>(ticket) == tiles - 1) atomicAdd(&control->ticket, (1ULL << 32) - tiles);
  return ticket;
}

template <class T>
inline constexpr u32 kWordsOf = (sizeof(T) + 7) / 8;

/// A polled value has its memory sectors to itself, so that polls do not queue. Each word holds
/// 32 bits of the value and a tag, so a value is whole when its tags agree, and needs no fence.
template <class T>
struct alignas(kSectorBytes) Status {
  WordPair pairs[kWordsOf<T>];
};

/// Tags differ from launch to launch, so that nothing has to be cleared in between.
struct Tags {
  u32 aggregate;  ///< the value covers one tile or one group
  u32 inclusive;  ///< it covers a group and all before it

  __device__ explicit Tags(u32 launch) : aggregate(2 * launch + 1), inclusive(2 * launch + 2) {}
};

template <class T>
__device__ void publish(Status<T>* status, u32 tag, T value) {
  u64 bits[kWordsOf<T>] = {};
  memcpy(bits, &value, sizeof value);
  const u64 high = u64{tag} << 32;
#pragma unroll
  for (u32 i = 0; i < kWordsOf<T>; ++i) {
    store_coherent(status->pairs + i, {high | (bits[i] & 0xFFFFFFFF), high | (bits[i] >> 32)});
  }
}

template <class T>
__device__ u32 poll_word(const WordPair* from, T& value) {
  const WordPair pair = load_coherent(from);
  const u64 bits = (pair.first & 0xFFFFFFFF) | (pair.second << 32);
  memcpy(static_cast<void*>(&value), &bits, sizeof value);
  return pair.first >> 32 == pair.second >> 32 ? static_cast<u32>(pair.first >> 32) : 0;
}

/// Returns the value's tag, or 0 while it is half written.
template <class T>
__device__ u32 poll(const Status<T>* status, T& value) {
  if constexpr (kWordsOf<T> == 1) {
    return poll_word(status->pairs, value);
  } else {
    u64 bits[kWordsOf<T>];
    u32 tag = poll_word(status->pairs, bits[0]);
#pragma unroll
    for (u32 i = 1; i < kWordsOf<T>; ++i) {
      if (poll_word(status->pairs + i, bits[i]) != tag) tag = 0;
    }
    memcpy(static_cast<void*>(&value), bits, sizeof value);
    return tag;
  }
}

/// The blocks that start together would all get their data at the same late moment, and memory
/// would then idle while they work. So each of those waits until an earlier one has its data.
template <class T>
__device__ void stagger_first_wave(const Status<T>* statuses, u64 ticket) {
  constexpr u32 kLoadingTiles = 208;  // 192 to 256 are equally good on an H100
  constexpr u32 kFirstTiles = 660;    // which holds this many
  const auto tile = static_cast<u32>(ticket);
  if (tile < kLoadingTiles || tile >= kFirstTiles) return;
  const Tags tags(static_cast<u32>(ticket >> 32));
  for (u64 unused = 0; poll_word(statuses[tile - kLoadingTiles].pairs, unused) != tags.aggregate;) {
    pause_polling();
  }
}

// The rest are called by a whole warp.

template <class T, class Shuffle>
__device__ T shuffle_words(T value, Shuffle shuffle) {
  if constexpr (std::is_arithmetic_v<T>) {
    return shuffle(value);
  } else {
    u64 bits[kWordsOf<T>] = {};
    memcpy(bits, &value, sizeof value);
#pragma unroll
    for (u64& word : bits) word = shuffle(word);
    memcpy(static_cast<void*>(&value), bits, sizeof value);
    return value;
  }
}

template <class T>
__device__ T shuffle_from(T value, int lane) {
  return shuffle_words(value, [=](auto word) { return __shfl_sync(kFullWarp, word, lane); });
}

template <class T>
__device__ T shuffle_up(T value, u32 distance) {
  return shuffle_words(value, [=](auto word) { return __shfl_up_sync(kFullWarp, word, distance); });
}

/// An inclusive scan across the lanes, at distance 1, 2, 4, 8 and 16.
/// The lanes whose value is `real` come first; the others combine nothing.
template <class T, class Combine>
__device__ T kogge_stone_scan(T value, u32 lane, Combine combine, bool real = true) {
#pragma unroll
  for (u32 step = 1; step < kWarpSize; step *= 2) {
    const T before = shuffle_up(value, step);
    if (lane >= step && real) value = combine(before, value);
  }
  return value;
}

/// Publishes a tile's total, and gives each lane up to `place` the total of the group's tiles up
/// to that one.
template <class T, class Combine>
__device__ T scan_group(Status<T>* group_tiles, u32 place, T total, Tags tags, u32 lane,
                        Combine combine, bool real = true) {
  if (lane == place) publish(group_tiles + place, tags.aggregate, total);
  bool ready = lane >= place;
  for (;; pause_polling()) {
    if (!ready) ready = poll(group_tiles + lane, total) == tags.aggregate;
    if (__ballot_sync(kFullWarp, ready) == kFullWarp) {
      return kogge_stone_scan(total, lane, combine, real);
    }
  }
}

/// The total of all before `group`. It adds the aggregates after the nearest finished prefix one by
/// one from the left, which gives the same bits wherever that prefix is found.
template <class T, class Combine>
__device__ T look_back(const Status<T>* groups, u32 group, T carry, Tags tags, u32 lane,
                       Combine combine) {
  T value = carry;
  u32 tag = lane < group ? 0 : tags.inclusive;
  for (;; pause_polling()) {
    if (tag != tags.inclusive) tag = poll(groups + (group - 1 - lane), value);
    const u32 aggregates = __ballot_sync(kFullWarp, tag == tags.aggregate);
    const u32 prefixes = __ballot_sync(kFullWarp, tag == tags.inclusive);
    const u32 first_not_aggregate = ~aggregates & (aggregates + 1);
    if ((first_not_aggregate & prefixes) == 0) continue;
    int nearest = lowest_lane(first_not_aggregate);
    T prefix = shuffle_from(value, nearest);
    while (nearest > 0) prefix = combine(prefix, shuffle_from(value, --nearest));
    return prefix;
  }
}

/// The totals of all before a stretch of elements, and of all before the next.
template <class T>
struct Prefixes {
  T own;
  T next;
};

}  // namespace surewarp::scan::detail
