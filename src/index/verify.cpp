// The check of a finished index. It reads only the files, and shares no code with what wrote them.
//
// Once the stored counts are known to be right, stepping from a row to that of the suffix one base
// earlier permutes the rows. A walk from each sampled row to the next must spell the text backwards
// and arrive at the sampled position. If the steps add up to the number of rows, every row has been
// met at its own position, and the rows' first bases ascend: they are the sorted suffixes.

#include "index/verify.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <string>
#include <vector>

#include "core/errors.hpp"
#include "core/file.hpp"
#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "io/input.hpp"

namespace surewarp::index {
namespace {

namespace fs = std::filesystem;

constexpr u64 kInterval = 32;

void require(bool holds, std::string_view fault) {
  if (!holds) throw check_error("the index is wrong: {}", fault);
}

/// The bytes of a file, placed so that byte `aligned` starts a cache line, and 64 zeros.
class Loaded {
 public:
  Loaded(const Job& job, const fs::path& path, u64 size, std::string_view extension,
         u64 aligned = 0)
      : lead_((64 - aligned) % 64) {
    const InputFile file(path);
    const std::string fault = fmt::format("{} should have {} bytes", extension, size);
    require(file.size() == size, fault);
    memory_ = host_array<char>(lead_ + size + 64);
    parallel_ranges(job.threads(), size, 16 * kMiB, [&](u64 begin, u64 end) {
      require(file.read_at(begin, {&memory_[lead_ + begin], end - begin}) == end - begin, fault);
    });
  }

  [[nodiscard]] const char* at(u64 offset) const { return &memory_[lead_ + offset]; }
  [[nodiscard]] u64 byte(u64 offset) const { return static_cast<u8>(*at(offset)); }
  [[nodiscard]] u64 number(u64 offset) const {
    u64 value = 0;
    std::memcpy(&value, at(offset), sizeof value);
    return value;
  }

 private:
  u64 lead_;
  Array<char> memory_;
};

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

class Index {
 public:
  Index(const Job& job, const std::array<fs::path, 5>& paths, u64 bases)
      : length_(2 * bases),
        totals_at_(40 + 32 * divide_up(length_, 128) + 4 * divide_up(length_, 16)),
        pac_(job, paths[0], bases / 4 + 2, ".pac"),
        sa_(job, paths[3], 56 + 8 * (length_ / kInterval), ".sa"),
        bwt_(job, paths[4], totals_at_ + 32, ".bwt", 40),
        primary_(bwt_.number(0)) {
    require(pac_.byte(bases / 4 + 1) == bases % 4 &&
                (pac_.byte(bases / 4) & (0xFF >> (2 * (bases % 4)))) == 0,
            "the end of .pac does not fit .ann");
    require(std::memcmp(sa_.at(0), bwt_.at(0), 40) == 0 && sa_.number(40) == kInterval &&
                sa_.number(48) == length_ && primary_ <= length_,
            "the headers of .sa and .bwt do not fit");
    const auto last_symbols = static_cast<u32>(bwt_.number(totals_at_ - 4));
    require(length_ % 16 == 0 || last_symbols << (2 * (length_ % 16)) == 0,
            ".bwt has symbols past its end");
  }

  [[nodiscard]] u64 rows() const { return length_ + 1; }

  void check_counts(const Job& job) {
    constexpr std::string_view kFault = "a count in .bwt does not fit the symbols before it";
    parallel_ranges(job.threads(), length_, 8 * kMiB, [&](u64 begin, u64 end) {
      for (u64 first = begin; first < end; first += 128) {
        const u64 size = std::min<u64>(128, end - first);
        const u64 next_at = first + size < length_ ? block_at(first + size) : totals_at_;
        for (u64 base = 0; base < 4; ++base) {
          require(count_through(base, first + size - 1) == bwt_.number(next_at + 8 * base), kFault);
        }
      }
    });
    u64 smaller = 0;
    for (u64 base = 0; base < 4; ++base) {
      smaller_.at(base) = smaller;
      smaller += bwt_.number(totals_at_ + 8 * base);
      require(bwt_.number(40 + 8 * base) == 0 && bwt_.number(8 + 8 * base) == smaller, kFault);
    }
  }

  /// Walks from samples [begin, end), several at a time so that their cache misses overlap.
  /// Returns the number of steps.
  [[nodiscard]] u64 walk(u64 begin, u64 end) const {
    constexpr u64 kAtOnce = 16;
    std::vector<Walker> walkers;
    u64 steps = 0;
    while (begin < end || !walkers.empty()) {
      for (; begin < end && walkers.size() < kAtOnce; ++begin) {
        walkers.push_back({begin * kInterval, sample(begin), false});
        require(walkers.back().position <= length_, "a position in .sa is past the end");
        fetch_ahead(walkers.back());
      }
      for (u64 i = 0; i < walkers.size();) {
        Walker& walker = walkers[i];
        if (walker.arrived) {
          require(sample(walker.row / kInterval) == walker.position, ".sa has a wrong position");
          walker = walkers.back();
          walkers.pop_back();
        } else {
          step(walker);
          fetch_ahead(walker);
          ++steps;
          ++i;
        }
      }
    }
    return steps;
  }

 private:
  struct Walker {
    u64 row;
    u64 position;
    bool arrived;
  };

  static u64 block_at(u64 symbol) { return 40 + symbol / 128 * 64; }

  /// The `word`th 32 symbols of the block that holds `symbol`, the first on top.
  [[nodiscard]] u64 symbols(u64 symbol, u64 word) const {
    return std::rotl(bwt_.number(block_at(symbol) + 32 + 8 * word), 32);
  }

  /// How often `base` is among symbols 0 to `last`.
  [[nodiscard]] u64 count_through(u64 base, u64 last) const {
    constexpr u64 kEvenBits = 0x5555'5555'5555'5555;
    u64 count = bwt_.number(block_at(last) + 8 * base);
    for (u64 word = 0; word < 4; ++word) {
      const u64 equal_bits = ~(symbols(last, word) ^ (base * kEvenBits));
      const u64 whole = word < last % 128 / 32 ? ~u64{0} : 0;
      const u64 part = word == last % 128 / 32 ? ~u64{0} << (62 - 2 * (last % 32)) : 0;
      count += std::popcount(equal_bits & (equal_bits >> 1) & kEvenBits & (whole | part));
    }
    return count;
  }

  [[nodiscard]] u64 sample(u64 index) const {
    return index == 0 ? length_ : sa_.number(48 + 8 * index);
  }

  [[nodiscard]] u64 on_forward_strand(u64 position) const {
    return std::min(position, length_ - 1 - position);
  }

  [[nodiscard]] u64 text_at(u64 position) const {
    const u64 forward = on_forward_strand(position);
    const u64 base = (pac_.byte(forward / 4) >> (6 - 2 * (forward % 4))) & 3;
    return forward == position ? base : 3 - base;
  }

  void fetch_ahead(const Walker& walker) const {
    __builtin_prefetch(walker.arrived
                           ? sa_.at(48 + 8 * (walker.row / kInterval))
                           : bwt_.at(block_at(walker.row - (walker.row > primary_ ? 1 : 0))));
    if (walker.position > 0)
      __builtin_prefetch(pac_.at(on_forward_strand(walker.position - 1) / 4));
  }

  void step(Walker& walker) const {
    require((walker.row == primary_) == (walker.position == 0),
            "the primary row is not that of the whole text");
    if (walker.position == 0) {
      walker = {0, length_, true};
      return;
    }
    const u64 symbol = walker.row - (walker.row > primary_ ? 1 : 0);
    const u64 base = (symbols(symbol, symbol % 128 / 32) >> (62 - 2 * (symbol % 32))) & 3;
    require(base == text_at(--walker.position), ".bwt and .sa do not spell the bases in .pac");
    walker.row = smaller_.at(base) + count_through(base, symbol);
    walker.arrived = walker.row % kInterval == 0;
  }

  u64 length_;
  u64 totals_at_;
  Loaded pac_;
  Loaded sa_;
  Loaded bwt_;
  u64 primary_;
  std::array<u64, 4> smaller_{};  // the number of smaller bases in the text
};

}  // namespace

void verify_files(const Job& job, const std::array<fs::path, 5>& paths) {
  const u64 bases = check_tables(paths[1], paths[2]);
  require(InputFile(paths[0]).size() == bases / 4 + 2, "the size of .pac does not fit .ann");
  require_host_memory(verify_bytes(bases), "verifying the index");
  Index index(job, paths, bases);
  index.check_counts(job);
  std::atomic<u64> steps{0};
  parallel_ranges(job.threads(), divide_up(index.rows(), kInterval), 16 * kKiB,
                  [&](u64 begin, u64 end) {
                    job.progress("verifying", steps += index.walk(begin, end), index.rows());
                  });
  require(steps == index.rows(), "the walks from the samples miss some rows");
}

}  // namespace surewarp::index
