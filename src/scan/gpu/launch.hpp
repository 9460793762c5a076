#pragma once

#include "scan/plan/piece.hpp"
#include "surewarp/scan/grid.hpp"

// All that a kernel is told: how a piece is cut into tiles, and how each array is moved.
namespace surewarp::scan {

enum class Way : u8 {
  squares,    ///< aligned vectors across the lines, which are then transposed
  striped,    ///< the lanes take neighbouring elements of one run
  pairs,      ///< aligned vectors of two lines whose elements alternate
  strided,    ///< each lane steps along its own run
  scattered,  ///< each element is looked up from the thread whose run it is in
  winding     ///< see `Layout::winds`
};

struct Mover {
  Way way = Way::scattered;
  u32 bytes = 0;       ///< of an element
  u32 log_across = 0;  ///< of the lines that a warp's lanes reach at once
  i64 skip = 0;        ///< from the end of a packed line to the next in the run
  // So many panels, and tiles of each, are rows of whole vectors and need none of those ways.
  u32 row_panels = 0;
  u32 row_tiles = 0;
  u64 row_bytes = 0;
};

/// Short lines share a run, as its segments. They are taken from one axis, which so gets shorter.
struct Packing {
  u32 lines = 1;
  u32 axis = Layout::kMostAxes;
  u64 full = 0;        ///< the indices on that axis whose runs have all their lines;
  u32 rest = 0;        ///< the others have this many
  u32 reciprocal = 0;  ///< of the length, times 2^16
  u64 order_step = 0;
  std::array<u32, 4> heads{};
};

/// Arrays whose memory the tiles cover in the order of their tickets.
struct Prefetch {
  const char* first = nullptr;
  u64 bytes = 0;
  u32 bytes_of_a_tile = 0;
  bool backwards = false;
};

/// For the kernels of columns.cuh, which know no tiles.
struct Columns {
  static constexpr u32 kRows = 16;  ///< of a long line, that are loaded at once
  static constexpr u32 kLongestShort = 8;
  static constexpr u32 kMostThreads = 512;

  u32 threads = 0;  ///< of a block; none if the piece goes by tiles
  bool prefetches = false;
};

struct Launch {
  Plan plan;
  Piece piece;  ///< after packing
  Columns columns;
  detail::TileGrid grid;
  u64 lines;                                         ///< after packing
  u64 callers_lines;                                 ///< before
  u64 last_line;                                     ///< which holds the caller's last
  std::array<u64, Layout::kMostAxes> reciprocals{};  ///< of the sizes `across`, times 2^64
  Packing packing;
  std::array<Mover, kInitials> movers;
  std::array<Prefetch, 2> prefetches;
  /// If it is set, faults go here and not to the state. The first tile clears it, so all others
  /// must wait for that one.
  unsigned long long* first_overflow = nullptr;

  /// The piece must have elements.
  Launch(const Plan& of, const Piece& whole);
};

}  // namespace surewarp::scan
