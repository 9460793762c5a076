#pragma once

#include <filesystem>
#include <map>
#include <string_view>

#include "core/job.hpp"

namespace surewarp::index {

/// The host memory that `verify_files` takes for a genome of this many bases.
constexpr u64 verify_bytes(u64 bases, bool with_mem2) { return bases / 4 * (with_mem2 ? 14 : 7); }

/// `verify` for the files at these paths, by extension. A format is checked if its BWT is named.
void verify_files(const Job& job, const std::map<std::string_view, std::filesystem::path>& paths);

}  // namespace surewarp::index
