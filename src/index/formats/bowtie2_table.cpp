#include "index/formats/bowtie2_table.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <functional>
#include <vector>

#include "core/parallel.hpp"

namespace surewarp::index {
namespace {

/// A thread counts in bytes of its own, which stay in its cache, and passes on what overflows.
/// A larger table would not, and is shared.
constexpr u64 kMostPrivateCounts = u64{1} << 22;
constexpr u64 kStartsPerTask = 4 * kMiB;

/// Calls `count` with each word that starts in [begin, end), of which `begin` is a multiple of 32.
template <class Count>
void for_words(const Text& complement, u32 word_bases, u64 begin, u64 end, Count count) {
  const u32 shift = 64 - 2 * word_bases;
  // Sixteen starts, each with up to sixteen bases, lie within one load.
  for (u64 at = begin; at < end; at += 16) {
    u64 bases = ~bases_at(complement.words, at);
    for (u64 starts = std::min<u64>(16, end - at); starts > 0; --starts, bases <<= 2) {
      count(bases >> shift);
    }
  }
}

}  // namespace

template <class Number>
Array<Number> count_words(const Job& job, const Text& complement, u32 word_bases) {
  Array<Number> counts = host_array<Number>(u64{1} << (2 * word_bases));
  const u64 starts = complement.length - std::min<u64>(complement.length, word_bases - 1);
  const auto add = [totals = counts.data()](u64 word, Number count) {
    std::atomic_ref(totals[word]).fetch_add(count, std::memory_order_relaxed);
  };
  std::atomic<u64> next{0};
  const u64 threads = std::min<u64>(job.threads(), divide_up(starts, kStartsPerTask));
  run_on_threads(static_cast<unsigned>(threads), [&] {
    std::vector<u8> own(counts.size() <= kMostPrivateCounts ? counts.size() : 0);
    for (u64 begin = next.fetch_add(kStartsPerTask); begin < starts;
         begin = next.fetch_add(kStartsPerTask)) {
      job.poll();
      const u64 end = std::min(begin + kStartsPerTask, starts);
      if (own.empty()) {
        for_words(complement, word_bases, begin, end, [=](u64 word) { add(word, 1); });
      } else {
        for_words(complement, word_bases, begin, end, [=, low_bytes = own.data()](u64 word) {
          if (++low_bytes[word] == 0) add(word, 256);
        });
      }
    }
    for (u64 word = 0; word < own.size(); ++word) {
      if (own[word] != 0) add(word, own[word]);
    }
  });
  return counts;
}

template <class Number>
void write_ftab(const Text& complement, const Array<Number>& counts, bool reversed,
                const ByteSink& sink) {
  const u32 word_bases = std::countr_zero(counts.size()) / 2;
  const u32 shift = 64 - 2 * word_bases;
  // A suffix too short for a word sorts after the word that it gives when it is padded with T.
  std::vector<u64> short_suffixes(std::min<u64>(word_bases, complement.length + 1));
  for (u64 i = 0; i < short_suffixes.size(); ++i) {
    short_suffixes[i] = ~bases_at(complement.words, complement.length - i) >> shift;
  }
  std::ranges::sort(short_suffixes, std::greater());

  Buffered out(sink);
  std::vector<Number> extra;
  u64 row = 0;
  for (u64 word = 0; word <= counts.size(); ++word) {
    const bool is_past_all = word == counts.size();
    const u64 count = is_past_all ? 0 : counts[reversed ? mirror(word << shift) : word];
    const u64 low = row;
    while ((count > 0 || is_past_all) && !short_suffixes.empty() && short_suffixes.back() < word) {
      short_suffixes.pop_back();
      ++row;
    }
    // Where short suffixes lie between two words, the entry points to the rows before and after.
    out.add_numbers<Number>(row == low ? row : ~(extra.size() / 2));
    if (row != low) extra.insert(extra.end(), {static_cast<Number>(low), static_cast<Number>(row)});
    row += count;
  }
  extra.resize(u64{2} * word_bases);
  out.add(bytes_of(extra));
  out.flush();
}

template Array<u32> count_words(const Job&, const Text&, u32);
template Array<u64> count_words(const Job&, const Text&, u32);
template void write_ftab(const Text&, const Array<u32>&, bool, const ByteSink&);
template void write_ftab(const Text&, const Array<u64>&, bool, const ByteSink&);

u64 ftab_host_bytes(u64 table_bytes, unsigned threads) {
  return table_bytes + threads * std::min(table_bytes / sizeof(u32), kMostPrivateCounts);
}

}  // namespace surewarp::index
