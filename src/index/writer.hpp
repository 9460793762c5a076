#pragma once

#include <deque>
#include <filesystem>
#include <future>
#include <map>
#include <string_view>
#include <vector>

#include "index/reference.hpp"
#include "index/row_files.hpp"
#include "surewarp/index.hpp"

namespace surewarp::index {

/// Writes the files of an index under temporary names, on threads of its own.
class IndexWriter {
 public:
  IndexWriter(const Job& job, std::filesystem::path prefix, const std::vector<Format>& formats);
  IndexWriter(const IndexWriter&) = delete;
  IndexWriter& operator=(const IndexWriter&) = delete;
  ~IndexWriter();

  [[nodiscard]] u32 sample_interval() const;

  /// The host memory that it takes for slices of this many rows.
  [[nodiscard]] u64 buffer_bytes(u64 rows) const;

  /// Refuses if the disk cannot take the whole index. `reference` must outlive the writer.
  void start(const Reference& reference);

  /// A `SliceSink`.
  void add(Slice& slice);

  /// Completes the files, and returns their temporary paths by extension.
  std::map<std::string_view, std::filesystem::path> finish();

  /// Replaces an earlier index, and returns the files' paths. No aligner loads an index without
  /// its BWT, so that goes first and comes last: a mixture of old and new files never loads.
  std::vector<std::filesystem::path> install();

 private:
  /// A slice on its way to the disk, with one write for each of `row_files_`.
  struct Delivery {
    Slice slice;
    std::vector<std::shared_future<void>> writes;
  };

  [[nodiscard]] std::filesystem::path path_of(std::string_view extension) const;
  void remove_if_stale(std::string_view extension);

  const Job& job_;
  std::filesystem::path prefix_;
  bool bwa_;
  bool mem2_;
  std::vector<std::string_view> extensions_;  // in the order of installing
  std::map<std::string_view, OutputFile> files_;
  std::vector<std::unique_ptr<RowFile>> row_files_;
  Summary summary_;
  std::future<Counts> reference_written_;
  std::deque<Delivery> deliveries_;
};

}  // namespace surewarp::index
