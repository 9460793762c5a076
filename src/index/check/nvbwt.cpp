// Checks nvBWT's index. Numbers have 32 bits, and the primary row has no symbol.
//
//   .bwt, .rbwt  primary row | C[1] to C[4] | 16 symbols a number, the first on top
//   .sa, .rsa    primary row | 4 unused numbers | interval | length | samples from the second on

#include <array>

#include "index/check/lf_walk.hpp"

namespace surewarp::index::check {
namespace {

constexpr u64 kSymbolsAt = 20;
constexpr u64 kIntervalAt = 20;
constexpr u64 kLengthAt = kIntervalAt + 4;
constexpr u64 kSamplesAt = kLengthAt + 4;

/// The files hold no running counts, so those are made here.
class NvbwtRows {
 public:
  static constexpr u64 kInterval = 16;

  NvbwtRows(const Job& job, const IndexPaths& paths, std::string_view bwt, std::string_view sa,
            u64 length)
      : length_(length),
        sa_(job, paths, sa, sample_at(length / kInterval + 1)),
        bwt_(job, paths, bwt, kSymbolsAt + 4 * divide_up(length, 16), kSymbolsAt) {
    require(word(sa_, 0) == primary() && word(sa_, kIntervalAt) == kInterval &&
                word(sa_, kLengthAt) == length && primary() <= length,
            "the headers of the samples and the BWT do not fit");
    require_host_memory(length / 4, "verifying the index");
    before_ = host_array<std::array<u32, 4>>(divide_up(length, kBlock) + 1);
    for (u64 first = 0; first < length; first += kBlock) {
      for (u64 base = 0; base < 4; ++base) {
        before_[first / kBlock + 1][base] =
            count_symbols(base, std::min(first + kBlock, length) - 1);
      }
    }
    for (u64 base = 0; base < 4; ++base) {
      require(c_of(base + 1) == c_of(base) + count_symbols(base, length - 1), kBadCount);
    }
  }

  [[nodiscard]] u64 primary() const { return word(bwt_, 0); }
  [[nodiscard]] u64 c_of(u64 base) const { return base > 0 ? word(bwt_, 4 * base) : 0; }

  [[nodiscard]] u64 base_in(u64 row) const {
    const u64 symbol = symbol_of(row);
    return (word(bwt_, kSymbolsAt + symbol / 16 * 4) >> (30 - 2 * (symbol % 16))) & 3;
  }

  [[nodiscard]] u64 occ(u64 base, u64 row) const { return count_symbols(base, symbol_of(row)); }

  [[nodiscard]] u64 sample(u64 index) const {
    return index > 0 ? word(sa_, sample_at(index)) : length_;
  }

  void fetch_row(u64 row) const {
    fetch_line(bwt_.at(kSymbolsAt + symbol_of(row) / 4));
    fetch_line(&before_[symbol_of(row) / kBlock]);
  }
  void fetch_sample(u64 index) const { fetch_line(sa_.at(sample_at(index))); }

 private:
  static constexpr u64 kBlock = 64;

  static u32 word(const Loaded& file, u64 offset) { return static_cast<u32>(file.number(offset)); }
  static u64 sample_at(u64 index) { return kSamplesAt + 4 * index - 4; }

  [[nodiscard]] u64 symbol_of(u64 row) const { return row > primary() ? row - 1 : row; }

  /// How often `base` is among symbols 0 to `last`.
  [[nodiscard]] u32 count_symbols(u64 base, u64 last) const {
    constexpr u32 kEvenBits = 0x5555'5555;
    u32 count = before_[last / kBlock][base];
    for (u64 i = last / kBlock * (kBlock / 16); i <= last / 16; ++i) {
      const u32 equal_bits =
          ~(word(bwt_, kSymbolsAt + 4 * i) ^ (static_cast<u32>(base) * kEvenBits));
      const u32 counted = i < last / 16 ? ~0U : ~0U << (30 - 2 * (last % 16));
      count += std::popcount(equal_bits & (equal_bits >> 1) & kEvenBits & counted);
    }
    return count;
  }

  u64 length_;
  Loaded sa_;
  Loaded bwt_;
  Array<std::array<u32, 4>> before_;  // the counts in the earlier blocks
};

}  // namespace

void check_nvbwt(const Job& job, const IndexPaths& paths) {
  const u64 count = check_ann_and_amb(paths);
  const bool in_words = paths.contains(".wpac");
  const Bases forward(job, paths, in_words ? ".wpac" : ".pac", count, Bases::Strands::one);
  const Bases reversed(job, paths, in_words ? ".rwpac" : ".rpac", count, Bases::Strands::one);
  parallel_ranges(job.threads(), count, kMiB, [&](u64 begin, u64 end) {
    job.poll();
    for (u64 i = begin; i < end; ++i) {
      require(forward.at(i) == reversed.at(count - 1 - i),
              "the reversed bases differ from the forward ones");
    }
  });
  check_rows(job, forward, NvbwtRows(job, paths, ".bwt", ".sa", count));
  check_rows(job, reversed, NvbwtRows(job, paths, ".rbwt", ".rsa", count));
}

}  // namespace surewarp::index::check
