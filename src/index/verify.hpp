#pragma once

#include <array>
#include <filesystem>

#include "core/job.hpp"

namespace surewarp::index {

/// The host memory that `verify_files` takes for a genome of this many bases.
constexpr u64 verify_bytes(u64 bases) { return bases + bases / 2 + bases / 4; }

/// `verify` for the files at these paths: .pac, .ann, .amb, .sa and .bwt.
void verify_files(const Job& job, const std::array<std::filesystem::path, 5>& paths);

}  // namespace surewarp::index
