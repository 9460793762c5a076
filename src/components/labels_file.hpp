#pragma once

#include "core/file.hpp"
#include "core/job.hpp"
#include "surewarp/components.hpp"

namespace surewarp::components {

/// It is opened before the work, so that a bad path or a full disk is known at once.
class LabelsFile {
 public:
  LabelsFile(const std::filesystem::path& path, u64 vertices);

  /// Text has a line for each vertex: its id, counted from `first_id`, a tab and its label.
  void write(const Job& job, const Result& result, u64 first_id);

 private:
  OutputFile file_;
  bool is_array_;
};

}  // namespace surewarp::components
