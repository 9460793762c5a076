// Checks bwa's index. Numbers have 64 bits, and the primary row has no symbol.
//
//   .bwt  primary row | C[1] to C[4] | blocks of 4 counts and 128 symbols | 4 total counts
//   .sa   primary row | C[1] to C[4] | interval | length | the samples from the second on

#include "index/check/lf_walk.hpp"

namespace surewarp::index::check {
namespace {

constexpr u64 kHeaderBytes = 40;
constexpr u64 kBlocksAt = kHeaderBytes;
constexpr u64 kCountsBytes = 32;
constexpr u64 kBlockSymbols = 128;
constexpr u64 kBlockBytes = kCountsBytes + kBlockSymbols / 4;
constexpr u64 kIntervalAt = kHeaderBytes;
constexpr u64 kLengthAt = kIntervalAt + 8;
constexpr u64 kSamplesAt = kLengthAt + 8;

class BwaRows {
 public:
  static constexpr u64 kInterval = 32;

  BwaRows(const Job& job, const IndexPaths& paths, u64 length)
      : length_(length),
        totals_at_(kBlocksAt + kCountsBytes * divide_up(length, kBlockSymbols) +
                   4 * divide_up(length, 16)),
        sa_(job, paths, ".sa", sample_at(length / kInterval + 1)),
        bwt_(job, paths, ".bwt", totals_at_ + kCountsBytes, kBlocksAt) {
    require(std::memcmp(sa_.at(0), bwt_.at(0), kHeaderBytes) == 0 &&
                sa_.number(kIntervalAt) == kInterval && sa_.number(kLengthAt) == length &&
                primary() <= length,
            "the headers of .sa and .bwt do not fit");
    const auto last_symbols = static_cast<u32>(bwt_.number(totals_at_ - 4));
    require(length % 16 == 0 || last_symbols << (2 * (length % 16)) == 0,
            ".bwt has symbols past its end");
    parallel_ranges(job.threads(), length, 8 * kMiB, [&](u64 begin, u64 end) {
      for (u64 first = begin; first < end; first += kBlockSymbols)
        check_block(std::min(first + kBlockSymbols, end));
    });
    for (u64 base = 0; base < 4; ++base) {
      require(bwt_.number(kBlocksAt + 8 * base) == 0 &&
                  c_of(base + 1) == c_of(base) + bwt_.number(totals_at_ + 8 * base),
              kBadCount);
    }
  }

  [[nodiscard]] u64 primary() const { return bwt_.number(0); }

  [[nodiscard]] u64 c_of(u64 base) const { return base > 0 ? bwt_.number(8 * base) : 0; }

  [[nodiscard]] u64 base_in(u64 row) const {
    const u64 symbol = symbol_of(row);
    return (symbols(symbol, symbol % kBlockSymbols / 32) >> (62 - 2 * (symbol % 32))) & 3;
  }

  [[nodiscard]] u64 occ(u64 base, u64 row) const { return count_symbols(base, symbol_of(row)); }

  [[nodiscard]] u64 sample(u64 index) const {
    return index > 0 ? sa_.number(sample_at(index)) : length_;
  }

  void fetch_row(u64 row) const { fetch_line(bwt_.at(block_at(symbol_of(row)))); }
  void fetch_sample(u64 index) const { fetch_line(sa_.at(sample_at(index))); }

 private:
  [[nodiscard]] u64 symbol_of(u64 row) const { return row > primary() ? row - 1 : row; }

  static u64 block_at(u64 symbol) { return kBlocksAt + symbol / kBlockSymbols * kBlockBytes; }
  static u64 sample_at(u64 index) { return kSamplesAt + 8 * index - 8; }

  /// The `word`th 32 symbols of the block that holds `symbol`, the first on top.
  [[nodiscard]] u64 symbols(u64 symbol, u64 word) const {
    return std::rotl(bwt_.number(block_at(symbol) + kCountsBytes + 8 * word), 32);
  }

  /// How often `base` is among symbols 0 to `last`.
  [[nodiscard]] u64 count_symbols(u64 base, u64 last) const {
    constexpr u64 kEvenBits = 0x5555'5555'5555'5555;
    u64 count = bwt_.number(block_at(last) + 8 * base);
    for (u64 word = 0; word < 4; ++word) {
      const u64 equal_bits = ~(symbols(last, word) ^ (base * kEvenBits));
      const u64 whole = word < last % kBlockSymbols / 32 ? ~u64{0} : 0;
      const u64 part = word == last % kBlockSymbols / 32 ? ~u64{0} << (62 - 2 * (last % 32)) : 0;
      count += std::popcount(equal_bits & (equal_bits >> 1) & kEvenBits & (whole | part));
    }
    return count;
  }

  /// The block that ends before symbol `end` must add up to the counts that follow it.
  void check_block(u64 end) const {
    const u64 next_at = end < length_ ? block_at(end) : totals_at_;
    for (u64 base = 0; base < 4; ++base) {
      require(count_symbols(base, end - 1) == bwt_.number(next_at + 8 * base), kBadCount);
    }
  }

  u64 length_;
  u64 totals_at_;
  Loaded sa_;
  Loaded bwt_;
};

}  // namespace

void check_bwa(const Job& job, const IndexPaths& paths) {
  const Bases bases(job, paths, ".pac", check_ann_and_amb(paths), Bases::Strands::both);
  check_rows(job, bases, BwaRows(job, paths, bases.length()));
}

}  // namespace surewarp::index::check
