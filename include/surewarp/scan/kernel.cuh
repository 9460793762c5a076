#pragma once

#include <cstdint>

#include "surewarp/scan.hpp"
#include "surewarp/scan/look_back.cuh"

// The general kernel: a single-pass segmented scan with any type, operator and iterators. A block
// holds one tile in shared memory. Each thread reduces one run, the block scans those totals and
// looks back for its prefix, and each thread then scans its run. Segments are head flags, which the
// operator carries along with the values.
//
// A `Problem`, such as `CustomProblem`, moves the elements and does the arithmetic: it `lift`s a
// `Value` to an `Accumulator`, and `lower`s that to an output.
namespace surewarp::scan::detail {

/// The total of a stretch of elements since its last head, if it has one.
template <class T>
struct SegmentedTotal {
  T value;
  std::conditional_t<(alignof(T) > 4), u64, u32> has_head;  // padding would keep it from registers
};

template <class Value, class Accumulator>
struct Seed {
  Accumulator value;   ///< goes in front of each segment
  Value first_output;  ///< of each segment of an exclusive scan
};

/// What a launch scans, whatever its `Problem`.
template <class Accumulator>
struct Frame {
  u64 count;
  bool exclusive;
  bool starts_array = true;
  Accumulator carry{};  ///< or else what the earlier pieces left
};

/// The elements of one warp's runs.
struct WarpRange {
  u64 start;
  u32 size;
  u32 lane;
};

/// Shared memory for a type that may have a constructor.
template <class T>
struct Uninitialized {
  alignas(T) unsigned char bytes[sizeof(T)];

  __device__ T& operator*() { return *reinterpret_cast<T*>(bytes); }
};

/// Elements that one instruction loads or stores.
template <class T, u32 kCount = kPackSize<T>>
struct alignas(kCount > 1 ? kCount * sizeof(T) : alignof(T)) Pack {
  static constexpr u32 kSize = kCount;
  T at[kCount];
};

/// Neighbouring lanes visit neighbouring elements.
template <u32 kRun, class Visit>
__device__ void for_each_striped(const WarpRange& range, Visit visit) {
  if (range.size == kRun * kWarpSize) {
#pragma unroll 11
    for (u32 row = 0; row < kRun; ++row) visit(row * kWarpSize + range.lane);
  } else {
#pragma unroll 1
    for (u32 i = range.lane; i < range.size; i += kWarpSize) visit(i);
  }
}

/// Bit r tells whether element 32 r + lane of the range is a head.
template <u32 kRun, class Heads>
__device__ u64 striped_heads(Heads& heads, const WarpRange& range) {
  u64 column = 0;
  for_each_striped<kRun>(
      range, [&](u32 i) { column |= u64{heads.is_head(range.start + i)} << (i / kWarpSize); });
  return column;
}

/// Turns the warp's columns of bits into the mask of each lane's run.
template <u32 kRun>
__device__ u64 striped_to_blocked(u64 column, u32 lane) {
  u64 rows = 0;  // row `lane` in the low half, and row 32 + `lane` in the high half
#pragma unroll
  for (u32 row = 0; row < kRun; ++row) {
    const u64 bits = __ballot_sync(kFullWarp, (column >> row & 1) != 0);
    if (lane == row % kWarpSize) rows |= bits << (row / kWarpSize * 32);
  }
  const auto bits_of = [&](u32 row) -> u64 {
    return static_cast<u32>(shuffle_from(rows, row % kWarpSize) >> (row / kWarpSize * 32));
  };
  const u32 row = lane * kRun / kWarpSize;
  const u32 shift = lane * kRun % kWarpSize;
  u64 mask = bits_of(row) >> shift;
  mask |= bits_of(row + 1) << (32 - shift);
  mask |= bits_of(row + 2) << 32 << (32 - shift);
  return mask & ((u64{1} << kRun) - 1);
}

/// How much of the `size` elements from `start` on lies before `end`.
__device__ inline u32 part_before(u64 end, u64 start, u32 size) {
  if (start >= end) return 0;
  return end - start < size ? static_cast<u32>(end - start) : size;
}

template <u32 kRun, class Heads>
__device__ u64 heads_of_run(Heads& heads, const WarpRange& range) {
  if constexpr (requires { heads.is_head(0); }) {
    return striped_to_blocked<kRun>(striped_heads<kRun>(heads, range), range.lane);
  } else {
    const u32 size = part_before(range.size, range.lane * kRun, kRun);
    return size > 0 ? heads.heads(range.start + range.lane * kRun, size) : 0;
  }
}

struct TilePlace {
  u64 ticket;
  u32 tiles;
  u32 whole_runs;
};

/// From the totals of a tile's runs, gives each thread the prefixes of its run and of the next.
/// Only the last tile can lack whole runs, and then no block needs its total.
template <class T, class Combine>
__device__ Prefixes<T> find_prefixes(T run_total, T carry, Status<T>* statuses, TilePlace where,
                                     Combine combine) {
  __shared__ Uninitialized<T> warp_totals[kTileWarps];
  __shared__ Uninitialized<T> group_prefix;
  __shared__ Uninitialized<Prefixes<T>> within_group;
  const u32 lane = threadIdx.x % kWarpSize;
  const u32 warp = threadIdx.x / kWarpSize;
  const auto tile = static_cast<u32>(where.ticket);
  const u32 group = tile / kGroupTiles;
  const u32 place = tile % kGroupTiles;
  const bool real = threadIdx.x < where.whole_runs;
  const bool follows_real = threadIdx.x <= where.whole_runs;
  const bool full = where.whole_runs == kTileRuns;
  const bool ends_group = full && place == kGroupTiles - 1 && threadIdx.x == place;
  const Tags tags(static_cast<u32>(where.ticket >> 32));
  Status<T>* groups = statuses + where.tiles;

  T through_run = kogge_stone_scan(run_total, lane, combine, real);
  if (lane == kWarpSize - 1) *warp_totals[warp] = through_run;
  __syncthreads();
  // Warp 0 totals the tile, and the others the warps before them.
  const u32 warps = warp == 0 && full ? kTileWarps : follows_real ? warp : 0;
  T of_warps = *warp_totals[0];
  for (u32 other = 1; other < warps; ++other) of_warps = combine(of_warps, *warp_totals[other]);

  if (warp == 0) {
    const T through = scan_group(statuses + (tile - place), place, of_warps, tags, lane, combine,
                                 lane < place + (full ? 1 : 0));
    if (ends_group) publish(groups + group, tags.aggregate, through);
    const T before = shuffle_up(through, 1);
    if (lane == place) *within_group = {before, through};
  } else if (warp == 1) {
    const T prefix = look_back(groups, group, carry, tags, lane, combine);
    if (lane == 0) *group_prefix = prefix;
  }
  __syncthreads();
  Prefixes<T> of_tile{*group_prefix, *group_prefix};
  if (place > 0) of_tile.own = combine(of_tile.own, (*within_group).own);
  if (full) of_tile.next = combine(of_tile.next, (*within_group).next);
  if (ends_group) publish(groups + group, tags.inclusive, of_tile.next);

  if (warp > 0 && real) through_run = combine(of_warps, through_run);
  const T before_run = shuffle_up(through_run, 1);
  Prefixes<T> of_run = of_tile;
  if (follows_real && threadIdx.x > 0)
    of_run.own = combine(of_tile.own, lane > 0 ? before_run : of_warps);
  if (real && threadIdx.x + 1 < kTileRuns) of_run.next = combine(of_tile.own, through_run);
  return of_run;
}

/// One thread's elements in shared memory.
template <class Problem>
struct Run {
  using Value = typename Problem::Value;
  using Accumulator = typename Problem::Accumulator;
  static constexpr u32 kPack = kPackSize<Value>;
  static constexpr u32 kSize = kRunSize<Value>;

  Problem& problem;
  Seed<Value, Accumulator> seed;
  Pack<Value>* packs;
  u32 size;
  u64 heads;

  /// A short run is the last, whose total nothing needs.
  [[nodiscard]] __device__ Accumulator reduce() const {
    Accumulator value = seed.value;
    if (size < kSize) return value;
#pragma unroll 1
    for (u32 first = 0; first < kSize; first += kPack) {
      const Pack<Value> pack = packs[first / kPack];
      const auto marks = static_cast<u32>(heads >> first);
#pragma unroll
      for (u32 i = 0; i < kPack; ++i) {
        const bool head = (marks >> i & 1) != 0;
        const Accumulator element = problem.lift(pack.at[i]);
        if (head) value = seed.value;
        const bool alone = head ? !problem.has_seed() : first + i == 0;
        value = alone ? element : problem.combine(value, element);
      }
    }
    return value;
  }

  /// Replaces the elements by their outputs, and moves `value` past them. Returns the mask of the
  /// elements that overflow.
  __device__ u64 scan(Accumulator& value, const Accumulator& next_prefix, bool exclusive) const {
    u64 overflows = 0;
    const auto step = [&](Value& stored, bool head, bool is_last) {
      const Accumulator element = problem.lift(stored);
      const Accumulator before = head ? seed.value : value;
      value = head && !problem.has_seed() ? element : problem.combine(before, element);
      if (is_last) value = next_prefix;
      stored = exclusive && head ? seed.first_output : problem.lower(exclusive ? before : value);
      return u32{problem.overflows(before, element)};
    };
    if (size < kSize) {
#pragma unroll 1
      for (u32 i = 0; i < size; ++i) {
        overflows |= u64{step(packs[i / kPack].at[i % kPack], (heads >> i & 1) != 0, false)} << i;
      }
      return overflows;
    }
#pragma unroll 1
    for (u32 first = 0; first < kSize; first += kPack) {
      Pack<Value> pack = packs[first / kPack];
      const auto marks = static_cast<u32>(heads >> first);
      u32 faults = 0;
#pragma unroll
      for (u32 i = 0; i < kPack; ++i) {
        const bool is_last = i + 1 == kPack && first + kPack == kSize;
        faults |= step(pack.at[i], (marks >> i & 1) != 0, is_last) << i;
      }
      packs[first / kPack] = pack;
      overflows |= u64{faults} << first;
    }
    return overflows;
  }
};

template <class Problem>
__global__ void __launch_bounds__(kTileRuns, Problem::kResidentTiles)
    general_kernel(Problem problem, Frame<typename Problem::Accumulator> frame, Control* control) {
  using Value = typename Problem::Value;
  using Accumulator = typename Problem::Accumulator;
  using Total = SegmentedTotal<Accumulator>;
  constexpr u32 kRun = kRunSize<Value>;
  __shared__ __align__(128) Uninitialized<Value[kTileSize<Value>]> tile;
  __shared__ Uninitialized<Seed<Value, Accumulator>> seed;
  __shared__ u64 ticket;
  if (threadIdx.x == 0) {
    ticket = draw_ticket(control, gridDim.x);
    stagger_first_wave(reinterpret_cast<Status<Total>*>(control + 1), ticket);
    problem.prefetch(static_cast<u32>(ticket), kTileSize<Value>);
    *seed = problem.seed();  // before this block publishes, so before the total may replace it
    if (frame.count == 0 && problem.has_seed()) {
      problem.note_total(problem.lift((*seed).first_output));
    }
  }
  __syncthreads();
  if (frame.count == 0) return;

  const u32 lane = threadIdx.x % kWarpSize;
  const u64 tile_start = u64{static_cast<u32>(ticket)} * kTileSize<Value>;
  const u64 start = tile_start + threadIdx.x * kRun;
  const u64 range_start = start - lane * kRun;
  const WarpRange range{range_start, part_before(frame.count, range_start, kWarpSize * kRun), lane};
  Value* values = *tile + (threadIdx.x - lane) * kRun;

  problem.start_load(values, range);
  // The seed reaches the first segment as the carry, so one segment has the bits of none.
  // Without a seed the first element is a head, which keeps the carry from the operator.
  const bool is_first = start == 0 && frame.starts_array;
  u64 heads = problem.heads(range);
  if (is_first) heads = problem.has_seed() ? heads & ~u64{1} : heads | 1;
  problem.finish_load();
  __syncwarp();

  const Run<Problem> run{problem, *seed, reinterpret_cast<Pack<Value>*>(values + lane * kRun),
                         part_before(frame.count, start, kRun), heads};
  const u32 runs = part_before(frame.count, tile_start, kTileSize<Value>) / kRun;
  const Prefixes<Total> prefixes = find_prefixes(
      Total{run.reduce(), heads != 0}, Total{frame.starts_array ? run.seed.value : frame.carry, 0},
      reinterpret_cast<Status<Total>*>(control + 1), {ticket, gridDim.x, runs},
      [&](const Total& left, const Total& right) {
        if (right.has_head != 0) return right;
        return Total{problem.combine(left.value, right.value), left.has_head};
      });

  Accumulator value = prefixes.own.value;
  u64 overflows = run.scan(value, prefixes.next.value, frame.exclusive);
  if (frame.exclusive) overflows &= ~(heads >> 1);  // no output shows a segment's total
  if (overflows != 0) problem.note_overflows(start, overflows);
  if (run.size > 0 && start + run.size == frame.count) problem.note_total(value);
  if (is_first && frame.exclusive) values[0] = run.seed.first_output;
  __syncwarp();
  problem.store(values, range);
}

template <class Value>
u64 count_tiles(u64 count) {
  const u64 tiles = count == 0 ? 1 : (count - 1) / kTileSize<Value> + 1;
  if (tiles > INT32_MAX) throw Error(ErrorKind::input, "the array is too long for one launch");
  return tiles;
}

/// A status for each tile and each group.
template <class Value, class Accumulator>
u64 state_bytes(u64 count) {
  const u64 tiles = count_tiles<Value>(count);
  return sizeof(Control) +
         (tiles + tiles / kGroupTiles + 1) * sizeof(Status<SegmentedTotal<Accumulator>>);
}

template <class Problem>
void start_kernel(const Problem& problem, const Frame<typename Problem::Accumulator>& frame,
                  void* state, Stream stream) {
  const auto tiles = static_cast<u32>(count_tiles<typename Problem::Value>(frame.count));
  launch(general_kernel<Problem>, tiles, kTileRuns, stream, problem, frame,
         static_cast<Control*>(state));
}

}  // namespace surewarp::scan::detail
