#pragma once

// The files of a finished index, read as the aligners read them. For `verify` alone.

#include <algorithm>
#include <bit>
#include <cstring>
#include <filesystem>
#include <string>

#include "core/errors.hpp"
#include "core/job.hpp"
#include "core/os/file.hpp"
#include "core/os/memory.hpp"
#include "core/parallel.hpp"

namespace surewarp::index::stored {

namespace fs = std::filesystem;

inline void require(bool holds, std::string_view fault) {
  if (!holds) throw check_error("the index is wrong: {}", fault);
}

inline void fetch_line(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // or GCC finds that a caller has no effect, and drops the call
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
    require_host_memory(size, "verifying the index");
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

/// A text, from the file of its packed bases.
class Bases {
 public:
  enum class Strands { one = 1, both = 2 };

  /// `extension` tells bytes (.pac, .rpac) from nvBWT's words (.wpac, .rwpac).
  Bases(const Job& job, const fs::path& path, std::string_view extension, u64 count,
        Strands strands)
      : count_(count),
        length_(count * static_cast<u64>(strands)),
        in_words_(extension.ends_with("wpac")),
        file_(job, path, in_words_ ? 8 + 4 * divide_up(count, 16) : count / 4 + 2, extension) {
    require(in_words_ ? file_.number(0) == count
                      : file_.byte(count / 4 + 1) == count % 4 &&
                            (file_.byte(count / 4) & (0xFF >> (2 * (count % 4)))) == 0,
            fmt::format("the length in {} does not fit .ann", extension));
  }

  [[nodiscard]] u64 length() const { return length_; }

  [[nodiscard]] u64 at(u64 position) const {
    const u64 forward = on_forward_strand(position);
    const u64 base = (file_.byte(offset_of(forward)) >> (6 - 2 * (forward % 4))) & 3;
    return forward == position ? base : 3 - base;
  }

  void fetch(u64 position) const { fetch_line(file_.at(offset_of(on_forward_strand(position)))); }

 private:
  [[nodiscard]] u64 on_forward_strand(u64 position) const {
    return std::min(position, 2 * count_ - 1 - position);
  }

  [[nodiscard]] u64 offset_of(u64 forward) const {
    return in_words_ ? 8 + ((forward / 4) ^ 3) : forward / 4;
  }

  u64 count_;
  u64 length_;
  bool in_words_;
  Loaded file_;
};

inline constexpr std::string_view kBadCount =
    "a count in the BWT does not fit the symbols before it";

/// bwa's .bwt and .sa.
class BwaRows {
 public:
  static constexpr u64 kInterval = 32;

  BwaRows(const Job& job, const fs::path& bwt, const fs::path& sa, u64 length)
      : length_(length),
        totals_at_(40 + 32 * divide_up(length, 128) + 4 * divide_up(length, 16)),
        sa_(job, sa, 56 + 8 * (length / kInterval), ".sa"),
        bwt_(job, bwt, totals_at_ + 32, ".bwt", 40) {
    require(std::memcmp(sa_.at(0), bwt_.at(0), 40) == 0 && sa_.number(40) == kInterval &&
                sa_.number(48) == length && primary() <= length,
            "the headers of .sa and .bwt do not fit");
    const auto last_symbols = static_cast<u32>(bwt_.number(totals_at_ - 4));
    require(length % 16 == 0 || last_symbols << (2 * (length % 16)) == 0,
            ".bwt has symbols past its end");
    parallel_ranges(job.threads(), length, 8 * kMiB, [&](u64 begin, u64 end) {
      for (u64 first = begin; first < end; first += 128) check_block(std::min(first + 128, end));
    });
    for (u64 base = 0; base < 4; ++base) {
      require(bwt_.number(40 + 8 * base) == 0 &&
                  smaller(base + 1) == smaller(base) + bwt_.number(totals_at_ + 8 * base),
              kBadCount);
    }
  }

  [[nodiscard]] u64 primary() const { return bwt_.number(0); }

  /// How many bases of the text are below `base`.
  [[nodiscard]] u64 smaller(u64 base) const { return base > 0 ? bwt_.number(8 * base) : 0; }

  /// The base before the suffix in `row`, which is not the primary one.
  [[nodiscard]] u64 base_in(u64 row) const {
    const u64 symbol = symbol_of(row);
    return (symbols(symbol, symbol % 128 / 32) >> (62 - 2 * (symbol % 32))) & 3;
  }

  /// How many of rows 0 to `row` hold `base`.
  [[nodiscard]] u64 count_through(u64 base, u64 row) const {
    return count_symbols(base, symbol_of(row));
  }

  [[nodiscard]] u64 sample(u64 index) const {
    return index > 0 ? sa_.number(48 + 8 * index) : length_;
  }

  void fetch_row(u64 row) const { fetch_line(bwt_.at(block_at(symbol_of(row)))); }
  void fetch_sample(u64 index) const { fetch_line(sa_.at(48 + 8 * index)); }

 private:
  [[nodiscard]] u64 symbol_of(u64 row) const { return row > primary() ? row - 1 : row; }

  static u64 block_at(u64 symbol) { return 40 + symbol / 128 * 64; }

  /// The `word`th 32 symbols of the block that holds `symbol`, the first on top.
  [[nodiscard]] u64 symbols(u64 symbol, u64 word) const {
    return std::rotl(bwt_.number(block_at(symbol) + 32 + 8 * word), 32);
  }

  /// How often `base` is among symbols 0 to `last`.
  [[nodiscard]] u64 count_symbols(u64 base, u64 last) const {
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

/// bwa-mem2's .bwt.2bit.64, with the members of `BwaRows`.
class Mem2Rows {
 public:
  static constexpr u64 kInterval = 8;

  Mem2Rows(const Job& job, const fs::path& path, u64 length)
      : rows_(length + 1),
        high_at_(block_at(rows_) + 64),
        low_at_(high_at_ + length / kInterval + 1),
        primary_at_(low_at_ + 4 * (length / kInterval + 1)),
        file_(job, path, primary_at_ + 8, ".bwt.2bit.64", 48) {
    require(file_.number(0) == rows_ && primary() < rows_ && sample(0) == length && smaller(0) == 0,
            "the header of .bwt.2bit.64 does not fit .ann");
    parallel_ranges(job.threads(), rows_ + 1, 8 * kMiB, [&](u64 begin, u64 end) {
      for (u64 first = begin; first < end; first += 64) check_block(first);
    });
    for (u64 base = 0; base < 4; ++base) {
      require(file_.number(48 + 8 * base) == 0 &&
                  smaller(base + 1) == smaller(base) + count_through(base, rows_),
              kBadCount);
    }
  }

  [[nodiscard]] u64 primary() const { return file_.number(primary_at_); }
  [[nodiscard]] u64 smaller(u64 base) const { return file_.number(8 + 8 * base); }

  [[nodiscard]] u64 base_in(u64 row) const {
    const auto holds = [&](u64 base) { return (mask(base, row) >> (63 - row % 64)) & 1; };
    return holds(1) + 2 * holds(2) + 3 * holds(3);
  }

  [[nodiscard]] u64 count_through(u64 base, u64 row) const {
    return file_.number(block_at(row) + 8 * base) +
           std::popcount(mask(base, row) >> (63 - row % 64));
  }

  [[nodiscard]] u64 sample(u64 index) const {
    return (file_.byte(high_at_ + index) << 32) |
           static_cast<u32>(file_.number(low_at_ + 4 * index));
  }

  void fetch_row(u64 row) const { fetch_line(file_.at(block_at(row))); }
  void fetch_sample(u64 index) const {
    fetch_line(file_.at(high_at_ + index));
    fetch_line(file_.at(low_at_ + 4 * index));
  }

 private:
  static u64 block_at(u64 row) { return 48 + row / 64 * 64; }

  [[nodiscard]] u64 mask(u64 base, u64 row) const {
    return file_.number(block_at(row) + 32 + 8 * base);
  }

  /// Each row but the primary one must be in one mask, and the counts must add up.
  void check_block(u64 first) const {
    const bool is_last = rows_ - first < 64;
    u64 unclaimed = is_last ? ~(~u64{0} >> (rows_ - first)) : ~u64{0};
    if (primary() - first < 64) unclaimed ^= u64{1} << (63 - primary() % 64);
    for (u64 base = 0; base < 4; ++base) {
      require((mask(base, first) & ~unclaimed) == 0, ".bwt.2bit.64 has a base too many in a row");
      unclaimed &= ~mask(base, first);
      require(is_last ||
                  count_through(base, first + 63) == file_.number(block_at(first + 64) + 8 * base),
              kBadCount);
    }
    require(unclaimed == 0, ".bwt.2bit.64 has a row without a base");
  }

  u64 rows_;
  u64 high_at_;
  u64 low_at_;
  u64 primary_at_;
  Loaded file_;
};

}  // namespace surewarp::index::stored
