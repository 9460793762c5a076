#pragma once

#include <array>
#include <deque>
#include <filesystem>
#include <future>
#include <string_view>
#include <vector>

#include "core/file.hpp"
#include "index/bwt_blocks.hpp"
#include "index/reference.hpp"
#include "index/transform.hpp"

namespace surewarp::index {

inline constexpr u32 kBwaSampleInterval = 32;

/// The five files, in the order in which they are installed.
inline constexpr std::array<std::string_view, 5> kBwaExtensions{".pac", ".ann", ".amb", ".sa",
                                                                ".bwt"};
using BwaPaths = std::array<std::filesystem::path, kBwaExtensions.size()>;

[[nodiscard]] BwaPaths bwa_paths(const std::filesystem::path& prefix);

/// Writes the files of a bwa index under temporary names, on threads of its own.
class BwaWriter {
 public:
  BwaWriter(const BwaPaths& paths, unsigned threads);
  BwaWriter(const BwaWriter&) = delete;
  BwaWriter& operator=(const BwaWriter&) = delete;
  ~BwaWriter();

  /// The host memory that it takes for slices of this many rows.
  [[nodiscard]] static u64 buffer_bytes(u64 rows);

  /// Refuses if the disk cannot take the whole index. `reference` must outlive the writer.
  void start(const Reference& reference);

  /// A `SliceSink`.
  void add(Slice& slice);

  /// Completes the files, and returns their temporary paths.
  BwaPaths finish();

  /// Replaces an earlier index. bwa cannot load one without its .bwt, so that goes first and comes
  /// last: a mixture of old and new files never loads.
  void install();

 private:
  /// A slice on its way to the disk. Each step waits for the same step of the slice before.
  struct Delivery {
    Slice slice;
    std::vector<u64> blocks;
    std::shared_future<void> laid_out;
    std::shared_future<void> blocks_written;
    std::shared_future<void> samples_written;
  };

  OutputFile pac_;
  OutputFile ann_;
  OutputFile amb_;
  OutputFile sa_;
  OutputFile bwt_;
  BwtBlocks blocks_;
  u64 primary_ = 0;
  std::future<void> reference_written_;
  std::deque<Delivery> deliveries_;
};

}  // namespace surewarp::index
