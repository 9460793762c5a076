#include "scan/cpu/scan.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>

#include "core/parallel.hpp"
#include "scan/cpu/simd.hpp"
#include "scan/plan/heads.hpp"
#include "scan/plan/operators.hpp"

// A chained scan, in the order of order.hpp. Threads take blocks of tiles in turn. Each reduces its
// block, which brings it into cache, waits for the carry of the block before and passes it on, and
// then writes its outputs. So the input is read from memory once, not twice as by reduce-then-scan.
namespace surewarp::scan {
namespace {

/// Finds the masks of the heads in each of a tile's runs, and whether there is any.
bool find_heads(const Segments& segments, u64 start, u64 size, u32 run_size, u64* masks) {
  if (segments.kind == Segments::Kind::none) return false;
  std::array<u8, kTileSize<u32> + 8> flags;
  write_flags(segments, start, size, flags.data());
  std::fill(flags.begin() + size, flags.end(), 0);
  u64 any = 0;
  for (u32 run = 0; run < kTileRuns; ++run) {
    u64 mask = 0;
    for (u32 i = 0; i < run_size; i += 8) {
      u64 bytes = 0;
      std::memcpy(&bytes, &flags[run * run_size + i], sizeof bytes);
      mask |= (bytes * 0x0102040810204080U) >> 56 << i;  // gathers the low bit of each byte
    }
    any |= masks[run] = mask & ((u64{1} << run_size) - 1);
  }
  return any != 0;
}

/// Lowers `first` to the element at `index`, unless no output shows its overflow.
[[gnu::cold]] void note_overflow(const Plan& plan, const Piece& piece, u64 index,
                                 std::atomic<u64>& first) {
  const u64 next = index + 1;
  if (plan.exclusive && next < piece.count && is_head(piece.segments, piece.origin + next)) return;
  u64 known = first;
  while (index < known && !first.compare_exchange_weak(known, index)) {
  }
}

/// All totals count from the last head.
template <class Op>
class CpuScan {
 public:
  CpuScan(const Plan& plan, const Piece& piece, Op op)
      : plan_(plan),
        piece_(piece),
        op_(op),
        conversion_(plan),
        seed_(op.lift(conversion_.from_scalar(plan.seed))),
        first_output_(conversion_.from_scalar(plan.first_output)),
        group_prefix_(piece.starts_array ? seed_ : reinterpret_bytes<Accumulator>(piece.carry)),
        tile_prefix_(group_prefix_) {}

  Outcome run(unsigned threads) {
    parallel_tasks(threads, divide_up(piece_.count, kBlockTiles * kTile),
                   [this](u64 block) { scan_block(block); });
    if (plan_.exclusive && piece_.starts_array) {
      std::memcpy(piece_.output, &plan_.first_output, size_of(plan_.output_type));
    }
    return {reinterpret_bytes<Carry>(total_), first_overflow_};
  }

 private:
  using Value = typename Op::Value;
  using Accumulator = typename Op::Accumulator;
  static constexpr u64 kRun = kRunSize<Value>;
  static constexpr u64 kWarp = kWarpRuns * kRun;
  static constexpr u64 kTile = kTileSize<Value>;
  static constexpr u64 kBlockTiles = 8;
  static constexpr bool kIsSum = std::is_same_v<Op, Sum<Value>>;

  using Buffer = std::array<Value, kWarp>;

  struct Tile {
    /// One value for each edge between runs, both ends included: first the total from the tile's
    /// start, and then the prefix.
    std::array<Accumulator, kTileRuns + 1> edges;
    std::array<u64, kTileRuns> heads;  // unset without `has_heads`
    bool has_heads;
    u32 open_runs;  ///< those before the first with a head

    [[nodiscard]] u64 heads_of(u32 run) const { return has_heads ? heads[run] : 0; }

    /// A bit for each of a warp's runs that has a head.
    [[nodiscard]] u32 runs_with_heads(u32 first) const {
      u32 runs = 0;
      for (u32 i = 0; has_heads && i < kWarpRuns; ++i) runs |= u32{heads[first + i] != 0} << i;
      return runs;
    }
  };

  void kogge_stone_scan(Accumulator* values, u32 heads) const {
    const Op op = op_;
    for (u32 step = 1; step < kWarpRuns; heads |= heads << step, step *= 2) {
      for (u32 i = kWarpRuns - 1; i >= step; --i) {
        if ((heads >> i & 1) == 0) values[i] = op.combine(values[i - step], values[i]);
      }
    }
  }

  /// The input as values: where it lies if it has their type, and else in the buffer.
  const Value* fetch(u64 start, u64 size, Buffer& buffer) const {
    const void* input = element_at({piece_.input, piece_.count, plan_.input_type}, start);
    if (conversion_.input_is_values()) return static_cast<const Value*>(input);
    convert(plan_, input, size, buffer.data());
    return buffer.data();
  }

  Accumulator reduce_run(const Value* input, u64 heads) const {
    const Op op = op_;
    Accumulator total = op.lift(input[0]);
    if (heads == 0) {
      for (u64 i = 1; i < kRun; ++i) total = op.combine(total, op.lift(input[i]));
    } else {
      total = seed_;
      for (u64 i = std::bit_width(heads) - 1; i < kRun; ++i) {
        total = op.combine(total, op.lift(input[i]));
      }
    }
    return total;
  }

  /// Nothing needs the total of a short run, which is the piece's last.
  void reduce_warp(u64 start, Tile& tile, u32 first) const {
    alignas(64) Buffer buffer;
    const u64 size = std::min(kWarp, piece_.count - start);
    const Value* input = fetch(start, size, buffer);
    const u32 heads = tile.runs_with_heads(first);
    Accumulator* totals = &tile.edges[first + 1];
    if constexpr (kIsSum) {
      if (size == kWarp && heads == 0) return WarpSums<Value>::reduce(input, totals);
    }
    for (u32 run = 0; run < size / kRun; ++run) {
      for (u64 line = 0; line < 3; ++line) prefetch_ahead(input + run * kRun, line);
      totals[run] = reduce_run(input + run * kRun, tile.heads_of(first + run));
    }
    kogge_stone_scan(totals, heads);
  }

  void reduce_tile(u64 start, Tile& tile) const {
    const u64 size = std::min(kTile, piece_.count - start);
    tile.has_heads =
        find_heads(piece_.segments, piece_.origin + start, size, kRun, tile.heads.data());
    // The seed reaches the first segment as the carry, so one segment has the bits of none.
    if (tile.has_heads && start == 0 && piece_.starts_array) tile.heads[0] &= ~u64{1};
    if (size < kTile) tile.edges.fill(seed_);
    tile.open_runs = 0;
    for (u32 first = 0; first * kRun < size; first += kWarpRuns) {
      reduce_warp(start + first * kRun, tile, first);
      const u32 open = std::countr_zero(tile.runs_with_heads(first));
      if (first > 0) add_prefix(tile.edges[first], &tile.edges[first + 1], open);
      if (tile.open_runs == first) tile.open_runs += open;
    }
  }

  void add_prefix(Accumulator earlier, Accumulator* totals, u32 count) const {
    const Op op = op_;
    for (u32 i = 0; i < count; ++i) totals[i] = op.combine(earlier, totals[i]);
  }

  /// Moves `tile_prefix_` past a tile.
  void advance(u64 index, const Tile& tile) {
    const u32 place = index % kGroupTiles;
    if (place == 0) tiles_with_heads_ = 0;
    tiles_with_heads_ |= u32{tile.open_runs < kTileRuns} << place;
    tile_totals_[place] = tile.edges.back();
    // Only the Kogge-Stone steps that lead to this place, since other threads are waiting.
    auto totals = tile_totals_;
    u32 heads = tiles_with_heads_;
    for (u32 step = 1; step <= place; heads |= heads << step, step *= 2) {
      for (i64 i = place; i >= step; i -= 2 * step) {
        if ((heads >> i & 1) == 0) totals[i] = op_.combine(totals[i - step], totals[i]);
      }
    }
    tile_prefix_ =
        tiles_with_heads_ != 0 ? totals[place] : op_.combine(group_prefix_, totals[place]);
    if (place == kGroupTiles - 1) group_prefix_ = tile_prefix_;
  }

  /// For a whole run without heads. Returns false if it needs `write_run` after all.
  bool write_plain_run(const Value* input, Value* output, const Accumulator* edges) const {
    const Op op = op_;
    Accumulator value = edges[0];
    bool overflow = false;
    if (plan_.exclusive) *output++ = op.output(value);
#pragma GCC unroll 4
    for (u64 i = 0; i + 1 < kRun; ++i) {
      const Accumulator element = op.lift(input[i]);
      overflow |= op.overflows(value, element);
      value = op.combine(value, element);
      output[i] = op.output(value);
    }
    if (!plan_.exclusive) output[kRun - 1] = op.output(edges[1]);
    return !plan_.find_overflow || !(overflow || op.overflows(value, op.lift(input[kRun - 1])));
  }

  /// Returns the value after the last element.
  Accumulator write_run(u64 start, const Value* input, Value* output, const Accumulator* edges,
                        u64 heads) {
    const Op op = op_;
    const Accumulator seed = seed_;
    const bool exclusive = plan_.exclusive;
    const u64 size = std::min(kRun, piece_.count - start);
    Accumulator value = edges[0];
    u64 overflows = 0;
    for (u64 i = 0; i < size; ++i) {
      const Accumulator before = (heads >> i & 1) != 0 ? seed : value;
      const Accumulator element = op.lift(input[i]);
      overflows |= u64{op.overflows(before, element)} << i;
      value = op.combine(before, element);
      output[i] = op.output(exclusive ? before : value);
    }
    if (size == kRun) value = edges[1];
    if (exclusive) {
      for (u64 rest = heads; rest != 0; rest &= rest - 1) {
        output[std::countr_zero(rest)] = first_output_;
      }
      overflows &= ~(heads >> 1);  // no output shows a segment's total
    } else {
      output[size - 1] = op.output(value);
    }
    if (overflows != 0 && plan_.find_overflow) {
      note_overflow(plan_, piece_, start + std::countr_zero(overflows), first_overflow_);
    }
    return value;
  }

  /// Outputs go through a buffer, so that the input outlives them and they can pass the caches.
  void write_warp(u64 start, const Tile& tile, u32 first) {
    alignas(64) Buffer converted;
    alignas(64) Buffer outputs;
    const u64 size = std::min(kWarp, piece_.count - start);
    const Value* input = fetch(start, size, converted);
    const bool is_last = start + size == piece_.count;
    bool written = false;
    if constexpr (kIsSum) {
      if (!is_last && tile.runs_with_heads(first) == 0) {
        written =
            WarpSums<Value>::write(input, &tile.edges[first], plan_.exclusive, outputs.data()) ||
            (std::is_integral_v<Value> && !plan_.find_overflow);
      }
    }
    for (u32 run = first, at = 0; !written && at < size; ++run, at += kRun) {
      const bool plain = !is_last && tile.heads_of(run) == 0;
      if (plain && write_plain_run(input + at, &outputs[at], &tile.edges[run])) continue;
      const Accumulator after =
          write_run(start + at, input + at, &outputs[at], &tile.edges[run], tile.heads_of(run));
      if (is_last) total_ = after;
    }
    store_outputs(plan_, piece_, start, size, outputs.data());
  }

  void scan_block(u64 block) {
    const u64 first = block * kBlockTiles;
    const u64 count = std::min(kBlockTiles, divide_up(piece_.count, kTile) - first);
    std::array<Tile, kBlockTiles> tiles;
    for (u64 i = 0; i < count; ++i) reduce_tile((first + i) * kTile, tiles[i]);

    const auto own_turn = static_cast<u32>(block);
    for (u32 turn = turn_; turn != own_turn; turn = turn_) turn_.wait(turn);
    for (u64 i = 0; i < count; ++i) {
      tiles[i].edges.front() = tile_prefix_;
      advance(first + i, tiles[i]);
      tiles[i].edges.back() = tile_prefix_;
    }
    ++turn_;
    turn_.notify_all();

    for (u64 i = 0; i < count; ++i) {
      Tile& tile = tiles[i];
      add_prefix(tile.edges[0], &tile.edges[1], std::min(tile.open_runs, kTileRuns - 1));
      u64 start = (first + i) * kTile;
      for (u32 run = 0; run < kTileRuns && start < piece_.count; run += kWarpRuns, start += kWarp) {
        write_warp(start, tile, run);
      }
    }
    finish_stores();
  }

  Plan plan_;
  Piece piece_;
  Op op_;
  Conversion<Value> conversion_;
  Accumulator seed_;
  Value first_output_;
  Accumulator total_{};
  std::atomic<u64> first_overflow_{kNoOverflow};

  alignas(64) std::atomic<u32> turn_{0};  // its block owns the rest
  Accumulator group_prefix_;
  Accumulator tile_prefix_;
  u32 tiles_with_heads_ = 0;
  std::array<Accumulator, kGroupTiles> tile_totals_{};
};

}  // namespace

Outcome scan_on_cpu(const Plan& plan, const Piece& piece, unsigned threads) {
  const auto run = [&](auto op) { return CpuScan(plan, piece, op).run(threads); };
  // The commonest extremes are twice as fast with code of their own.
  const bool largest = plan.op == Operator::max;
  if (largest || plan.op == Operator::min) {
    if (plan.output_type == Type::int32) return largest ? run(Max<i32>{}) : run(Min<i32>{});
    if (plan.output_type == Type::int64) return largest ? run(Max<i64>{}) : run(Min<i64>{});
    if (plan.output_type == Type::uint32 && largest) return run(Max<u32>{});
  }
  return with_operator(plan, run);
}

}  // namespace surewarp::scan
