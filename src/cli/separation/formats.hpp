#pragma once

// What `separation` and its subcommands write, in the original's formats where it has one.

#include "core/job.hpp"
#include "core/os/file.hpp"
#include "surewarp/separation.hpp"

namespace surewarp::cli {

/// The original's tagged lines; if `brief`, only those that the project's validator reads.
[[nodiscard]] std::string result_lines(std::span<const separation::Result> results, u64 set_size,
                                       bool brief = false);

[[nodiscard]] std::string describe(const separation::Fit& best, u32 starts);

/// A table with a row for each number of streams.
[[nodiscard]] std::string describe(const separation::StreamCounts& counts);

// Each of these commits its file.

void write_likelihoods(OutputFile& file, std::span<const separation::Result> results);
void write_membership(const Job& job, OutputFile& file, const std::vector<separation::Star>& stars,
                      std::span<const double> membership);

/// Returns the summary.
[[nodiscard]] std::string write_separation(const Job& job, OutputFile& file,
                                           const std::vector<separation::SeparatedStar>& stars,
                                           u64 stream_count);

void write_stars(const Job& job, OutputFile& file, const std::vector<separation::Star>& stars);

}  // namespace surewarp::cli
