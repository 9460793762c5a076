#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "core/job.hpp"
#include "core/os/memory.hpp"
#include "index/fasta/packed.hpp"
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

/// Whose rules name the records, fill the holes and make the texts to sort.
enum class Dialect { bwa, nvbwt };

/// A genome as an aligner sees it: the records joined, with made-up bases in the holes.
struct Reference {
  Dialect dialect = Dialect::bwa;
  std::vector<Record> records;
  std::vector<Hole> holes;
  u64 bases = 0;
  Array<u64> words;           ///< the bases; for bwa, then their reverse complement
  Array<u64> reversed_words;  ///< for nvBWT alone

  /// The first text to sort; `reversed` is nvBWT's second.
  [[nodiscard]] Text text() const {
    return {words.data(), dialect == Dialect::bwa ? 2 * bases : bases};
  }
  [[nodiscard]] Text reversed() const { return {reversed_words.data(), bases}; }
};

/// bwa keeps a record's length, and the numbers of records and holes, in signed 32-bit integers.
inline constexpr u64 kMaxBwaCount = (u64{1} << 31) - 1;

struct ReadingRules {
  Dialect dialect = Dialect::bwa;
  u64 max_bases = ~u64{0};  ///< what follows them is dropped
  u64 chunk_bytes = io::ChunkSizes{}.chunk_bytes;
};

/// Reads FASTA or FASTQ by bwa's rules, but refuses what bwa would misread. The records of
/// `more_files` follow those of `input`.
[[nodiscard]] Reference read_reference(const Job& job, io::Input& input,
                                       const ReadingRules& rules = {},
                                       std::span<const std::filesystem::path> more_files = {});

}  // namespace surewarp::index
