#include "index/fasta/strands.hpp"

#include <algorithm>
#include <vector>

#include "core/parallel.hpp"

namespace surewarp::index {
namespace {

/// Bases for one task: a huge page of words, so that no two threads wait for the same page.
constexpr u64 kShare = 8 * kMiB;

/// bwa fills holes from lrand48 seeded with 11. The two bits that it uses repeat this soon.
constexpr u64 kFillPeriod = u64{1} << 19;

std::vector<u64> bwa_fill() {
  std::vector<u64> words(kFillPeriod / kWordBases + 1);
  u64 state = (11 << 16) + 0x330E;
  for (u64 i = 0; i < kFillPeriod; ++i) {
    state = state * 0x5DEECE66D + 11;
    words[i / kWordBases] = (words[i / kWordBases] << 2) | ((state >> 17) & 3);
  }
  return words;
}

/// nvBWT fills holes from glibc's `rand` seeded with 11, by way of a float. It does not repeat.
std::vector<u64> nvbwt_fill(u64 count) {
  constexpr u64 kFirstDraw = 344;
  std::array<u32, 32> recent{11};
  for (u64 i = 1; i < 31; ++i) recent[i] = u64{16807} * recent[i - 1] % 0x7FFF'FFFF;
  std::vector<u64> words(divide_up(count, kWordBases) + 1);
  for (u64 i = 31; i < kFirstDraw + round_up(count, kWordBases); ++i) {
    const u32 state = recent[(i - 31) % 32] + (i < 34 ? 0 : recent[(i - 3) % 32]);
    recent[i % 32] = state;
    if (i < kFirstDraw) continue;
    u64& word = words[(i - kFirstDraw) / kWordBases];
    word = (word << 2) | ((static_cast<u32>(static_cast<float>(state >> 1)) >> 29) & 3);
  }
  return words;
}

/// Calls `use(index, skipped, count)` for the part of each run that lies within [begin, end).
template <class Run, class Use>
void for_runs_within(std::span<const Run> runs, u64 begin, u64 end, Use use) {
  auto run = std::ranges::partition_point(
      runs, [&](const Run& earlier) { return earlier.offset + earlier.length <= begin; });
  for (; run != runs.end() && run->offset < end; ++run) {
    const u64 first = std::max(begin, run->offset);
    use(run - runs.begin(), first - run->offset, std::min(end, run->offset + run->length) - first);
  }
}

u64 reverse_complement(u64 bases) {
  bases = __builtin_bswap64(~bases);
  bases = ((bases >> 4) & 0x0F0F'0F0F'0F0F'0F0F) | ((bases & 0x0F0F'0F0F'0F0F'0F0F) << 4);
  return ((bases >> 2) & 0x3333'3333'3333'3333) | ((bases & 0x3333'3333'3333'3333) << 2);
}

/// The reverse strand's 32 bases, or all that remain, once `done` of them are in place.
u64 reverse_strand_at(const u64* words, u64 bases, u64 done) {
  const u64 rest = bases - done;
  if (rest >= kWordBases) return reverse_complement(bases_at(words, rest - kWordBases));
  return reverse_complement(words[0]) << (2 * (kWordBases - rest));
}

Array<u64> reverse_bases(unsigned threads, const u64* words, u64 bases) {
  Array<u64> reversed = host_array<u64>(padded_words(bases));
  parallel_ranges(threads, bases, kShare, [&](u64 begin, u64 end) {
    for (u64 done = begin; done < end; done += kWordBases) {
      reversed[done / kWordBases] =
          first_bases(~reverse_strand_at(words, bases, done), bases - done);
    }
  });
  return reversed;
}

void append_reverse_strand(unsigned threads, u64* words, u64 bases) {
  const auto reversed = [&](u64 done) { return reverse_strand_at(words, bases, done); };
  // Words within reach of the strands' meeting point are both read and written: those go first.
  const u64 first_word = divide_up(bases, kWordBases);
  const u64 lead = first_word * kWordBases - bases;
  if (lead > 0) words[first_word - 1] |= reversed(0) >> (2 * (kWordBases - lead));
  if (lead >= bases) return;
  words[first_word] = reversed(lead);
  parallel_ranges(threads, bases - lead, kShare, [&](u64 begin, u64 end) {
    for (u64 done = std::max<u64>(begin, kWordBases); done < end; done += kWordBases) {
      words[first_word + done / kWordBases] = reversed(lead + done);
    }
  });
}

}  // namespace

void join_strands(unsigned threads, std::span<const Piece> pieces, Reference& reference) {
  const std::span<const Hole> holes = reference.holes;
  const u64 bases = reference.bases;
  const bool for_bwa = reference.dialect == Dialect::bwa;
  reference.words = host_array<u64>(padded_words(reference.text().length));
  const Array<u64>& words = reference.words;
  std::vector<u64> filled_before{0};
  for (const Hole& hole : holes) filled_before.push_back(filled_before.back() + hole.length);
  const u64 period = for_bwa ? kFillPeriod : filled_before.back();
  std::vector<u64> fill;
  if (!holes.empty()) fill = for_bwa ? bwa_fill() : nvbwt_fill(period);

  parallel_ranges(threads, bases, kShare, [&](u64 begin, u64 end) {
    for_runs_within(pieces, begin, end, [&](u64 index, u64 skipped, u64 count) {
      const Piece& piece = pieces[index];
      copy_bases(piece.words, piece.first_base + skipped, count, words.data(),
                 piece.offset + skipped);
    });
    for_runs_within(holes, begin, end, [&](u64 index, u64 skipped, u64 count) {
      for (u64 done = skipped; done < skipped + count;) {
        const u64 phase = (filled_before[index] + done) % period;
        const u64 step = std::min(period - phase, skipped + count - done);
        copy_bases(fill.data(), phase, step, words.data(), holes[index].offset + done);
        done += step;
      }
    });
  });
  if (for_bwa) {
    append_reverse_strand(threads, words.data(), bases);
  } else {
    fill = std::vector<u64>();  // makes room
    reference.reversed_words = reverse_bases(threads, words.data(), bases);
  }
}

}  // namespace surewarp::index
