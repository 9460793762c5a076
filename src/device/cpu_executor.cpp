#include "device/cpu_executor.hpp"

#include <bit>
#include <numeric>

namespace surewarp {
namespace {

// The first digit scatters through memory, so few places must be open; later ones stay in a cache.
constexpr int kMaxFirstDigitBits = 11;
constexpr int kMaxRunDigitBits = 15;
constexpr u64 kInsertionSortSize = 24;

/// A run of pairs in one of the two buffers.
struct Pairs {
  u64* keys;
  u32* values;

  Pairs operator+(u64 offset) const { return {keys + offset, values + offset}; }
};

/// The leading bits in which the keys of a run differ.
struct Digit {
  u64 mask;
  u64 lowest;
  int shift;
  u64 values;

  Digit(u64 key_mask, u64 low, u64 high, u64 count, int max_bits) : mask(key_mask), lowest(low) {
    const int bits = std::clamp(static_cast<int>(std::bit_width(count)) - 1, 2, max_bits);
    shift = std::max(0, static_cast<int>(std::bit_width(high - low)) - bits);
    values = ((high - low) >> shift) + 1;
  }

  u64 operator()(u64 key) const { return ((key & mask) - lowest) >> shift; }
};

std::pair<u64, u64> key_range(const u64* keys, u64 count, u64 mask) {
  std::pair<u64, u64> range{~u64{0}, 0};
  for (u64 i = 0; i < count; ++i) {
    range = {std::min(range.first, keys[i] & mask), std::max(range.second, keys[i] & mask)};
  }
  return range;
}

void scatter(Pairs from, u64 count, Pairs to, const Digit& digit, u32* next) {
  for (u64 i = 0; i < count; ++i) {
    const u32 slot = next[digit(from.keys[i])]++;
    to.keys[slot] = from.keys[i];
    to.values[slot] = from.values[i];
  }
}

/// `from` may be `to`. Fast only if each pair is near its place.
void insertion_sort(Pairs from, u64 count, Pairs to, u64 mask) {
  for (u64 i = 0; i < count; ++i) {
    const u64 key = from.keys[i];
    const u32 value = from.values[i];
    u64 slot = i;
    for (; slot > 0 && (to.keys[slot - 1] & mask) > (key & mask); --slot) {
      to.keys[slot] = to.keys[slot - 1];
      to.values[slot] = to.values[slot - 1];
    }
    to.keys[slot] = key;
    to.values[slot] = value;
  }
}

/// Radix sort from the top digit down, in place. Each level uses up at least two bits of the key.
void sort_run(Pairs run, Pairs spare, u64 count, u64 mask) {  // NOLINT(misc-no-recursion)
  if (count <= kInsertionSortSize) {
    insertion_sort(run, count, run, mask);
    return;
  }
  const auto [low, high] = key_range(run.keys, count, mask);
  if (low == high) return;
  const Digit digit(mask, low, high, count, kMaxRunDigitBits);
  std::vector<u32> ends(digit.values);
  for (u64 i = 0; i < count; ++i) ++ends[digit(run.keys[i])];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), u32{0});
  scatter(run, count, spare, digit, ends.data());
  for (u32 begin = 0; const u32 end : ends) {
    if (end - begin > kInsertionSortSize) sort_run(spare + begin, run + begin, end - begin, mask);
    begin = end;
  }
  insertion_sort(spare, count, run, mask);
}

}  // namespace

u64 CpuExecutor::select_flagged(const u8* flags, u64 count, u32* positions) const {
  constexpr u64 kShare = 16 * kGrain;
  std::vector<u64> starts(divide_up(count, kShare) + 1);
  parallel_ranges(threads_, count, kShare, [&](u64 begin, u64 end) {
    starts[begin / kShare + 1] = end - begin - std::count(flags + begin, flags + end, 0);
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  parallel_ranges(threads_, count, kShare, [&](u64 begin, u64 /*end*/) {
    const u64 last = starts[begin / kShare + 1];
    for (u64 i = begin, slot = starts[begin / kShare]; slot < last; ++i) {
      positions[slot] = static_cast<u32>(i);  // no branch: the next flagged one overwrites it
      slot += flags[i] != 0 ? 1 : 0;
    }
  });
  return starts.back();
}

void CpuExecutor::sort_pairs(SortBuffers& buffers, u64 count, int low_bit, int high_bit) const {
  if (count == 0) return;
  const u64 mask = (~u64{0} >> (64 - high_bit)) & (~u64{0} << low_bit);
  const Pairs from{buffers.keys, buffers.values};
  const Pairs to{buffers.spare_keys, buffers.spare_values};
  const u64 share = std::max(kGrain, divide_up(count, threads_));
  const u64 shares = divide_up(count, share);

  // All threads share the first digit; after it each bucket is a task that fits a cache.
  const auto for_pieces = [&](const auto& work) {
    parallel_ranges(threads_, count, share, [&](u64 begin, u64 end) {
      for (u64 first = begin; first < end; first += kMiB) {
        poll_();
        work(begin / share, from + first, std::min(end - first, kMiB));
      }
    });
  };
  std::vector<u64> lows(shares, ~u64{0});
  std::vector<u64> highs(shares);
  for_pieces([&](u64 owner, Pairs piece, u64 size) {
    const auto [low, high] = key_range(piece.keys, size, mask);
    lows[owner] = std::min(lows[owner], low);
    highs[owner] = std::max(highs[owner], high);
  });
  const Digit digit(mask, std::ranges::min(lows), std::ranges::max(highs), count,
                    kMaxFirstDigitBits);
  std::vector<std::vector<u32>> next(shares, std::vector<u32>(digit.values));
  for_pieces([&](u64 owner, Pairs piece, u64 size) {
    u32* counts = next[owner].data();
    for (u64 i = 0; i < size; ++i) ++counts[digit(piece.keys[i])];
  });
  u32 total = 0;
  for (u64 bucket = 0; bucket < digit.values; ++bucket) {
    for (auto& slots : next) total += std::exchange(slots[bucket], total);
  }
  for_pieces([&](u64 owner, Pairs piece, u64 size) {
    scatter(piece, size, to, digit, next[owner].data());
  });
  const std::vector<u32>& ends = next.back();
  parallel_tasks(shares > 1 ? threads_ : 1, digit.values, [&](u64 bucket) {
    const u32 begin = bucket > 0 ? ends[bucket - 1] : 0;
    if (ends[bucket] - begin > kInsertionSortSize) poll_();
    sort_run(to + begin, from + begin, ends[bucket] - begin, mask);
  });
  buffers = {to.keys, to.values, from.keys, from.values};
}

}  // namespace surewarp
