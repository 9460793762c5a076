#pragma once

#include <deque>
#include <filesystem>
#include <future>
#include <map>
#include <string_view>
#include <vector>

#include "index/formats/bwa.hpp"
#include "index/formats/row_files.hpp"
#include "index/sort/sorters.hpp"
#include "surewarp/index.hpp"

namespace surewarp::index {

/// Writes the files of an index under temporary names, on threads of its own.
class IndexWriter {
 public:
  IndexWriter(const Job& job, std::filesystem::path prefix, const Options& options);
  IndexWriter(const IndexWriter&) = delete;
  IndexWriter& operator=(const IndexWriter&) = delete;
  ~IndexWriter();

  [[nodiscard]] u32 sample_interval() const;

  /// The host memory that it takes for slices of this many rows.
  [[nodiscard]] u64 buffer_bytes(u64 rows) const;

  /// Sorts and writes, and returns the files' temporary paths by extension. Refuses at once if
  /// the disk cannot take them all.
  std::map<std::string_view, std::filesystem::path> write(const Reference& reference,
                                                          Sorters& sorters);

  /// `Result::crcs`.
  [[nodiscard]] const std::vector<u32>& crcs() const { return crcs_; }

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
  [[nodiscard]] ByteSink sink_of(std::string_view extension);
  void write_reference(const Reference& reference);
  void write_for_nvbwt(const Reference& reference, Sorters& sorters);

  /// Fills and finishes `row_files_`.
  Summary write_rows(const Text& text, Sorters& sorters);
  void add(Slice& slice);
  void add_to_crc(const u64* words, u64 first, u64 count);

  [[nodiscard]] bool keeps_pac() const;
  void remove_stale(std::string_view extension);

  const Job& job_;
  std::filesystem::path prefix_;
  bool bwa_;
  bool mem2_;
  bool nvbwt_;
  NvbwtOptions nvbwt_options_;
  std::vector<u32> crcs_;
  std::vector<std::string_view> extensions_;  // in the order of installing
  std::map<std::string_view, OutputFile> files_;
  std::vector<std::unique_ptr<RowFile>> row_files_;
  std::deque<Delivery> deliveries_;
};

}  // namespace surewarp::index
