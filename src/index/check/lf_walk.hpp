#pragma once

// Proves a BWT and its sampled suffix array right for a text, by the LF mapping (Ferragina and
// Manzini, "Opportunistic data structures with applications", 2000): if the suffix in `row` follows
// `base`, the suffix one base earlier is in row C[base] + occ(base, row).
//
// Once the stored counts are known to be right, LF permutes the rows. A walk from each sampled row
// to the next must spell the text backwards and arrive at the sampled position. If the steps add up
// to the number of rows, every row has been met at its own position, and the rows' first bases
// ascend: they are the sorted suffixes.
//
// Each format has a class `Rows`, whose constructor checks the stored counts. Its members are:
//   kInterval       every how many rows the suffix array is sampled
//   primary()       the row of the whole text
//   base_in(row)    the base before the suffix in a row that is not the primary one
//   c_of(base)      C[base]: how many bases of the text are below `base`
//   occ(base, row)  how many of rows 0 to `row` hold `base`
//   sample(index)   the position of the suffix in row `index` * kInterval
//   fetch_row(row), fetch_sample(index)  bring what those read into the cache

#include <atomic>
#include <vector>

#include "index/check/stored.hpp"

namespace surewarp::index::check {

inline constexpr std::string_view kBadCount =
    "a count in the BWT does not fit the symbols before it";

struct Walker {
  u64 row;
  u64 position;
  bool arrived;  ///< at the next sampled row
};

/// Moves to the suffix that starts one base earlier; from the whole text, to the empty suffix.
template <class Rows>
Walker lf_step(const Bases& bases, const Rows& rows, const Walker& from) {
  require((from.row == rows.primary()) == (from.position == 0),
          "the primary row is not that of the whole text");
  if (from.position == 0) return {0, bases.length(), true};
  const u64 base = rows.base_in(from.row);
  require(base == bases.at(from.position - 1),
          "the BWT and its samples do not spell the packed bases");
  const u64 row = rows.c_of(base) + rows.occ(base, from.row);
  return {row, from.position - 1, row % Rows::kInterval == 0};
}

/// Walks from samples [begin, end), several at a time so that their cache misses overlap.
/// Returns the number of steps.
template <class Rows>
u64 walk(const Bases& bases, const Rows& rows, u64 begin, u64 end) {
  constexpr u64 kAtOnce = 16;
  const auto fetch_ahead = [&](const Walker& walker) {
    walker.arrived ? rows.fetch_sample(walker.row / Rows::kInterval) : rows.fetch_row(walker.row);
    if (walker.position > 0) bases.fetch(walker.position - 1);
  };
  std::vector<Walker> walkers;
  u64 steps = 0;
  while (begin < end || !walkers.empty()) {
    for (; begin < end && walkers.size() < kAtOnce; ++begin) {
      require(rows.sample(begin) <= bases.length(), "a sampled position is past the end");
      fetch_ahead(walkers.emplace_back(Walker{begin * Rows::kInterval, rows.sample(begin), false}));
    }
    for (u64 i = 0; i < walkers.size();) {
      Walker& walker = walkers[i];
      if (walker.arrived) {
        require(rows.sample(walker.row / Rows::kInterval) == walker.position,
                "a sampled position is wrong");
        walker = walkers.back();
        walkers.pop_back();
      } else {
        fetch_ahead(walker = lf_step(bases, rows, walker));
        ++steps;
        ++i;
      }
    }
  }
  return steps;
}

template <class Rows>
void check_rows(const Job& job, const Bases& bases, const Rows& rows) {
  const u64 count = bases.length() + 1;
  std::atomic<u64> steps{0};
  parallel_ranges(job.threads(), divide_up(count, Rows::kInterval), 16 * kKiB,
                  [&](u64 begin, u64 end) {
                    job.progress("verifying", steps += walk(bases, rows, begin, end), count);
                  });
  require(steps == count, "the walks from the samples miss some rows");
}

}  // namespace surewarp::index::check
