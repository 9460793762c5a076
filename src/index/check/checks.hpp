#pragma once

// The checks of finished indexes. They read only the files, and share no code with the sort or the
// writers. Each throws `ErrorKind::check` unless the files index their own packed bases.

#include <filesystem>
#include <map>
#include <string_view>

#include "core/job.hpp"

namespace surewarp::index {

/// The files of an index, by extension.
using IndexPaths = std::map<std::string_view, std::filesystem::path>;

namespace check {

void check_bwa(const Job& job, const IndexPaths& paths);
void check_bwa_mem2(const Job& job, const IndexPaths& paths);
void check_nvbwt(const Job& job, const IndexPaths& paths);

}  // namespace check
}  // namespace surewarp::index
