#pragma once

// Sorts suffixes on the CPU, whose caches want another shape of work than a GPU does.
//
// The suffixes are counted by their first few bases, which puts each in a *bucket*. A *pass* over
// the text then deals the entries of as many buckets as the workspace holds straight to their
// places, and each bucket is sorted by one thread from start to end. A bucket that is too large for
// that, as in a text of few different words, is left to the batches of batch.hpp.

#include <functional>
#include <span>
#include <string_view>

#include "core/job.hpp"
#include "index/sort/batch.hpp"
#include "index/sort/entry.hpp"

namespace surewarp::index {

/// Receives the entries of consecutive rows, without their keys.
using EntrySink = std::function<void(u64 first_row, std::span<const u64> entries)>;

/// Sorts the `total` suffixes, or cover samples while `order` has no ranks, and gives them to
/// `sink` in order. The row of the whole text is exact too. Progress is reported as `stage`.
void sort_in_buckets(const Job& job, std::string_view stage, const SuffixOrder& order,
                     Workspace workspace, u64 total, ExactRows exact, const EntrySink& sink);

}  // namespace surewarp::index
