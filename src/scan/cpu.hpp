#pragma once

#include <algorithm>
#include <array>
#include <atomic>

#include "core/parallel.hpp"
#include "scan/piece.hpp"
#include "scan/stream_copy.hpp"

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
  static constexpr u64 kCacheBytes = 32 * kMiB;

  /// One value for each edge between a tile's runs, both ends included.
  using Edges = std::array<Accumulator, kTileRuns + 1>;

  static void scan_by_doubling(Accumulator* values) {
    for (u32 step = 1; step < kWarpRuns; step *= 2) {
      for (u32 i = kWarpRuns - 1; i >= step; --i) {
        values[i] = Op::combine(values[i - step], values[i]);
      }
    }
  }

  static void prefetch_ahead(const In* place, u64 bytes) {
    prefetch(reinterpret_cast<const char*>(place) + bytes);
  }

  static Accumulator total_run(const In* input) {
    Accumulator total = Op::kIdentity;
#pragma GCC unroll 44
    for (u64 i = 0; i < kRun; ++i) total = Op::combine(total, input[i]);
    return total;
  }

  /// The total from the tile's start up to each edge.
  void total_tile(u64 start, Edges& edges) const {
    edges.fill(Op::kIdentity);
    const In* input = piece_.input + start;
    const u64 size = std::min(kTile, piece_.count - start);
    const u64 whole = size / kRun;
    for (u64 run = 0; run < whole; ++run) {
      for (u64 line = 0; line < 3; ++line) prefetch_ahead(input + run * kRun, 2048 + 64 * line);
      edges[run + 1] = total_run(input + run * kRun);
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

  /// The quick way for a whole run. It returns false if the run needs `write_carefully`.
  template <bool kExclusive>
  static bool write_run(const In* input, Value* output, Accumulator value, Accumulator after) {
    bool overflow = false;
#pragma GCC unroll 44
    for (u64 i = 0; i < kRun; ++i) {
      const Accumulator element = input[i];
      if (kExclusive) output[i] = static_cast<Value>(value);
      overflow |= Op::overflows(value, element);
      value = Op::combine(value, element);
      if (!kExclusive) output[i] = static_cast<Value>(value);
    }
    if (!kExclusive) output[kRun - 1] = Op::output(after);
    return !overflow && !is_nan(value);  // a NaN anywhere reaches the end
  }

  /// Also for the last run, which may be short. Returns the value after the last element.
  Accumulator write_carefully(u64 start, Value* output, const Accumulator* prefixes) {
    Accumulator value = prefixes[0];
    for (u64 i = 0; i < std::min(kRun, piece_.count - start); ++i) {
      const Accumulator element = piece_.input[start + i];
      if (piece_.find_overflow && Op::overflows(value, element)) note_overflow(start + i);
      const Accumulator next = i + 1 < kRun ? Op::combine(value, element) : prefixes[1];
      output[i] = Op::output(piece_.exclusive ? value : next);
      value = next;
    }
    return value;
  }

  void note_overflow(u64 index) {
    u64 known = first_overflow_;
    while (index < known && !first_overflow_.compare_exchange_weak(known, index)) {
    }
  }

  /// Outputs go through a buffer, so that the input outlives them and they can pass the caches.
  template <bool kExclusive>
  void write_tile(u64 start, const Edges& prefixes) {
    const bool past_caches = piece_.count * sizeof(Value) > kCacheBytes &&
                             static_cast<const void*>(piece_.input) != piece_.output;
    alignas(64) std::array<Value, kWarpRuns * kRun> buffer;
    for (u32 run = 0; run < kTileRuns && start < piece_.count;) {
      const u64 size = std::min(buffer.size(), piece_.count - start);
      for (u64 at = 0; at < size; at += kRun, ++run) {
        const Accumulator* edge = &prefixes[run];
        if (start + at + kRun >= piece_.count) {
          total_ = write_carefully(start + at, &buffer[at], edge);
        } else if (!write_run<kExclusive>(piece_.input + start + at, &buffer[at], edge[0],
                                          edge[1]) &&
                   (piece_.find_overflow || std::is_floating_point_v<Value>)) {
          write_carefully(start + at, &buffer[at], edge);
        }
      }
      if (past_caches) {
        stream_copy(piece_.output + start, buffer.data(), size * sizeof(Value));
      } else {
        std::copy_n(buffer.data(), size, piece_.output + start);
      }
      start += size;
    }
    finish_stream_copies();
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
