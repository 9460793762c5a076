#include "index/fasta/strands.hpp"

#include <algorithm>
#include <vector>

#include "core/parallel.hpp"

namespace surewarp::index {
namespace {

/// Bases for one task: a huge page of words, so that no two threads wait for the same page.
constexpr u64 kShare = 8 * kMiB;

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

void make_texts(const Job& job, const TextRules& rules, std::span<const Piece> pieces,
                Reference& reference) {
  const std::span<const Hole> holes = reference.holes;
  const u64 bases = reference.bases;
  const bool joined = rules.texts == Texts::both_strands_joined;
  const u64 length = joined ? 2 * bases : bases;
  u64* words = reference.memory.emplace_back(host_array<u64>(padded_words(length))).data();
  reference.texts.push_back({words, length});
  std::vector<u64> filled_before{0};
  for (const Hole& hole : holes) filled_before.push_back(filled_before.back() + hole.length);
  reference.ambiguous_bases = filled_before.back();
  Fill fill = holes.empty() ? Fill{} : rules.fill(reference.ambiguous_bases);

  parallel_ranges(job.threads(), bases, kShare, [&](u64 begin, u64 end) {
    job.poll();
    for_runs_within(pieces, begin, end, [&](u64 index, u64 skipped, u64 count) {
      const Piece& piece = pieces[index];
      copy_bases(piece.words, piece.first_base + skipped, count, words, piece.offset + skipped);
    });
    for_runs_within(holes, begin, end, [&](u64 index, u64 skipped, u64 count) {
      for (u64 done = skipped; done < skipped + count;) {
        const u64 phase = (filled_before[index] + done) % fill.period;
        const u64 step = std::min(fill.period - phase, skipped + count - done);
        copy_bases(fill.words.data(), phase, step, words, holes[index].offset + done);
        done += step;
      }
    });
  });
  fill = {};  // makes room
  if (joined) {
    append_reverse_strand(job.threads(), words, bases);
  } else {
    reference.memory.push_back(reverse_bases(job.threads(), words, bases));
    reference.texts.push_back({reference.memory.back().data(), bases});
  }
}

}  // namespace surewarp::index
