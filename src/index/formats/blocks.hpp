#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "core/parallel.hpp"
#include "index/formats/writing.hpp"

namespace surewarp::index {

/// A run of the BWT with its checkpoint, from which an aligner works out `occ`.
template <u64 Words>
struct Block {
  Counts before;  ///< how often each base occurs in the earlier blocks
  std::array<u64, Words> symbols;
};

/// Cuts the slices' symbols into blocks. `Layout` gives their size, `kSymbols`; whether the
/// primary row has a place in them, `kKeepsPrimary`; and `encode(words, size, primary, counts)`,
/// which returns the `Block` and adds to the counts. `primary` counts from the block's start.
template <class Layout>
class BlockCutter {
 public:
  using Words = std::array<u64, Layout::kSymbols / kWordBases>;
  using Encoded = decltype(Layout::encode(Words{}, 0, 0, std::declval<Counts&>()));

  /// The first block starts with `lead` rows of A that are not the text's.
  explicit BlockCutter(unsigned threads, u64 lead = 0)
      : threads_(threads), lead_(lead), held_size_(lead) {}

  /// The blocks that the slice completes, valid until the next call.
  std::span<const Encoded> add(const Slice& slice) {
    primary_ = slice.primary.value_or(primary_);
    const bool drops = slice.primary && !Layout::kKeepsPrimary;
    const u64 dropped = drops ? primary_ - slice.first_row : slice.rows;
    const u64 size = held_size_ + slice.rows - (drops ? 1 : 0);
    const u64* from = slice.symbols.data();
    const auto words_of = [&](u64 block) {
      Words words = block == 0 ? held_ : Words{};
      const u64 start = std::max(block * kSymbols, held_size_);
      const u64 count = std::min(size, (block + 1) * kSymbols) - start;
      const u64 first = start - held_size_;
      const u64 early = std::clamp(dropped, first, first + count) - first;
      if (count == kSymbols && (early == 0 || early == count)) {  // as nearly all are
        for (u64 at = first + (early == 0 ? 1 : 0); u64& word : words) {
          word = bases_at(from, at);
          at += kWordBases;
        }
        return words;
      }
      copy_bases(from, first, early, words.data(), start % kSymbols);
      copy_bases(from, first + early + 1, count - early, words.data(), start % kSymbols + early);
      return words;
    };

    const u64 count = size / kSymbols;
    if (blocks_.size() < count) blocks_ = host_array<Encoded>(count + count / 8);
    std::vector<Counts> task_counts(divide_up(count, kBlocksPerTask));
    parallel_ranges(threads_, count, kBlocksPerTask, [&](u64 begin, u64 end) {
      Counts counts{};
      for (u64 i = begin; i < end; ++i) blocks_[i] = encode(words_of(i), kSymbols, i, counts);
      task_counts[begin / kBlocksPerTask] = counts;
    });
    for (Counts& counts : task_counts) add_to(counts_, std::exchange(counts, counts_));
    parallel_ranges(threads_, count, kBlocksPerTask, [&](u64 begin, u64 end) {
      const Counts earlier = task_counts[begin / kBlocksPerTask];
      for (u64 i = begin; i < end; ++i) add_to(blocks_[i].before, earlier);
    });
    held_ = words_of(count);
    held_size_ = size % kSymbols;
    blocks_done_ += count;
    return blocks_.span().first(count);
  }

  /// Keeps the last blocks valid for one call more, at the cost of as much memory again.
  void set_aside() { std::swap(blocks_, earlier_blocks_); }

  struct Rest {
    Encoded block;
    u64 size;  ///< may be 0
    Counts totals;
  };

  /// The symbols after the last complete block.
  [[nodiscard]] Rest rest() const {
    Counts totals = counts_;
    const Encoded block = encode(held_, held_size_, 0, totals);
    return {block, held_size_, totals};
  }

 private:
  static constexpr u64 kSymbols = Layout::kSymbols;
  static constexpr u64 kBlocksPerTask = 4 * kMiB / kSymbols;

  static void add_to(Counts& sum, const Counts& more) {
    std::ranges::transform(sum, more, sum.begin(), std::plus());
  }

  Encoded encode(const Words& words, u64 size, u64 index, Counts& counts) const {
    return Layout::encode(words, size, lead_ + primary_ - (blocks_done_ + index) * kSymbols,
                          counts);
  }

  unsigned threads_;
  u64 lead_;
  u64 primary_ = u64{1} << 63;  // past all rows, until it is met
  u64 blocks_done_ = 0;
  Counts counts_{};  // in those blocks
  Words held_{};
  u64 held_size_;
  Array<Encoded> blocks_;
  Array<Encoded> earlier_blocks_;
};

/// Writes a slice's blocks while those of the next are cut, since one file takes one write at a
/// time, and that is slower than a card sorts.
template <class Layout>
class BlockWriter {
 public:
  BlockWriter(const RowTarget& target, u64 offset)
      : section_(target.file, offset), cutter_(target.job.threads()) {}

  void add(const Slice& slice) {
    const std::string_view bytes = bytes_of(cutter_.add(slice));
    cutter_.set_aside();
    writing_.start([this, bytes] { section_.write(bytes); });
  }

  /// Returns where the file goes on after the complete blocks, and the symbols that are left.
  [[nodiscard]] std::pair<Section, typename BlockCutter<Layout>::Rest> finish() {
    writing_.finish();
    return {section_, cutter_.rest()};
  }

 private:
  Section section_;
  BlockCutter<Layout> cutter_;
  SideThread writing_;
};

}  // namespace surewarp::index
