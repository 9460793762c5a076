#pragma once

#include <cstring>
#include <type_traits>

#include "surewarp/scan/run.hpp"
#include "surewarp/scan/statuses.cuh"

// Gives each run of a single-pass scan its prefixes, by decoupled look-back (Merrill and Garland,
// "Single-pass Parallel Prefix Scan with Decoupled Look-back", 2016): a block publishes its own
// totals, and gathers those of earlier blocks. There the grouping of the additions depends on
// timing. Here it keeps the order of order.hpp, so that floats repeat.
//
// A tile holds its shared memory meanwhile, so each instruction here costs bandwidth.
namespace surewarp::scan::detail {

template <class T>
__device__ T shuffle_from(T value, u32 lane) {
  return __shfl_sync(kFullWarp, value, lane);
}

/// A total in the making.
template <class Total>
struct Chain {
  Total total;
  bool has_head = false;
};

/// Shared memory through which the warps of a block pass totals.
template <class Total>
struct Exchange {
  Total
      runs[kUnitRuns];  ///< that of a strip's last run gives way to the strip's, and to its prefix
  Total units[kWarpSize];
  Total groups[kWarpSize];
  u32 runs_with_heads[kUnitRuns / kWarpSize];
  u32 strips_after_heads;
  bool units_have_head;
};

/// An operator may leave a total unsettled for up to 32 steps, if it has a `settle`.
template <class Op, class = void>
inline constexpr bool kSettles = false;
template <class Op>
inline constexpr bool kSettles<Op, std::void_t<decltype(&Op::settle)>> = true;

template <class Op, class Total>
__device__ Total combine_loosely(const Op& op, const Total& left, const Total& right) {
  if constexpr (kSettles<Op>) {
    return op.combine_loosely(left, right);
  } else {
    return op.combine(left, right);
  }
}

template <class Op, class Total>
__device__ Total settled([[maybe_unused]] const Op& op, const Total& total) {
  if constexpr (kSettles<Op>) {
    return op.settle(total);
  } else {
    return total;
  }
}

/// Appends `count` totals that lie `step` apart. It reads up to a multiple of `kAtOnce`, since a
/// load that is sure to happen need not wait for the step before.
template <u32 kAtOnce, class Op, class Total>
__device__ Total fold(const Op& op, Total total, const Total* first, int step, u32 count,
                      u32 start = 0) {
#pragma unroll 1
  for (u32 done = 0; done < count; done += kAtOnce) {
    Total parts[kAtOnce];
#pragma unroll
    for (Total& part : parts) {
      part = *first;
      first += step;
    }
    const u32 wanted = (kFullWarp << start & kFullWarp >> (kWarpSize - count)) >> done;
#pragma unroll
    for (u32 i = 0; i < kAtOnce; ++i) {
      if ((wanted >> i & 1) != 0) total = combine_loosely(op, total, parts[i]);
    }
  }
  return settled(op, total);
}

/// One warp's part in finding prefixes. A row is what its lanes hold: the totals of consecutive
/// parts, each of all the tile's lines. Only a tile of one line can have heads.
template <class Op, bool kHasPanels>
struct LookBack {
  using Total = typename Op::Total;
  /// The quicker operators would be held up by their loops, and by waiting for each row alone.
  static constexpr bool kIsQuick = Op::kOutputs != Outputs::merged && sizeof(Total) <= 16;

  const Op& op;
  const Links& links;
  Exchange<Total>& shared;
  u32 log_lines;
  u32 lane;

  [[nodiscard]] __device__ u32 lines() const { return 1U << log_lines; }
  [[nodiscard]] __device__ u32 line() const { return lane & (lines() - 1); }
  [[nodiscard]] __device__ u32 part() const { return lane >> log_lines; }
  [[nodiscard]] __device__ bool has_last_part() const { return lane + lines() >= kWarpSize; }

  /// Of the first `count` runs of the strip that starts with the thread `first`.
  template <u32 kAtOnce>
  [[nodiscard]] __device__ Chain<Total> total_of_runs(u32 first, u32 count) const {
    const u32 heads =
        shared.runs_with_heads[first / kWarpSize] >> first % kWarpSize & ((1U << count) - 1);
    return {fold<kIsQuick ? kAtOnce : 1>(op, op.identity(), &shared.runs[first], lines(), count,
                                         highest_lane(heads | 1)),
            heads != 0};
  }

  /// The first `parts` of a row, from `start` on.
  [[nodiscard]] __device__ Total append(const Total& total, const Total* cells, u32 step, u32 parts,
                                        u32 start) const {
    constexpr u32 kAtOnce = sizeof(Total) > 8 ? 8 : 16;
    if constexpr (kIsQuick) {
      if (kWarpSize >> log_lines >= kAtOnce)
        return fold<kAtOnce>(op, total, cells, step, parts, start);
    }
    return fold<1>(op, total, cells, step, parts, start);
  }

  /// The prefix that the tile before has handed on at that level.
  [[nodiscard]] __device__ Total handed_on(u32 level) const {
    const Links::Level own = links.levels[0];
    if (own.earlier == 0 || level >= links.handed_rows) return op.identity();
    Snapshot<Total> seen{};
    for (;; pause_polling()) {
      seen.take(own.first + (level * kWarpSize + lane) * kWordsOf<Total>);
      if (__ballot_sync(kFullWarp, seen.differs_from(own.tag | kAll) != 0) == 0)
        return seen.value();
    }
  }

  /// `part` is the tile's strip. A level that it completes passes its total on to the next.
  __device__ void hand_on(Total part) const {
    const Links::Level own = links.levels[0];
    bool has_part = true;
#pragma unroll 1
    for (u32 level = 0; level < links.handed_rows; ++level) {
      Total total = prefixes_at(level)[lane];
      if (has_part) total = op.combine(total, part);
      has_part = level == 0 ? links.ends_unit : level == 1 && links.ends_group;
      part = total;
      const u32 next_tag = tag_of(own.tag / tag_of(1), own.earlier + 1);
      publish(own.first + (level * kWarpSize + lane) * kWordsOf<Total>, next_tag | kAll,
              either(has_part, op.identity(), total));
    }
  }

  /// Of a panel of 32 lines.
  [[nodiscard]] __device__ Total* prefixes_at(u32 level) const {
    return level == 0   ? &shared.runs[kUnitRuns - kWarpSize]
           : level == 1 ? shared.units
                        : shared.groups;
  }

  /// For a panel of 32 lines, whose rows have one part.
  [[nodiscard]] __device__ Total gather_parts(const Links::Level& level) const {
    constexpr u32 kAtOnce = 8 / kWordsOf<Total>;
    constexpr u32 kRowPairs = kWarpSize * kWordsOf<Total>;
    const WordPair* row = level.first + lane * kWordsOf<Total>;
    Total total = op.identity();
#pragma unroll 1
    for (int left = static_cast<int>(level.earlier / kWarpSize); left > 0;) {
      Snapshot<Total> seen[kAtOnce];
#pragma unroll
      for (int i = 0; i < int{kAtOnce}; ++i) seen[i].take(row + (i < left ? i : 0) * kRowPairs);
      u32 differences = 0;
#pragma unroll
      for (const Snapshot<Total>& each : seen)
        differences |= each.differs_from(level.tag | kOwnPart);
      if (__ballot_sync(kFullWarp, differences != 0) != 0) {
        pause_polling();
        continue;
      }
#pragma unroll
      for (int i = 0; i < int{kAtOnce}; ++i) {
        if (i < left) total = combine_loosely(op, total, seen[i].value());
      }
      left -= kAtOnce;
      row += kAtOnce * kRowPairs;
    }
    return settled(op, total);
  }

  /// The earlier strips of the unit, up to each lane's `own`, or else the earlier units of the
  /// group. A row passes through `cells`, in which a line's parts lie `step` apart.
  [[nodiscard]] __device__ Chain<Total> gather(bool of_strips, const Chain<Total>& own,
                                               Total* cells, u32 step) const {
    const Links::Level level = links.levels[of_strips ? 0 : 1];
    if constexpr (kHasPanels && kIsQuick) {
      if (lines() == kWarpSize) return {gather_parts(level)};
    }
    Chain<Total> chain{op.identity()};
#pragma unroll 1
    for (u32 done = 0; done < level.earlier + (of_strips ? 1 : 0); done += kWarpSize) {
      Chain<Total> row = own;
      u32 parts = part();
      if (done < level.earlier) {
        const u32 lanes = level.earlier - done < kWarpSize ? level.earlier - done : kWarpSize;
        const WordPair* status = level.first + (done + lane) * links.pairs;
        Snapshot<Total> seen{};
        for (u32 covers = lane < lanes ? kUnready : kOwnPart;; pause_polling()) {
          if (covers == kUnready) {
            seen.take(status);
            covers = seen.covers(level.tag);
          }
          row.has_head = covers == kAll;
          if (__ballot_sync(kFullWarp, covers == kUnready) == 0) break;
        }
        row.total = seen.value();
        parts = lanes >> log_lines;
      }
      cells[part() * step] = row.total;
      const u32 heads = __ballot_sync(kFullWarp, row.has_head) & ((1U << parts % kWarpSize) - 1);
      __syncwarp();
      chain = {append(chain.total, cells, step, parts, highest_lane(heads | 1)), heads != 0};
      __syncwarp();
    }
    return chain;
  }

  /// The total of all earlier groups, whose statuses the lanes take from the nearest on. It adds
  /// those after the nearest finished prefix one by one from the left, which gives the same bits
  /// wherever that prefix is found.
  [[nodiscard]] __device__ Total groups_before(const void* carry) const {
    Total value = op.identity();
    if (carry != nullptr) value = *static_cast<const Total*>(carry);
    if (links.groups == 0) return value;
    const u32 lanes_of_line =
        (log_lines == 0 ? kFullWarp : kFullWarp / (kFullWarp >> (kWarpSize - lines()))) << line();
    const WordPair* status = links.group - (lane - 2 * line() + lines()) * links.pairs;
    const u32 tag = links.levels[1].tag;
    u32 finished = 0;
    for (u32 covers = part() < links.groups ? kUnready : kAll;; pause_polling()) {
      if (covers != kAll) {
        Snapshot<Total> seen{};
        seen.take(status);
        covers = seen.covers(tag);
        value = seen.value();
      }
      const u32 others = __ballot_sync(kFullWarp, covers != kOwnPart) & lanes_of_line;
      finished = __ballot_sync(kFullWarp, covers == kAll) & others & (~others + 1);
      if (__ballot_sync(kFullWarp, finished == 0) == 0) break;
    }
    shared.groups[lane] = value;
    __syncwarp();
    const Total* nearest = &shared.groups[highest_lane(finished)];
    value = fold<1>(op, *nearest, nearest - lines(), -static_cast<int>(lines()),
                    highest_lane(finished) >> log_lines);
    __syncwarp();
    return value;
  }

  /// Makes `own` the total of the unit or group that the tile ends, and publishes that.
  __device__ void end_level(u32 level, const Chain<Total>& before, Chain<Total>& own) const {
    own = {op.combine(either(own.has_head, op.identity(), before.total), own.total),
           own.has_head || before.has_head};
    if (level == 1 && own.has_head) own.total = op.combine(op.identity(), own.total);
    const Links::Level& units = links.levels[1];
    WordPair* row = level == 0 ? units.first + units.earlier * links.pairs : links.group;
    if (level == 1 || links.is_followed) {
      publish(row + line() * links.pairs, units.tag | (own.has_head ? kAll : kOwnPart), own.total);
    }
  }

  /// Warp 0 takes the strips, and warp 1 the units. But whoever ends a group must publish its total
  /// without waiting for the block, so there warp 0 takes both, and leaves that total in `own`.
  __device__ void take_strips_and_units(u32 warp, Chain<Total>& own) const {
    Total* strips = &shared.runs[((kStripRuns - 1) << log_lines) + line()];
    if (kHasPanels && warp == 0 && links.is_followed && !links.ends_unit) {
      const Links::Level& level = links.levels[0];
      publish(level.first + (level.earlier + lane) * links.pairs, level.tag | kOwnPart, own.total);
    }
#pragma unroll 1
    for (u32 level = warp; level < (links.ends_group ? 2 - warp : warp + 1); ++level) {
      Total* cells = level == 0 ? strips : &shared.units[line()];
      const u32 step = (level == 0 ? kStripRuns : 1) << log_lines;
      const Chain<Total> before = gather(level == 0, own, cells, step);
      if (warp == 0 && has_last_part() && links.ends_unit) end_level(level, before, own);
      cells[part() * step] = before.total;
      const u32 after_heads = __ballot_sync(kFullWarp, before.has_head);
      if (lane == 0 && level == 0) shared.strips_after_heads = after_heads;
      if (lane == 0 && level == 1) shared.units_have_head = before.has_head;
    }
  }
};

/// Called by the whole block, with the total of each thread's run. `carry` is null, or the total
/// that precedes the line. If the line ends with a whole group, `carry_after` gets the total
/// through it, unless it is null.
template <bool kHasPanels, class Op, class Total>
__device__ Prefixes<Total> find_prefixes(const Op& op, const Chain<Total>& run, const void* carry,
                                         void* carry_after, const Links& links, u32 log_lines,
                                         u32 warp, Exchange<Total>& shared) {
  const u32 thread = threadIdx.x;
  const LookBack<Op, kHasPanels> look{op, links, shared, log_lines, thread % kWarpSize};
  shared.runs[thread] = run.total;
  const u32 runs_with_heads = __ballot_sync(kFullWarp, run.has_head);
  if (look.lane == 0) shared.runs_with_heads[warp] = runs_with_heads;
  __syncthreads();
  const bool has_strips = kUnitRuns >> log_lines >= kStripRuns;
  Chain<Total> group{op.identity()};
  const bool hands_on = kHasPanels && links.handed_rows > 0;
  if (has_strips && warp == 0) {
    group = look.template total_of_runs<kStripRuns>(
        (look.lane - look.line()) * kStripRuns + look.line(), kStripRuns);
  }
  if (hands_on) {
    if (warp < 3) look.prefixes_at(warp)[look.lane] = look.handed_on(warp);
  } else if (has_strips && warp < 2) {
    look.take_strips_and_units(warp, group);
  } else if (has_strips && warp == 2) {
    shared.groups[look.lane] = look.groups_before(carry);
  }

  const u32 in_strip = (thread >> log_lines) % kStripRuns;
  const u32 first = thread - (in_strip << log_lines);
  const Chain<Total> runs = look.template total_of_runs<kStripRuns - 1>(first, in_strip);
  if (!has_strips) return {runs.total, op.identity(), op.identity(), op.identity()};
  __syncthreads();
  if (hands_on) {
    if (warp == 0 && links.is_followed) look.hand_on(group.total);
  } else if (warp == 0 && links.ends_group && look.has_last_part()) {
    if (!group.has_head) group.total = op.combine(shared.groups[look.lane], group.total);
    publish(links.group + look.line() * links.pairs, links.levels[1].tag | kAll, group.total);
    if (!links.is_followed && carry_after != nullptr)
      *static_cast<Total*>(carry_after) = group.total;
  }
  const bool takes_strips = !runs.has_head;
  const bool takes_units =
      takes_strips && (hands_on || (shared.strips_after_heads >> thread / kStripRuns & 1) == 0);
  const bool takes_groups = takes_units & (hands_on || !shared.units_have_head);
  return {runs.total,
          either(takes_strips, shared.runs[first + ((kStripRuns - 1) << log_lines)], op.identity()),
          either(takes_units, shared.units[look.lane], op.identity()),
          either(takes_groups, shared.groups[look.lane], op.identity())};
}

}  // namespace surewarp::scan::detail
