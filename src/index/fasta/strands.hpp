#pragma once

#include <span>

#include "index/fasta/reference.hpp"

namespace surewarp::index {

/// Packed bases of the input, and their place in the genome.
struct Piece {
  u64 offset;
  u64 length;
  const u64* words;
  u64 first_base;
};

/// Makes the reference's texts from pieces that follow one another and hold zeros in the holes.
void make_texts(const Job& job, const TextRules& rules, std::span<const Piece> pieces,
                Reference& reference);

}  // namespace surewarp::index
