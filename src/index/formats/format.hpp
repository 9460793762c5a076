#pragma once

// All that the rest of the job knows of an index format. A new format is a descriptor in a file of
// its name, a check in check/, and an entry in format.cpp's list.

#include <span>
#include <string_view>
#include <vector>

#include "index/check/checks.hpp"
#include "index/formats/writing.hpp"
#include "surewarp/index.hpp"

namespace surewarp::index {

/// One file of a format. It has either `write` or `open`.
struct FileSpec {
  std::string_view extension;
  double bytes_per_base = 0;
  void (*write)(const Reference&, const ByteSink&) = nullptr;    ///< if it needs no sorting
  std::unique_ptr<RowFile> (*open)(const RowTarget&) = nullptr;  ///< if it is made of rows
  u64 text = 0;                                                  ///< whose rows
  bool restates_input = false;  ///< so the check can hold it only against the input itself
};

struct IndexFormat {
  Format id;
  std::string_view name;
  const TextRules* rules;  ///< formats that share them are written from one sort
  u32 sample_interval;     ///< of the suffix array
  /// In the order of installing. The first holds the bases, and no aligner does without the last.
  std::span<const FileSpec> files;
  std::string_view told_by;  ///< the extensions that show such an index to be there
  void (*check)(const Job&, const IndexPaths&);
  double check_bytes_per_base;  ///< of host memory
};

extern const IndexFormat kBwa;
extern const IndexFormat kBwaMem2;
extern const IndexFormat kNvbwt;
extern const IndexFormat kNvbwtInWords;

using Formats = std::vector<const IndexFormat*>;

/// A later one that is there outranks an earlier one with which it clashes.
inline constexpr std::array kAllFormats{&kBwa, &kBwaMem2, &kNvbwt, &kNvbwtInWords};

/// Whether it cannot lie under one prefix with all of `others`.
[[nodiscard]] bool clashes(const IndexFormat& format, const Formats& others);

/// What the options ask for: at least one format, and all with the same rules.
[[nodiscard]] Formats formats_to_write(const Options& options);

/// The formats' files in the order of installing, each once.
[[nodiscard]] std::vector<FileSpec> files_of(const Formats& formats);

}  // namespace surewarp::index
