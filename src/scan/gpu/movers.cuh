#pragma once

#include "scan/gpu/stretch.cuh"

// How a warp moves the elements of its 32 runs between an array and shared memory. They lie there
// as they are, from the start of each run.
namespace surewarp::scan {

using detail::Pack;
using detail::shuffle_from;

template <u32 kBytes>
using Bytes = std::conditional_t<kBytes == 1, u8,
                                 std::conditional_t<kBytes == 2, u16, Pack<u32, (kBytes + 3) / 4>>>;

/// A lane's share of its warp's runs: squares of as many neighbouring lines as a vector has
/// elements.
template <u32 kRun, u32 kBytes>
struct Squares {
  static constexpr u32 kSide = kVectorBytes / kBytes;
  using Word = Bytes<(kBytes > 4 ? kBytes : 4)>;
  using Vector = Pack<Word, kVectorBytes / sizeof(Word)>;
  using Square = std::array<Vector, kSide>;

  u32 first_run;     ///< in the warp
  u32 first_corner;  ///< in the runs; the next is `kSide * kSide` further
  char* runs;
  u32 swizzle;

  __device__ Squares(detail::TileMemory<> tile, u32 thread)
      : first_run(thread * kSide % kWarpSize),
        first_corner(thread % kWarpSize * kSide / kWarpSize * kSide),
        runs(tile.first + (thread - thread % kWarpSize + first_run) * detail::kRunBytes),
        swizzle(detail::swizzle_of(thread - thread % kWarpSize + first_run)) {}

  [[nodiscard]] __device__ Vector& vector(u32 line, u32 corner) const {
    return *reinterpret_cast<Vector*>(runs + line * detail::kRunBytes +
                                      (corner * kBytes ^ swizzle ^ line * kVectorBytes));
  }

  [[nodiscard]] __device__ static Square turned(const Square& square) {
    Square result;
    UNROLLED for (u32 line = 0; line < kSide; ++line) {
      if constexpr (kBytes == 2) {  // by whole words, or each half would get a register
        UNROLLED for (u32 word = 0; word < 4; ++word) {
          result[line].at[word].at[0] =
              __byte_perm(square[2 * word].at[line / 2].at[0],
                          square[2 * word + 1].at[line / 2].at[0], line % 2 == 0 ? 0x5410 : 0x7632);
        }
      } else {
        UNROLLED for (u32 row = 0; row < kSide; ++row) result[line].at[row] = square[row].at[line];
      }
    }
    return result;
  }
};

template <u32 kRun, bool kLoads>
class WarpMover {
 public:
  __device__ WarpMover(const Launch& launch, const TilePlace& place, Role role,
                       detail::TileMemory<> tile)
      : launch_(launch),
        mover_(launch.movers[role]),
        role_(role),
        tile_{detail::held_in_shared(tile.first)},
        own_(launch, place, kRun, role),
        first_(reinterpret_cast<std::uintptr_t>(launch.piece.layout.arrays[role]) + own_.offset),
        step_(launch.piece.layout.along.steps[role]) {}

  __device__ void move() const {
    move_if_of_size<1>();
    move_if_of_size<2>();
    move_if_of_size<4>();
    move_if_of_size<8>();
    move_if_of_size<16>();
  }

 private:
  /// One element's two places.
  struct Move {
    char* shared;
    char* global;
    bool is_real;
  };

  [[nodiscard]] __device__ u32 lane() const { return own_.thread % kWarpSize; }

  [[nodiscard]] __device__ char* shared_at(u32 run_in_warp, u32 byte) const {
    return tile_.at(own_.thread - lane() + run_in_warp, byte);
  }

  /// Gives the offset of an element from the start of its run.
  __device__ auto offsets_in_run() const {
    return [step = shuffle_from(step_, 0), skip = shuffle_from(mover_.skip, 0),
            reciprocal = detail::held(launch_.packing.reciprocal)](u32 element) {
      return element * step + (element * reciprocal >> 16) * skip;
    };
  }

  [[nodiscard]] __device__ char* first_of(u32 run) const {
    return detail::in_global(shuffle_from(first_, run));
  }

  template <u32 kBytes>
  __device__ void move_if_of_size() const {
    if constexpr (kRun * kBytes <= detail::kRunBytes) {
      if (mover_.bytes != kBytes) return;
      if constexpr (kBytes > 1) {
        if (mover_.way == Way::squares) return move_squares<kBytes>();
      }
      if constexpr (kRun * kBytes == detail::kRunBytes) {
        if (mover_.way == Way::strided) return move_strided<kBytes>();
        if constexpr (kBytes < kVectorBytes) {
          const bool is_whole = __ballot_sync(detail::kFullWarp, own_.size < kRun) == 0;
          if (mover_.way == Way::pairs && is_whole) return move_pairs<kBytes>();
        }
      }
      if constexpr (kRun >= kWarpSize) {
        if (mover_.way == Way::striped) return move_striped<kBytes>();
      }
      mover_.way == Way::winding ? move_winding<kBytes>() : move_scattered<kBytes>();
    }
  }

  /// Loads go through registers, all at once: copies to so many rows of shared memory are slow.
  template <u32 kBytes>
  __device__ void move_squares() const {
    using Own = Squares<kRun, kBytes>;
    using Vector = typename Own::Vector;
    constexpr u32 kSide = Own::kSide;
    constexpr u32 kAtOnce =
        kLoads ? std::clamp<u32>(kRun / kSide / kSide, 1, (kSide == 8 ? 8 : 16) / kSide) : 1;
    const Own squares(tile_, own_.thread);
    const u32 size = shuffle_from(own_.size, squares.first_run);
    const auto offset_in_run = offsets_in_run();
    char* first = first_of(squares.first_run);
    const i64 step = shuffle_from(step_, 0);
    const i64 leap = shuffle_from(step_ + mover_.skip, 0);
    const auto exchange = [&](typename Own::Square& square, u32 corner) {
      char* global = first + offset_in_run(corner);
      const u32 heads = launch_.packing.heads[kRun > 32 ? corner / 32 : 0] >> corner % 32;
      UNROLLED for (u32 row = 0; row < kSide; ++row) {
        if (row > 0) global += (heads >> row & 1) != 0 ? leap : step;
        auto* vector = reinterpret_cast<Vector*>(global);
        if (corner + row < size) (kLoads ? square[row] : *vector) = kLoads ? *vector : square[row];
      }
    };
    SUREWARP_UNROLL(1)
    for (u32 start = squares.first_corner; start < size; start += kAtOnce * kSide * kSide) {
      typename Own::Square held[kAtOnce] = {};
      if constexpr (kLoads) {
        UNROLLED for (u32 i = 0; i < kAtOnce; ++i) exchange(held[i], start + i * kSide * kSide);
        UNROLLED for (u32 i = 0; i < kAtOnce; ++i) {
          const auto along = Own::turned(held[i]);
          UNROLLED for (u32 line = 0; line < kSide; ++line)
              squares.vector(line, start + i * kSide * kSide) = along[line];
        }
      } else {
        UNROLLED for (u32 line = 0; line < kSide; ++line) held[0][line] =
            squares.vector(line, start);
        held[0] = Own::turned(held[0]);
        exchange(held[0], start);
      }
    }
  }

  /// For whole runs of two lines whose elements alternate. Each vector has half a vector of each.
  template <u32 kBytes>
  __device__ void move_pairs() const {
    using Vector = Pack<u32, 4>;
    using Half = Pack<u32, 2>;
    constexpr u32 kAtOnce = kLoads ? 16 : 4;
    auto* global = reinterpret_cast<Vector*>(first_of(0)) + lane();
    SUREWARP_UNROLL(1)
    for (u32 first = 0; first < kWarpSize / 2; first += kAtOnce, global += kAtOnce * kWarpSize) {
      Vector vectors[kAtOnce];
      UNROLLED for (u32 i = 0; i < kAtOnce && kLoads; ++i) vectors[i] = global[i * kWarpSize];
      UNROLLED for (u32 i = 0; i < kAtOnce; ++i) {
        auto& one = *reinterpret_cast<Half*>(shared_at(2 * (first + i), lane() * sizeof(Half)));
        auto& other =
            *reinterpret_cast<Half*>(shared_at(2 * (first + i) + 1, lane() * sizeof(Half)));
        Vector words =
            kLoads ? vectors[i] : Vector{{one.at[0], one.at[1], other.at[0], other.at[1]}};
        const auto interleave_halves = [&] {
          for (u32 word = 0; word < 4 && kBytes == 2; word += 2) {
            const Half both{{words.at[word], words.at[word + 1]}};
            words.at[word] = __byte_perm(both.at[0], both.at[1], 0x5410);
            words.at[word + 1] = __byte_perm(both.at[0], both.at[1], 0x7632);
          }
        };
        if (kLoads) interleave_halves();
        if (kBytes < 8) words = {{words.at[0], words.at[2], words.at[1], words.at[3]}};
        if constexpr (kLoads) {
          one = {{words.at[0], words.at[1]}};
          other = {{words.at[2], words.at[3]}};
        } else {
          interleave_halves();
          global[i * kWarpSize] = words;
        }
      }
    }
  }

  template <u32 kBytes>
  __device__ void move_striped() const {
    constexpr u32 kRows = kRun / kWarpSize;
    constexpr u32 kAtOnce = kLoads && kBytes < 4 ? 16 : 4;
    const auto offset_in_run = offsets_in_run();
    i64 offsets[kRows];
    UNROLLED for (u32 row = 0; row < kRows; ++row) offsets[row] =
        offset_in_run(row * kWarpSize + lane());
    char* global = nullptr;
    i32 left = 0;
    move_elements<kBytes, kAtOnce>([&](u32 first, u32 i) {
      const u32 run = first / kRows + i / kRows;
      if (i % kRows == 0) {
        global = first_of(run);
        left = static_cast<i32>(shuffle_from(own_.size, run) - lane());
      }
      const u32 start = i % kRows * kWarpSize;
      return Move{shared_at(run, (start + lane()) * kBytes), global + offsets[i % kRows],
                  static_cast<i32>(start) < left};
    });
  }

  /// `locate(turn)` gives this lane's element, for `kRun` turns.
  template <u32 kBytes, u32 kAtOnce, class Locate>
  __device__ static void move_elements(Locate locate) {
    using Element = Bytes<kBytes>;
    SUREWARP_UNROLL(1)
    for (u32 first = 0; first < kRun; first += kAtOnce) {
      Move moves[kAtOnce];
      Element elements[kAtOnce] = {};
      UNROLLED for (u32 i = 0; i < kAtOnce; ++i) {
        const Move move = moves[i] = locate(first, i);
        if constexpr (kLoads && kBytes >= 4) {
          if (move.is_real) detail::copy_to_shared<kBytes>(move.shared, move.global);
        } else if (move.is_real || !kLoads) {
          elements[i] = *reinterpret_cast<const Element*>(kLoads ? move.global : move.shared);
        }
      }
      UNROLLED for (u32 i = 0; i < kAtOnce && (!kLoads || kBytes < 4); ++i) {
        if (moves[i].is_real || kLoads) {
          *reinterpret_cast<Element*>(kLoads ? moves[i].shared : moves[i].global) = elements[i];
        }
      }
    }
  }

  template <u32 kBytes>
  __device__ void move_strided() const {
    const i64 step = shuffle_from(step_, 0);
    char* global = detail::in_global(first_);
    move_elements<kBytes, kBytes == 2 ? 16 : 8>([&](u32 first, u32 i) {
      const Move move{shared_at(lane(), (first + i) * kBytes), global, first + i < own_.size};
      global += step;
      return move;
    });
  }

  template <u32 kBytes>
  __device__ void move_scattered() const {
    const auto offset_in_run = offsets_in_run();
    const u32 log_lines = detail::held(mover_.log_across);
    const u32 line = lane() & ((1U << log_lines) - 1);
    move_elements < kBytes, kLoads&& kBytes<4 ? 8 : 2>([&](u32 first, u32 i) {
      const u32 index = ((first + i) * kWarpSize + lane()) >> log_lines;
      const u32 run = index / kRun << log_lines | line;
      const u32 element = index % kRun;
      return Move{shared_at(run, element * kBytes), first_of(run) + offset_in_run(element),
                  element < shuffle_from(own_.size, run)};
    });
  }

  template <u32 kBytes>
  __device__ void move_winding() const {
    const Layout& layout = launch_.piece.layout;
    const u64 start = own_.position - lane() * kRun;
    move_elements<kBytes, 1>([&](u32 turn, u32 /*i*/) {
      const u32 index = turn * kWarpSize + lane();
      char* global = layout.arrays[role_];
      for_each_digit(launch_, start + index, [&](u32 axis, i64 digit) {
        global += digit * layout.across[axis].steps[role_];
      });
      return Move{shared_at(index / kRun, index % kRun * kBytes), global,
                  start + index < layout.along.size};
    });
  }

  const Launch& launch_;
  const Mover& mover_;
  Role role_;
  detail::TileMemory<> tile_;
  Stretch own_;
  u64 first_;  // an address, which as a pointer would be shuffled through memory
  i64 step_;
};

/// For the commonest tiles, whose rows are evenly spaced and in whole aligned vectors.
template <u32 kRun, bool kLoads>
__device__ void move_rows(const Launch& launch, const TilePlace& place, Role role,
                          detail::TileMemory<> tile) {
  const Layout& layout = launch.piece.layout;
  const Mover& mover = launch.movers[role];
  const u32 log_lines = launch.grid.log_lines;
  const u32 run_bytes = kRun * mover.bytes;
  const u32 first_run = threadIdx.x / kWarpSize * kWarpSize;
  const u64 start =
      (u64{place.tile} * (kUnitRuns >> log_lines) + (first_run >> log_lines)) * run_bytes;
  const u64 line = u64{place.panel} << log_lines | (first_run & ((1U << log_lines) - 1));
  const i64 pitch = layout.across[0].steps[role];
  char* first = layout.arrays[role] + static_cast<i64>(line) * pitch + start;
  const u32 left = detail::part_before(mover.row_bytes, start, kWarpSize * detail::kRunBytes);
  const bool is_adjacent = log_lines == 0 ? left == kWarpSize * detail::kRunBytes
                                          : pitch == detail::kRunBytes && left == pitch;
  if (is_adjacent && run_bytes == detail::kRunBytes)
    return detail::move_adjacent_runs<kLoads>(tile, first);

  const u32 log_vectors = detail::highest_lane(run_bytes / kVectorBytes);
  const u32 lane = threadIdx.x % kWarpSize;
  const u32 byte = lane * kVectorBytes & (run_bytes - 1);
  char* runs = detail::held_in_shared(tile.first + first_run * detail::kRunBytes);
  SUREWARP_UNROLL(4)
  for (u32 run = lane >> log_vectors; run < kWarpSize; run += kWarpSize >> log_vectors) {
    const u32 along = (run >> log_lines) * run_bytes + byte;
    if (along >= left) continue;
    detail::move_vector<kLoads>(
        runs + run * detail::kRunBytes + (byte ^ detail::swizzle_of(first_run + run)),
        first + (run & ((1U << log_lines) - 1)) * pitch + along);
  }
}

template <u32 kRun, bool kLoads>
[[gnu::always_inline]] __device__ inline void move_runs(const Launch& launch,
                                                        const TilePlace& place, Role role,
                                                        detail::TileMemory<> tile) {
  const Mover& mover = launch.movers[role];
  if (place.panel < mover.row_panels && place.tile < mover.row_tiles) {
    move_rows<kRun, kLoads>(launch, place, role, tile);
  } else {
    WarpMover<kRun, kLoads>(launch, place, role, tile).move();
  }
}

}  // namespace surewarp::scan
