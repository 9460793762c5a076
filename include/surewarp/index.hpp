#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "surewarp/run.hpp"

namespace surewarp::index {

/// Both formats have the files .pac, .ann and .amb.
enum class Format {
  bwa,       ///< adds .sa and .bwt
  bwa_mem2,  ///< adds .0123 and .bwt.2bit.64
};

struct Options {
  /// The files' names without their extensions. Empty means the path of the input.
  std::filesystem::path prefix;
  /// One sort serves them all.
  std::vector<Format> formats{Format::bwa};
  /// Checks the new files as `verify` does, before they replace an earlier index.
  bool verify = false;
  RunOptions run;
};

struct Result {
  std::uint64_t bases = 0;
  std::uint64_t records = 0;
  std::vector<std::filesystem::path> files;
  std::string device;
};

/// Writes the files that `bwa index` or `bwa-mem2 index` writes for a FASTA or FASTQ file, which
/// may be compressed; "-" is standard input. An earlier index is untouched until all the new files
/// are complete.
Result build(const std::filesystem::path& input, const Options& options = {});

/// Proves that the files of each format under the prefix index the bases in .pac, and that .ann
/// and .amb fit them, or throws `ErrorKind::check`. It runs on the CPU.
void verify(const std::filesystem::path& prefix, const RunOptions& run = {});

}  // namespace surewarp::index
