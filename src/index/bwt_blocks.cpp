#include "index/bwt_blocks.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "core/file.hpp"
#include "core/parallel.hpp"

namespace surewarp::index {
namespace {

constexpr u64 kBlockBases = 128;
constexpr u64 kBlockWords = 8;  // four counts, then four words of symbols
constexpr u64 kBlocksPerTask = 32 * kKiB;

using Counts = std::array<u64, 4>;

/// The sum of 32 fields of two bits.
u64 sum_fields(u64 fields) {
  fields = (fields & 0x3333'3333'3333'3333) + ((fields >> 2) & 0x3333'3333'3333'3333);
  return (((fields + (fields >> 4)) & 0x0F0F'0F0F'0F0F'0F0F) * 0x0101'0101'0101'0101) >> 56;
}

/// Adds the first `size` symbols of a block; the others must be zero.
void count_symbols(const u64* words, u64 size, Counts& counts) {
  constexpr u64 kLowBits = 0x5555'5555'5555'5555;
  u64 odd = 0;
  u64 high = 0;
  u64 both = 0;
  for (const u64* pair : {words, words + 2}) {
    odd += sum_fields((pair[0] & kLowBits) + (pair[1] & kLowBits));
    high += sum_fields(((pair[0] >> 1) & kLowBits) + ((pair[1] >> 1) & kLowBits));
    both +=
        sum_fields((pair[0] & (pair[0] >> 1) & kLowBits) + (pair[1] & (pair[1] >> 1) & kLowBits));
  }
  counts[0] += size - odd - high + both;
  counts[1] += odd - both;
  counts[2] += high - both;
  counts[3] += both;
}

/// On the disk a word is two of 32 bits, its first 16 symbols first.
u64 to_disk(u64 word) { return std::rotl(word, 32); }

/// Copies symbols [first, first + count) of a slice, not counting its primary row.
void copy_symbols(const Slice& slice, u64 first, u64 count, u64* to, u64 to_position) {
  const u64 primary = slice.primary ? *slice.primary - slice.first_row : slice.rows;
  const u64 before = std::clamp(primary, first, first + count) - first;
  copy_bases(slice.symbols.data(), first, before, to, to_position);
  copy_bases(slice.symbols.data(), first + before + 1, count - before, to, to_position + before);
}

}  // namespace

void BwtBlocks::add(const Slice& slice, std::vector<u64>& blocks) {
  const u64 held = unfinished_size_;
  const u64 size = held + slice.rows - (slice.primary ? 1 : 0);
  const u64 block_count = size / kBlockBases;
  // The symbols of a block, or of what there is of it. The first starts with those held back.
  const auto symbols_of = [&](u64 block) {
    std::array<u64, 4> words = block == 0 ? unfinished_ : std::array<u64, 4>{};
    const u64 begin = std::max(block * kBlockBases, held);
    const u64 end = std::min(size, (block + 1) * kBlockBases);
    copy_symbols(slice, begin - held, end - begin, words.data(), begin % kBlockBases);
    return words;
  };

  blocks.resize(block_count * kBlockWords);
  std::vector<Counts> task_counts(divide_up(block_count, kBlocksPerTask));
  parallel_ranges(threads_, block_count, kBlocksPerTask, [&](u64 begin, u64 end) {
    Counts counts{};
    for (u64 block = begin; block < end; ++block) {
      const auto words = symbols_of(block);
      std::ranges::transform(words, std::ranges::copy(counts, &blocks[block * kBlockWords]).out,
                             to_disk);
      count_symbols(words.data(), kBlockBases, counts);
    }
    task_counts[begin / kBlocksPerTask] = counts;
  });
  for (Counts& counts : task_counts) {
    for (u64 base = 0; base < 4; ++base)
      counts_.at(base) += std::exchange(counts.at(base), counts_.at(base));
  }
  parallel_ranges(threads_, block_count, kBlocksPerTask, [&](u64 begin, u64 end) {
    const Counts before = task_counts[begin / kBlocksPerTask];
    for (u64 block = begin; block < end; ++block) {
      u64* counts = &blocks[block * kBlockWords];
      std::transform(before.begin(), before.end(), counts, counts, std::plus());
    }
  });
  unfinished_ = symbols_of(block_count);
  unfinished_size_ = size % kBlockBases;
}

std::array<u64, 4> BwtBlocks::totals() const {
  Counts counts = counts_;
  count_symbols(unfinished_.data(), unfinished_size_, counts);
  return counts;
}

std::string BwtBlocks::tail() const {
  std::string bytes;
  if (unfinished_size_ > 0) {
    std::array<u64, 4> words{};
    std::ranges::transform(unfinished_, words.begin(), to_disk);
    bytes += bytes_of(counts_);
    bytes += bytes_of(words).substr(0, divide_up(unfinished_size_, 16) * sizeof(u32));
  }
  return bytes += bytes_of(totals());
}

}  // namespace surewarp::index
