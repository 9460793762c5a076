#pragma once

#include <string>
#include <vector>

#include "core/job.hpp"
#include "core/memory.hpp"
#include "index/packed.hpp"
#include "io/text_chunks.hpp"

namespace surewarp::index {

struct Record {
  std::string name;
  std::string comment;
  u64 offset = 0;
  u64 length = 0;
  u64 holes = 0;
};

/// A run of one ambiguous letter within a record.
struct Hole {
  u64 offset;
  u64 length;
  char letter;
};

/// A genome as bwa sees it: the records joined, with made-up bases in the holes.
struct Reference {
  std::vector<Record> records;
  std::vector<Hole> holes;
  u64 bases = 0;
  Array<u64> words;  ///< the bases, then their reverse complement

  [[nodiscard]] Text both_strands() const { return {words.data(), 2 * bases}; }
};

/// bwa keeps a record's length, and the numbers of records and holes, in signed 32-bit integers.
inline constexpr u64 kMaxBwaCount = (u64{1} << 31) - 1;

/// Reads FASTA or FASTQ by bwa's rules, but refuses what bwa would misread.
[[nodiscard]] Reference read_reference(const Job& job, io::Input& input,
                                       u64 chunk_bytes = io::ChunkSizes{}.chunk_bytes);

}  // namespace surewarp::index
