#pragma once

// Sorts any set of suffixes, a batch at a time.

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "device/sort_buffers.hpp"
#include "index/sort/plan.hpp"
#include "index/sort/range.hpp"
#include "scan/in_place.hpp"

namespace surewarp::index {

/// Device memory from which arrays are cut. A copy cuts the same memory anew.
struct Workspace {
  u8* memory;
  u64 bytes;

  template <class T>
  T* take(u64 count) {
    T* array = reinterpret_cast<T*>(memory);
    const u64 taken = round_up(count * sizeof(T), kAlignment);
    memory += taken;
    bytes -= taken;
    return array;
  }
};

/// The arrays of one batch. Once it is sorted, `pairs.values` and `tags` hold its suffixes.
struct Batch {
  Batch(Workspace workspace, u64 size) : capacity(size) {
    pairs.values = workspace.take<u32>(size);
    pairs.spare_values = workspace.take<u32>(size);
    tags = workspace.take<u8>(size);
    flags = workspace.take<u8>(size);
    tied = workspace.take<TiedSuffix>(size);
    spare = workspace;
    pairs.keys = workspace.take<u64>(size);
    pairs.spare_keys = workspace.take<u64>(size);
  }

  void run_errand() {
    if (errand) std::exchange(errand, nullptr)();
  }

  u64 capacity;
  SortBuffers pairs{};
  u8* tags;
  u8* flags;
  TiedSuffix* tied;
  Workspace spare{};  ///< overlaps the keys, so it is free once they have been read
  /// What the host does once, while a card sorts the next keys. Till then `tied` is left alone.
  std::function<void()> errand;
};

/// The rows that must hold their very suffix: every `interval`th (a power of two), counting the
/// batch's first as `first_row`. Of the others only the base before the suffix is wanted.
struct ExactRows {
  u64 first_row;
  u32 interval;
};

HOST_DEVICE inline bool same_bases(u64 key, u64 other) { return (key ^ other) >> kTagBits == 0; }

/// Whether `row` is in a group of equal keys whose order shows in the result. Most short groups
/// have one base before all their suffixes and no exact row. All of a group's rows answer alike.
HOST_DEVICE inline bool needs_ordering(const u64* keys, u32 count, u32 row, ExactRows exact) {
  constexpr u32 kLongestSkipped = 6;
  const u64 key = keys[row];
  u64 differences = 0;
  u32 first = row;
  u32 end = row + 1;
  while (first > 0 && same_bases(keys[first - 1], key)) {
    differences |= keys[--first] ^ key;
    if (end - first > kLongestSkipped) return true;
  }
  while (end < count && same_bases(keys[end], key)) {
    differences |= keys[end++] ^ key;
    if (end - first > kLongestSkipped) return true;
  }
  const u32 to_exact_row = (0 - (exact.first_row + first)) & (exact.interval - 1);
  return end - first > 1 && ((differences & kSymbolMask) != 0 || to_exact_row < end - first);
}

/// Returns the number of members. If they exceed the capacity, the batch holds nothing of use.
template <class Executor>
u64 collect_batch(const Executor& executor, const Text& text, const RangeFilter& filter,
                  const Batch& batch) {
  const SortBuffers pairs = batch.pairs;
  return executor.collect("collect suffixes", filter.words(), batch.capacity, filter,
                          [=] HOST_DEVICE(u64 slot, u64 position) {
                            pairs.keys[slot] = suffix_key(text, position);
                            pairs.values[slot] = static_cast<u32>(position);
                          });
}

template <class Executor>
void sort_batch(const Executor& executor, const SuffixOrder& order, Batch& batch, u64 count,
                ExactRows exact) {
  if (count == 0) return;
  executor.sort_pairs(batch.pairs, count, kTagBits, 64);
  const u64* keys = batch.pairs.keys;
  u32* values = batch.pairs.values;
  u8* tags = batch.tags;
  u8* flags = batch.flags;
  executor.for_each("find ties", count, [=] HOST_DEVICE(u64 row) {
    tags[row] = static_cast<u8>(keys[row]);
    flags[row] = needs_ordering(keys, count, row, exact) ? 1 : 0;
  });
  batch.run_errand();
  u32* rows = batch.pairs.spare_values;
  const u64 ties = executor.select_flagged(flags, count, rows);
  if (ties == 0) return;

  auto* groups = reinterpret_cast<u32*>(batch.pairs.spare_keys);  // each one's first row
  executor.for_each("find groups", ties, [=] HOST_DEVICE(u64 i) {
    const u32 row = rows[i];
    groups[i] = row > 0 && same_bases(keys[row - 1], keys[row]) ? 0 : row;
  });
  scan::running_max(executor, groups, ties);
  TiedSuffix* tied = batch.tied;
  executor.for_each("read tied suffixes", ties, [=] HOST_DEVICE(u64 i) {
    const auto position_in = [&](u32 row) { return position_from(tags[row], values[row]); };
    if (i + kFetchAhead < ties) order.text.fetch(position_in(rows[i + kFetchAhead]));
    const u32 row = rows[i];
    const u64 key = tied_key(order, position_in(row), position_in(groups[i]));
    tied[i] = {key | tags[row], groups[i], values[row]};
  });
  executor.sort_groups(tied, ties, TiedOrder{order}, batch.spare.memory);
  executor.for_each("place tied suffixes", ties, [=] HOST_DEVICE(u64 i) {
    const TiedSuffix suffix = tied[i];
    values[rows[i]] = suffix.low_bits;
    tags[rows[i]] = static_cast<u8>(suffix.key);
  });
}

/// Cuts a range of `count` members into ranges that probably fit `part_size`, at splitters drawn
/// by `seed`. As these are whole suffixes, not prefixes, no repeat is too long to be cut.
template <class Executor>
std::vector<SuffixRange> split_range(const Executor& executor, const SuffixOrder& order,
                                     const Text& host_text, Batch& batch, SuffixRange range,
                                     u64 count, u64 part_size, u64 seed) {
  constexpr u64 kDrawsPerPart = 4096;  // a part's size then varies by 1.6%
  const u64 wanted_parts = divide_up(count, part_size - part_size / 16);
  const u64 draws =
      std::min({wanted_parts * kDrawsPerPart, batch.capacity / 2, count / kWordBases});
  RangeFilter filter(order, host_text, range);
  filter.thin_out(static_cast<double>(draws) / static_cast<double>(count), seed);
  const u64 drawn = collect_batch(executor, order.text, filter, batch);
  if (drawn > batch.capacity) return {range};
  sort_batch(executor, order, batch, drawn, {0, 1});
  std::vector<u32> values(drawn);
  std::vector<u8> tags(drawn);
  executor.download(values.data(), batch.pairs.values, drawn);
  executor.download(tags.data(), batch.tags, drawn);

  std::vector<SuffixRange> parts{range};
  const u64 part_count = std::min(wanted_parts, drawn);
  for (u64 part = 1; part < part_count; ++part) {
    const u64 row = part * drawn / part_count;
    parts.back().high = position_from(tags[row], values[row]);
    parts.push_back({parts.back().high, range.high, 0, range.most_bases});
  }
  return parts;
}

/// Sorts all `total` suffixes that a `RangeFilter` admits in `whole`. Each batch in turn, from
/// the lowest, is left in `batch` for `use(first_row, count)`.
template <class Executor, class Use>
void sort_in_batches(const Executor& executor, const SuffixOrder& order, const Text& host_text,
                     Batch& batch, SuffixRange whole, u64 total, ExactRows exact, Use use) {
  std::vector<SuffixRange> pending;  // the lowest last
  u64 seed = 0;
  const auto split = [&](SuffixRange range, u64 count) {
    const auto parts =
        split_range(executor, order, host_text, batch, range, count, batch.capacity, ++seed);
    pending.insert(pending.end(), parts.rbegin(), parts.rend());
  };
  if (total > batch.capacity) {
    split(whole, total);
  } else {
    pending.push_back(whole);
  }
  while (!pending.empty()) {
    const SuffixRange range = pending.back();
    pending.pop_back();
    const u64 count = collect_batch(executor, order.text, {order, host_text, range}, batch);
    if (count > batch.capacity) {
      split(range, count);
    } else if (count > 0) {
      sort_batch(executor, order, batch, count, exact);
      use(exact.first_row, count);
      exact.first_row += count;
    }
  }
}

}  // namespace surewarp::index
