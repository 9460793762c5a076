#pragma once

// Gives each cover sample its rank among them all. They are sorted by their first period of bases,
// and then by prefix doubling (Manber and Myers, "Suffix arrays: a new method for on-line string
// searches", 1993), discarding those whose rank is settled. No recursion is needed, as a sample
// moved on by whole periods is another sample.

#include <bit>
#include <string_view>
#include <utility>

#include "core/job.hpp"
#include "index/sort/batch.hpp"

namespace surewarp::index {

/// Keeps, of the `count` samples in `pairs.values`, those that share their group. `heads[i]` is
/// the place where the group of the sample at place i starts. The keys are overwritten.
template <class Executor>
u64 keep_tied_samples(const Executor& executor, SortBuffers& pairs, const u32* heads, u8* flags,
                      u64 count) {
  executor.for_each("find tied samples", count, [=] HOST_DEVICE(u64 i) {
    flags[i] = heads[i] != i || (i + 1 < count && heads[i + 1] == i) ? 1 : 0;
  });
  auto* places = reinterpret_cast<u32*>(pairs.keys);
  const u64 ties = executor.select_flagged(flags, count, places);
  const u32* all = pairs.values;
  u32* kept = pairs.spare_values;
  executor.for_each("keep tied samples", ties,
                    [=] HOST_DEVICE(u64 i) { kept[i] = all[places[i]]; });
  std::swap(pairs.values, pairs.spare_values);
  return ties;
}

/// Gives each of the `sorted` samples the first row that has the same period of bases. A suffix
/// that ends within the period equals no other, so doubling never looks past the end.
template <class Executor>
void rank_by_first_period(const Executor& executor, const SuffixOrder& order, const u32* sorted,
                          u64 count, u32* heads, u32* ranks) {
  executor.for_each("compare samples", count, [=] HOST_DEVICE(u64 row) {
    if (row + kFetchAhead < count)
      order.text.fetch(order.cover.position_of(sorted[row + kFetchAhead]));
    const u32 period = order.cover.period;
    const u64 shorter = order.cover.position_of(sorted[row > 0 ? row - 1 : 0]);
    const u64 position = order.cover.position_of(sorted[row]);
    const bool same =
        shorter + period < order.text.length &&
        order.text.common_length<kWordsAtOnce>(shorter, position, 0, period) == period;
    heads[row] = same ? 0 : row;
  });
  scan::running_max(executor, heads, count);
  executor.for_each("rank samples", count,
                    [=] HOST_DEVICE(u64 row) { ranks[sorted[row]] = heads[row]; });
}

/// Orders the tied samples in `pairs.values` by the rank of the sample `step` further on.
/// Returns how many are still tied.
template <class Executor>
u64 prefix_doubling_round(const Executor& executor, SortBuffers& pairs, u8* flags, u64 ties,
                          u64 step, int rank_bits, u32* ranks) {
  const SortBuffers unsorted = pairs;
  executor.for_each("pair ranks", ties, [=] HOST_DEVICE(u64 i) {
    const u32 sample = unsorted.values[i];
    unsorted.keys[i] = (u64{ranks[sample]} << rank_bits) | ranks[sample + step];
  });
  executor.sort_pairs(pairs, ties, 0, 2 * rank_bits);
  const u64* keys = pairs.keys;
  const u32* samples = pairs.values;
  auto* heads = reinterpret_cast<u32*>(pairs.spare_keys);
  u32* old_heads = pairs.spare_values;
  executor.for_each("find groups of samples", ties, [=] HOST_DEVICE(u64 i) {
    const u64 change = i > 0 ? keys[i - 1] ^ keys[i] : 0;
    heads[i] = change != 0 ? i : 0;
    old_heads[i] = change >> rank_bits != 0 ? i : 0;
  });
  scan::running_max(executor, heads, ties);
  scan::running_max(executor, old_heads, ties);
  executor.for_each("refine ranks", ties, [=] HOST_DEVICE(u64 i) {
    const u32 rise = heads[i] - old_heads[i];
    if (rise != 0) ranks[samples[i]] = (keys[i] >> rank_bits) + rise;
  });
  return keep_tied_samples(executor, pairs, heads, flags, ties);
}

inline constexpr std::string_view kSortingSamples = "sorting cover samples";

/// Fills `ranks` for all `count` samples. `order` has no ranks yet. `sort(workspace, sorted)` lists
/// the samples in that order. The text may lie at the end of the workspace, if `sort` spares it:
/// it is last read before the keys of the doubling are written.
template <class Executor, class Sort>
void rank_cover_samples(const Job& job, const Executor& executor, const SuffixOrder& order,
                        Workspace workspace, u64 count, u32* ranks, Sort sort) {
  job.progress(kSortingSamples, 0, count);
  SortBuffers pairs{};
  pairs.values = workspace.take<u32>(count);
  pairs.spare_values = workspace.take<u32>(count);
  sort(workspace, pairs.values);

  pairs.keys = workspace.take<u64>(count);
  pairs.spare_keys = workspace.take<u64>(count);
  u8* flags = workspace.take<u8>(count);
  u32* heads = pairs.spare_values;
  rank_by_first_period(executor, order, pairs.values, count, heads, ranks);
  u64 ties = keep_tied_samples(executor, pairs, heads, flags, count);
  const auto rank_bits = static_cast<int>(std::bit_width(count));
  for (u64 step = order.cover.size; ties > 0; step *= 2) {
    job.progress("ranking cover samples", count - ties, count);
    ties = prefix_doubling_round(executor, pairs, flags, ties, step, rank_bits, ranks);
  }
}

}  // namespace surewarp::index
