#pragma once

#include <filesystem>
#include <map>
#include <string_view>

#include "core/job.hpp"

namespace surewarp::index {

/// The host memory that `verify_files` takes for a genome of this many bases.
constexpr u64 verify_bytes(u64 bases, bool with_mem2) { return bases / 4 * (with_mem2 ? 14 : 7); }

/// The files of an index, by extension.
using IndexPaths = std::map<std::string_view, std::filesystem::path>;

/// The files that each format with a BWT under the prefix should have; bwa's if there is none.
[[nodiscard]] IndexPaths find_index(const std::filesystem::path& prefix);

/// `verify` for these files. A format is checked if its BWT is named.
void verify_files(const Job& job, const IndexPaths& paths);

}  // namespace surewarp::index
