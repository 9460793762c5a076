#pragma once

#include <span>

#include "index/reference.hpp"

namespace surewarp::index {

/// Packed bases of the input, and their place in the genome.
struct Piece {
  u64 offset;
  u64 length;
  const u64* words;
  u64 first_base;
};

/// `Reference::words` from pieces that follow one another and hold zeros in the holes.
[[nodiscard]] Array<u64> join_strands(unsigned threads, std::span<const Piece> pieces,
                                      std::span<const Hole> holes, u64 bases);

}  // namespace surewarp::index
