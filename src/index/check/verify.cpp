// The check of a finished index. It reads only the files, and shares no code with what wrote them.
//
// Once the stored counts are known to be right, stepping from a row to that of the suffix one base
// earlier permutes the rows. A walk from each sampled row to the next must spell the text backwards
// and arrive at the sampled position. If the steps add up to the number of rows, every row has been
// met at its own position, and the rows' first bases ascend: they are the sorted suffixes.

#include "index/check/verify.hpp"

#include <atomic>
#include <vector>

#include "core/text.hpp"
#include "index/check/stored_nvbwt.hpp"
#include "io/input.hpp"

namespace surewarp::index {
namespace {

namespace fs = std::filesystem;
using stored::require;

/// The first `count` words of the next line, as numbers.
std::vector<u64> read_numbers(io::Input& input, u64 count, std::string_view fault) {
  const auto words = split(input.read_line().value_or(""));
  require(words.size() == 3, fault);
  std::vector<u64> numbers;
  for (u64 i = 0; i < count; ++i) {
    const auto number = parse_number<u64>(words[i]);
    require(number && *number < u64{1} << 60, fault);
    numbers.push_back(number.value_or(0));
  }
  return numbers;
}

/// Checks that the records tile the bases and hold their holes; returns the number of bases.
u64 check_tables(const fs::path& ann_path, const fs::path& amb_path) {
  constexpr std::string_view kBadAnn = ".ann does not list records that follow one another";
  constexpr std::string_view kBadAmb = ".amb does not fit .ann";
  io::Input ann = io::Input::open(ann_path);
  io::Input amb = io::Input::open(amb_path);
  const auto totals = read_numbers(ann, 2, kBadAnn);
  const auto amb_totals = read_numbers(amb, 3, kBadAmb);
  require(totals[0] == amb_totals[0] && totals[1] == amb_totals[1], kBadAmb);
  u64 end = 0;
  u64 holes = 0;
  for (u64 i = 0; i < totals[1]; ++i) {
    require(split(ann.read_line().value_or("")).size() >= 2, kBadAnn);
    const auto record = read_numbers(ann, 3, kBadAnn);
    require(record[0] == end, kBadAnn);
    u64 hole_end = end;
    end += record[1];
    holes += record[2];
    for (u64 j = 0; j < record[2]; ++j) {
      const auto hole = read_numbers(amb, 2, kBadAmb);
      require(hole[0] >= hole_end && hole[1] > 0 && hole[0] + hole[1] <= end, kBadAmb);
      hole_end = hole[0] + hole[1];
    }
  }
  require(end == totals[0] && end > 0 && !ann.read_line(), kBadAnn);
  require(holes == amb_totals[2] && !amb.read_line(), kBadAmb);
  return end;
}

struct Walker {
  u64 row;
  u64 position;
  bool arrived;  ///< at the next sampled row
};

/// Moves to the suffix that starts one base earlier; from the whole text, to the empty suffix.
template <class Rows>
Walker step(const stored::Bases& bases, const Rows& rows, const Walker& from) {
  require((from.row == rows.primary()) == (from.position == 0),
          "the primary row is not that of the whole text");
  if (from.position == 0) return {0, bases.length(), true};
  const u64 base = rows.base_in(from.row);
  require(base == bases.at(from.position - 1),
          "the BWT and its samples do not spell the packed bases");
  const u64 row = rows.smaller(base) + rows.count_through(base, from.row);
  return {row, from.position - 1, row % Rows::kInterval == 0};
}

/// Walks from samples [begin, end), several at a time so that their cache misses overlap.
/// Returns the number of steps.
template <class Rows>
u64 walk(const stored::Bases& bases, const Rows& rows, u64 begin, u64 end) {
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
        fetch_ahead(walker = step(bases, rows, walker));
        ++steps;
        ++i;
      }
    }
  }
  return steps;
}

template <class Rows>
void check_rows(const Job& job, const stored::Bases& bases, const Rows& rows) {
  const u64 count = bases.length() + 1;
  std::atomic<u64> steps{0};
  parallel_ranges(job.threads(), divide_up(count, Rows::kInterval), 16 * kKiB,
                  [&](u64 begin, u64 end) {
                    job.progress("verifying", steps += walk(bases, rows, begin, end), count);
                  });
  require(steps == count, "the walks from the samples miss some rows");
}

void check_0123(const Job& job, const stored::Bases& bases, const fs::path& path) {
  const stored::Loaded codes(job, path, bases.length(), ".0123");
  parallel_ranges(job.threads(), bases.length(), kMiB, [&](u64 begin, u64 end) {
    for (u64 i = begin; i < end; ++i)
      require(codes.byte(i) == bases.at(i), ".0123 differs from .pac");
  });
}

void check_nvbwt(const Job& job, const IndexPaths& paths, u64 count) {
  const auto load = [&](std::string_view extension) {
    return stored::Bases(job, paths.at(extension), extension, count, stored::Bases::Strands::one);
  };
  const bool in_words = paths.contains(".wpac");
  const stored::Bases forward = load(in_words ? ".wpac" : ".pac");
  const stored::Bases reversed = load(in_words ? ".rwpac" : ".rpac");
  parallel_ranges(job.threads(), count, kMiB, [&](u64 begin, u64 end) {
    for (u64 i = begin; i < end; ++i) {
      require(forward.at(i) == reversed.at(count - 1 - i),
              "the reversed bases differ from the forward ones");
    }
  });
  check_rows(job, forward, stored::NvbwtRows(job, paths.at(".bwt"), paths.at(".sa"), count));
  check_rows(job, reversed, stored::NvbwtRows(job, paths.at(".rbwt"), paths.at(".rsa"), count));
}

}  // namespace

IndexPaths find_index(const fs::path& prefix) {
  IndexPaths paths;
  const auto add = [&](std::initializer_list<std::string_view> extensions) {
    for (const std::string_view extension : extensions)
      paths[extension] = fs::path(prefix) += extension;
  };
  const auto has = [&](std::string_view extension) {
    std::error_code unreadable;
    return fs::exists(fs::path(prefix) += extension, unreadable);
  };
  add({".ann", ".amb"});
  if (has(".rbwt")) {
    add({".sa", ".bwt", ".rsa", ".rbwt"});
    has(".wpac") ? add({".wpac", ".rwpac"}) : add({".pac", ".rpac"});
    return paths;
  }
  add({".pac"});
  if (has(".bwt.2bit.64")) add({".0123", ".bwt.2bit.64"});
  if (has(".bwt") || !has(".bwt.2bit.64")) add({".sa", ".bwt"});
  return paths;
}

void verify_files(const Job& job, const IndexPaths& paths) {
  const u64 count = check_tables(paths.at(".ann"), paths.at(".amb"));
  if (paths.contains(".rbwt")) {
    check_nvbwt(job, paths, count);
    return;
  }
  const stored::Bases bases(job, paths.at(".pac"), ".pac", count, stored::Bases::Strands::both);
  if (paths.contains(".bwt")) {
    check_rows(job, bases, stored::BwaRows(job, paths.at(".bwt"), paths.at(".sa"), bases.length()));
  }
  if (paths.contains(".bwt.2bit.64")) {
    check_0123(job, bases, paths.at(".0123"));
    check_rows(job, bases, stored::Mem2Rows(job, paths.at(".bwt.2bit.64"), bases.length()));
  }
}

}  // namespace surewarp::index
