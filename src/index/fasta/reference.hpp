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
  u64 file = 0;  ///< in `Reference::files`
  u64 line = 0;  ///< of its header
  u64 offset = 0;
  u64 length = 0;
  u64 holes = 0;
};

/// bwa's word for a run of one ambiguous letter within a record.
struct Hole {
  u64 offset;
  u64 length;
  char letter;
  u32 line_in_chunk;  ///< where it starts, counted from 0

  [[nodiscard]] bool is_continued_by(char next_letter, u64 position) const {
    return next_letter == letter && position == offset + length;
  }
};

/// A genome as an aligner sees it: the records joined, with random bases in the holes.
struct Reference {
  std::vector<std::string> files;
  std::vector<Record> records;
  std::vector<Hole> holes;
  u64 bases = 0;
  u64 ambiguous_bases = 0;
  std::vector<Text> texts;         ///< to sort; all are equally long
  std::vector<Array<u64>> memory;  ///< of the texts

  /// The first text starts with it.
  [[nodiscard]] Text forward_strand() const { return {texts[0].words, bases}; }
};

/// The packed bases that take the places of the ambiguous letters, in order and over again.
struct Fill {
  std::vector<u64> words;
  u64 period = 0;
};

enum class Texts {
  both_strands_joined,   ///< one: the bases, then their reverse complement
  forward_and_reversed,  ///< two: the bases, and the same backwards but not complemented
};

/// How an indexer turns its input into texts to sort.
struct TextRules {
  bool takes_patterns;               ///< of file names, as a shell's
  std::string_view name_ends;        ///< the bytes that end a record's name
  std::string_view comment_for_all;  ///< unless it is empty, replaces the records' own
  Fill (*fill)(u64 ambiguous_bases);
  Texts texts;
  u64 max_bases;
  std::string_view too_many_bases;  ///< the refusal, with {} for `max_bases`
};

struct ReadingOptions {
  u64 kept_bases = ~u64{0};  ///< what follows them is dropped
  u64 chunk_bytes = io::ChunkSizes{}.chunk_bytes;
};

/// Reads FASTA or FASTQ as bwa does, but refuses or warns of what bwa would misread. The records of
/// `more_files` follow those of `input`.
[[nodiscard]] Reference read_reference(const Job& job, io::Input& input, const TextRules& rules,
                                       const ReadingOptions& options = {},
                                       std::span<const std::filesystem::path> more_files = {});

}  // namespace surewarp::index
