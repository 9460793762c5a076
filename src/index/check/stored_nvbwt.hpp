#pragma once

#include <array>

#include "index/check/stored.hpp"

namespace surewarp::index::stored {

/// nvBWT's .bwt and .sa, or .rbwt and .rsa, with the members of `BwaRows`. The files hold no
/// running counts, so those are made here.
class NvbwtRows {
 public:
  static constexpr u64 kInterval = 16;

  NvbwtRows(const Job& job, const fs::path& bwt, const fs::path& sa, u64 length)
      : length_(length),
        sa_(job, sa, 28 + 4 * (length / kInterval), "each of .sa and .rsa"),
        bwt_(job, bwt, 20 + 4 * divide_up(length, 16), "each of .bwt and .rbwt", 20) {
    require(word(sa_, 0) == primary() && word(sa_, 5) == kInterval && word(sa_, 6) == length &&
                primary() <= length,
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
      require(smaller(base + 1) == smaller(base) + count_symbols(base, length - 1), kBadCount);
    }
  }

  [[nodiscard]] u64 primary() const { return word(bwt_, 0); }
  [[nodiscard]] u64 smaller(u64 base) const { return base > 0 ? word(bwt_, base) : 0; }

  [[nodiscard]] u64 base_in(u64 row) const {
    const u64 symbol = symbol_of(row);
    return (word(bwt_, 5 + symbol / 16) >> (30 - 2 * (symbol % 16))) & 3;
  }

  [[nodiscard]] u64 count_through(u64 base, u64 row) const {
    return count_symbols(base, symbol_of(row));
  }

  [[nodiscard]] u64 sample(u64 index) const { return index > 0 ? word(sa_, 6 + index) : length_; }

  void fetch_row(u64 row) const {
    fetch_line(bwt_.at(20 + symbol_of(row) / 4));
    fetch_line(&before_[symbol_of(row) / kBlock]);
  }
  void fetch_sample(u64 index) const { fetch_line(sa_.at(24 + 4 * index)); }

 private:
  static constexpr u64 kBlock = 64;

  static u32 word(const Loaded& file, u64 index) {
    return static_cast<u32>(file.number(4 * index));
  }

  [[nodiscard]] u64 symbol_of(u64 row) const { return row > primary() ? row - 1 : row; }

  /// How often `base` is among symbols 0 to `last`.
  [[nodiscard]] u32 count_symbols(u64 base, u64 last) const {
    constexpr u32 kEvenBits = 0x5555'5555;
    u32 count = before_[last / kBlock][base];
    for (u64 i = last / kBlock * (kBlock / 16); i <= last / 16; ++i) {
      const u32 equal_bits = ~(word(bwt_, 5 + i) ^ (static_cast<u32>(base) * kEvenBits));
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

}  // namespace surewarp::index::stored
