#pragma once

#include <optional>
#include <vector>

#include "core/job.hpp"
#include "core/os/file.hpp"
#include "scan/plan/types.hpp"

namespace surewarp::scan {

/// The format that a file's name stands for, if any.
[[nodiscard]] std::optional<Format> format_by_extension(const std::filesystem::path& path);

/// Writes elements to a file that appears whole or not at all.
class Sink {
 public:
  /// `shape` is missing while the count is unknown.
  Sink(const Job& job, const std::filesystem::path& path, Format format, Type type,
       const std::optional<std::vector<u64>>& shape);

  void write(const void* elements, u64 count);
  void commit();

 private:
  void write_header_once();
  void write_text(const void* elements, u64 count);

  const Job& job_;
  OutputFile file_;
  Format format_;
  Type type_;
  std::string header_;  // until it is written
  bool count_is_known_;
  u64 count_ = 0;
};

}  // namespace surewarp::scan
