#pragma once

#include <cstring>
#include <type_traits>

#include "surewarp/scan/grid.hpp"
// In angle brackets, so that the emulator's is found first.
#include <surewarp/scan/hardware.cuh>

// The words through which the blocks of a launch pass totals. A status carries its launch's number,
// so nothing has to be cleared first.
namespace surewarp::scan::detail {

inline constexpr u32 kFullWarp = 0xFFFFFFFF;

/// A block may wait only for blocks that are running, which drawing a ticket ensures and `blockIdx`
/// does not. The last ticket also moves the counter on to the next launch.
__device__ inline TilePlace draw_place(const TileGrid& grid) {
  if (grid.along == 1) return {blockIdx.x, 0, blockIdx.x, 0};
  const u64 drawn = atomicAdd(&grid.control->ticket, 1ULL);
  const auto ticket = static_cast<u32>(drawn);
  if (ticket + 1 == grid.tiles()) atomicAdd(&grid.control->ticket, (1ULL << 32) - grid.tiles());
  return grid.place_of(ticket, static_cast<u32>(drawn >> 32));
}

/// The low bits of a status's tag.
enum Covers : u32 {
  kUnready = 0,
  kOwnPart = 1,  ///< one strip, unit or group
  kAll = 2       ///< nothing earlier counts: the part has a head, or the total includes them
};

/// Of a status that is written again within a launch. All tiles that a card holds may wait for the
/// same one, each for its own lap, so there are more laps than those.
inline constexpr u32 kLaps = 4096;

__device__ inline u32 tag_of(u32 launch, u32 lap = 0) {
  return (launch * kLaps + lap % kLaps) << 2;
}

/// Each word holds 32 bits of the value and the tag, so a value is whole when its tags agree, and
/// needs no fence.
template <class T>
__device__ void publish(WordPair* status, u32 tag, const T& value) {
  u64 bits[kWordsOf<T>] = {};
  memcpy(bits, &value, sizeof value);
  const u64 high = u64{tag} << 32;
#pragma unroll
  for (u32 i = 0; i < kWordsOf<T>; ++i) {
    store_coherent(status + i, {high | (bits[i] & 0xFFFFFFFF), high | (bits[i] >> 32)});
  }
}

/// A status as it was at one moment.
template <class T>
struct Snapshot {
  WordPair pairs[kWordsOf<T>];

  __device__ void take(const WordPair* status) {
#pragma unroll
    for (u32 i = 0; i < kWordsOf<T>; ++i) pairs[i] = load_coherent(status + i);
  }

  /// Zero if the value is whole, and has that tag.
  [[nodiscard]] __device__ u32 differs_from(u32 tag) const {
    u32 differences = 0;
#pragma unroll
    for (const WordPair& pair : pairs) {
      differences |=
          (tag ^ static_cast<u32>(pair.first >> 32)) | (tag ^ static_cast<u32>(pair.second >> 32));
    }
    return differences;
  }

  [[nodiscard]] __device__ u32 covers(u32 tag) const {
    const auto found = static_cast<u32>(pairs[0].first >> 32);
    return differs_from(found) == 0 && (found ^ tag) <= kAll ? found ^ tag : u32{kUnready};
  }

  [[nodiscard]] __device__ T value() const {
    u64 bits[kWordsOf<T>];
#pragma unroll
    for (u32 i = 0; i < kWordsOf<T>; ++i)
      bits[i] = (pairs[i].first & 0xFFFFFFFF) | (pairs[i].second << 32);
    return reinterpret_bytes<T>(bits);
  }
};

/// The blocks that start together would all get their data at the same late moment, and memory
/// would then idle while they work. So each of those waits until an earlier one has its data.
__device__ inline void stagger_first_wave(const TileGrid& grid, const TilePlace& place) {
  constexpr u32 kLoadingTiles = 320;  // 288 to 400 are equally good on an H200,
  constexpr u32 kFirstTiles = 792;    // which holds this many
  if (grid.log_lines > 0 || grid.panels > 1 || place.ticket < kLoadingTiles ||
      place.ticket >= kFirstTiles)
    return;
  const WordPair* earlier = grid.unit_status(0, place.ticket - kLoadingTiles);
  for (Snapshot<u32> seen{}; seen.take(earlier), seen.covers(tag_of(place.launch)) == kUnready;) {
    pause_polling();
  }
}

/// Where a tile finds and leaves statuses. One thread works it out while the tile loads.
struct Links {
  /// Of the strips in the tile's unit, or of the units in its group.
  struct alignas(kVectorBytes) Level {
    WordPair* first;
    u32 earlier;  ///< the statuses before the tile's own
    u32 tag;
  };

  Level levels[2];
  WordPair* group;
  u32 groups;  ///< before the tile's
  u32 pairs;
  bool ends_unit;
  bool ends_group;
  bool is_followed;
  std::uint8_t handed_rows;

  __device__ static Links of(const TileGrid& grid, const TilePlace& place) {
    const u32 unit = place.tile >> grid.log_lines;
    Level strips{grid.strip_statuses(), (place.tile - (unit << grid.log_lines)) * kWarpSize, 0};
    if (grid.handed_rows > 0) {
      strips = {strips.first + grid.handed_before(place.panel), place.tile,
                tag_of(place.launch, place.tile)};
    } else if (grid.ring > 0) {
      const u32 band = place.panel / grid.abreast;
      const u32 stage = band * grid.units_along() + unit;
      const u32 lap = stage / grid.ring;
      const u64 own =
          u64{stage - lap * grid.ring} * grid.abreast + (place.panel - band * grid.abreast);
      strips.first += own * grid.strips_of_a_unit() * grid.pairs;
      strips.tag = tag_of(place.launch, lap);
    }
    const bool ends_unit = (place.tile + 1) >> grid.log_lines != unit;
    return {{strips,
             {grid.unit_status(place.panel, unit - unit % kGroupUnits),
              unit % kGroupUnits << grid.log_lines, tag_of(place.launch)}},
            grid.group_status(place.panel, unit / kGroupUnits),
            unit / kGroupUnits,
            grid.pairs,
            ends_unit,
            ends_unit && (unit + 1) % kGroupUnits == 0,
            place.tile + 1 < grid.along,
            static_cast<std::uint8_t>(grid.handed_rows)};
  }
};

}  // namespace surewarp::scan::detail
