#pragma once

#include <algorithm>
#include <array>
#include <atomic>

#include "core/parallel.hpp"
#include "scan/piece.hpp"

namespace surewarp::scan {

/// Scans one piece on the host's cores. Threads take blocks of tiles in order. Each totals its
/// block, which brings it into cache, waits its turn to move the carry on, and writes the outputs.
template <class In, class Op>
class CpuScan {
 public:
  explicit CpuScan(const Piece<In, Op>& piece)
      : piece_(piece), group_prefix_(piece.carry), tile_prefix_(piece.carry) {}

  Outcome<Op> run(unsigned threads) {
    parallel_tasks(threads, divide_up(piece_.count, kBlockTiles * kTile),
                   [this](u64 block) { scan_block(block); });
    if (piece_.exclusive && piece_.starts_array) piece_.output[0] = Op::kOfNothing;
    return {total_, first_overflow_};
  }

 private:
  using Value = typename Op::Value;
  using Accumulator = typename Op::Accumulator;
  static constexpr u64 kRun = kRunSize<Value>;
  static constexpr u64 kTile = kTileSize<Value>;
  static constexpr u64 kBlockTiles = 8;

  /// One value for each edge between a tile's runs, both ends included.
  using Edges = std::array<Accumulator, kTileRuns + 1>;

  static void scan_by_doubling(Accumulator* values) {
    for (u32 step = 1; step < kWarpRuns; step *= 2) {
      for (u32 i = kWarpRuns - 1; i >= step; --i) {
        values[i] = Op::combine(values[i - step], values[i]);
      }
    }
  }

  static Accumulator fold(Accumulator value, const In* input, u64 size) {
    for (u64 i = 0; i < size; ++i) value = Op::combine(value, input[i]);
    return value;
  }

  /// The total from the tile's start up to each edge.
  void total_tile(u64 start, Edges& edges) const {
    edges.fill(Op::kIdentity);
    const In* input = piece_.input + start;
    const u64 size = std::min(kTile, piece_.count - start);
    const u64 whole = size / kRun;
    for (u64 run = 0; run < whole; ++run) {
      edges[run + 1] = fold(Op::kIdentity, input + run * kRun, kRun);
    }
    for (u32 first = 0; first < kTileRuns; first += kWarpRuns) {
      scan_by_doubling(&edges[first + 1]);
      for (u32 i = 1; i <= kWarpRuns; ++i) {
        edges[first + i] = Op::combine(edges[first], edges[first + i]);
      }
    }
  }

  /// Moves `tile_prefix_` past a tile.
  void advance(u64 tile, Accumulator total) {
    const u64 place = tile % kGroupTiles;
    tile_totals_[place] = total;
    auto through = tile_totals_;
    scan_by_doubling(through.data());
    tile_prefix_ = Op::combine(group_prefix_, through[place]);
    if (place == kGroupTiles - 1) group_prefix_ = tile_prefix_;
  }

  /// Writes `size` outputs from `start` on, and returns the first element to overflow.
  template <bool kExclusive>
  static u64 write_run(const Piece<In, Op>& piece, u64 start, u64 size, Accumulator value) {
    u64 overflow = kNoOverflow;
    for (u64 i = start; i < start + size; ++i) {
      const Accumulator element = piece.input[i];
      if (piece.find_overflow && Op::overflows(value, element)) overflow = std::min(overflow, i);
      const Accumulator next = Op::combine(value, element);
      piece.output[i] = Op::output(kExclusive ? value : next);
      value = next;
    }
    return overflow;
  }

  template <bool kExclusive>
  void write_tile(u64 start, const Edges& prefixes) {
    const Piece<In, Op> piece = piece_;  // which no output can then alias
    const u64 size = std::min(kTile, piece.count - start);
    const u64 whole = size / kRun;
    const u64 rest = start + whole * kRun;
    if (start + size == piece.count)
      total_ = fold(prefixes[whole], piece.input + rest, size % kRun);
    u64 overflow = kNoOverflow;
    for (u64 run = 0; run < whole; ++run) {
      const u64 first = start + run * kRun;
      overflow = std::min(overflow, write_run<kExclusive>(piece, first, kRun, prefixes[run]));
      if (!kExclusive) piece.output[first + kRun - 1] = Op::output(prefixes[run + 1]);
    }
    overflow = std::min(overflow, write_run<kExclusive>(piece, rest, size % kRun, prefixes[whole]));
    for (u64 known = first_overflow_; overflow < known;) {
      if (first_overflow_.compare_exchange_weak(known, overflow)) break;
    }
  }

  void scan_block(u64 block) {
    const u64 first = block * kBlockTiles;
    const u64 tiles = std::min(kBlockTiles, divide_up(piece_.count, kTile) - first);
    std::array<Edges, kBlockTiles> edges{};
    for (u64 i = 0; i < tiles; ++i) total_tile((first + i) * kTile, edges[i]);

    const auto own_turn = static_cast<u32>(block);
    for (u32 turn = turn_; turn != own_turn; turn = turn_) turn_.wait(turn);
    for (u64 i = 0; i < tiles; ++i) {
      edges[i].front() = tile_prefix_;
      advance(first + i, edges[i].back());
      edges[i].back() = tile_prefix_;
    }
    ++turn_;
    turn_.notify_all();

    for (u64 i = 0; i < tiles; ++i) {
      Edges& tile = edges[i];
      for (u32 run = 1; run < kTileRuns; ++run) tile[run] = Op::combine(tile.front(), tile[run]);
      const u64 start = (first + i) * kTile;
      piece_.exclusive ? write_tile<true>(start, tile) : write_tile<false>(start, tile);
    }
  }

  Piece<In, Op> piece_;
  Accumulator total_{};
  std::atomic<u64> first_overflow_{kNoOverflow};

  alignas(64) std::atomic<u32> turn_{0};  // its block owns the rest
  Accumulator group_prefix_;
  Accumulator tile_prefix_;
  std::array<Accumulator, kGroupTiles> tile_totals_{};
};

}  // namespace surewarp::scan
