#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "surewarp/run.hpp"

namespace surewarp::index {

struct Options {
  /// The files are PREFIX.pac, .ann, .amb, .sa and .bwt. Empty means the path of the input.
  std::filesystem::path prefix;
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

/// Writes the files that `bwa index` writes for a FASTA or FASTQ file, which may be compressed;
/// "-" is standard input. An earlier index is untouched until all the new files are complete.
Result build(const std::filesystem::path& input, const Options& options = {});

/// Proves that PREFIX.bwt and PREFIX.sa index the bases in PREFIX.pac, and that PREFIX.ann and
/// PREFIX.amb fit them, or throws `ErrorKind::check`. It runs on the CPU.
void verify(const std::filesystem::path& prefix, const RunOptions& run = {});

}  // namespace surewarp::index
