// The index of `minibwa index`: bwa's text, with another fill. Numbers have 64 bits, and the first
// of four bases is at the bottom of their byte.
//
//   .l2b  "L2B\1", 4 zeros | records, bases, holes, masks, bytes of names and of comments, words |
//         lengths | holes | masks | bases | names | comments
//   .mbw  "MBW\2", u32 sample bits | primary row | C[1] to C[4] | blocks of 4 counts and 128
//         symbols | 4 total counts | number of samples | samples, the first replaced by -1
//
// .meth.mbw is the same for the text that bisulfite leaves.

#include <functional>
#include <string_view>

#include "index/formats/blocks.hpp"
#include "index/formats/bwa.hpp"
#include "index/sort/order.hpp"

namespace surewarp::index {
namespace {

using namespace std::string_view_literals;

/// minibwa fills holes from SplitMix64.
Fill splitmix_fill(const Job& job, u64 count, u64 seed) {
  std::vector<u64> words(divide_up(count, kWordBases) + 1);
  // `scramble` multiplies its argument by the generator's step; this undoes that for the seed.
  constexpr u64 kInverseStep = 0xF1DE83E19937733D;
  const u64 first_draw = seed * kInverseStep;
  parallel_ranges(job.threads(), words.size(), 32 * kKiB, [&](u64 begin, u64 end) {
    for (u64 i = begin; i < end; ++i) {
      u64 word = 0;
      for (u64 j = 0; j < kWordBases; ++j) {
        word = (word << 2) | (scramble(first_draw + i * kWordBases + j) & 3);
      }
      words[i] = word;
    }
  });
  return {std::move(words), count};
}

/// Calls `use` for each of the runs that minibwa lists: those that touch are one, and one that
/// reaches the end of its record is left out. `bounds` gives the `Mask` of a run.
template <class Runs, class Bounds, class Use>
void for_listed_runs(const Reference& reference, const Runs& runs, Bounds bounds, Use use) {
  auto next = runs.begin();
  for (const Record& record : reference.records) {
    const u64 end = record.offset + record.length;
    while (next != runs.end() && bounds(*next).begin < end) {
      Mask run = bounds(*next++);
      while (run.end < end && next != runs.end() && bounds(*next).begin == run.end) {
        run.end = bounds(*next++).end;
      }
      if (run.end < end) use(run);
    }
  }
}

void write_l2b(const Material& material, const ByteSink& sink) {
  const Reference& reference = material.reference;
  const auto for_holes = [&](auto use) {
    const auto bounds = [](const Hole& hole) {
      return Mask{hole.offset, hole.offset + hole.length};
    };
    for_listed_runs(reference, reference.holes, bounds, use);
  };
  const auto for_masks = [&](auto use) {
    for_listed_runs(reference, reference.masks, std::identity(), use);
  };
  u64 holes = 0;
  u64 masks = 0;
  u64 name_bytes = 0;
  u64 comment_bytes = 0;
  for_holes([&](const Mask& /*run*/) { ++holes; });
  for_masks([&](const Mask& /*run*/) { ++masks; });
  for (const Record& record : reference.records) {
    name_bytes += record.name().size() + 1;
    comment_bytes += record.comment().size() + 1;
  }
  const u64 words = divide_up(reference.bases, kWordBases);

  Buffered out(sink);
  out.add("L2B\1\0\0\0\0"sv);
  out.add_numbers<u64>(reference.records.size(), reference.bases, holes, masks, name_bytes,
                       comment_bytes, words);
  for (const Record& record : reference.records) out.add_numbers<u64>(record.length);
  const auto add_run = [&](const Mask& run) { out.add_numbers<u64>(run.begin, run.end); };
  for_holes(add_run);
  for_masks(add_run);
  out.flush();
  write_words(sink, words * sizeof(u64), [&](u64 i) {
    return mirror(first_bases(material.text.words[i], reference.bases - i * kWordBases));
  });
  for (const Record& record : reference.records) out.add(record.name(), "\0"sv);
  for (const Record& record : reference.records) out.add(record.comment(), "\0"sv);
  out.flush();
}

/// For `BlockCutter`. The top byte of a count is that of the block's first half.
struct MinibwaLayout {
  static constexpr u64 kSymbols = 128;
  static constexpr bool kKeepsPrimary = false;

  static Block<4> encode(const std::array<u64, 4>& words, u64 size, u64 /*primary*/,
                         Counts& counts) {
    Block<4> block{counts, {}};
    count_bases(words, size, counts);
    Counts first_half{};
    if (size > kSymbols / 2) count_bases({words.data(), 2}, kSymbols / 2, first_half);
    for (u64 i = 0; i < 4; ++i) {
      block.before[i] |= first_half[i] << 56;
      block.symbols[i] = mirror(words[i]);
    }
    return block;
  }
};

class MbwFile final : public RowFile {
 public:
  MbwFile(const RowTarget& target, u32 sample_bits)
      : sample_bits_(sample_bits),
        blocks_(target, kBlocksAt),
        samples_(target, second_sample_at(target.text.length), u32{1} << sample_bits, 1) {}

  void add(const Slice& slice) override {
    blocks_.add(slice);
    samples_.add(slice);
  }

  void finish(const Summary& summary) override {
    auto [body, rest] = blocks_.finish();
    if (rest.size > 0) body.write(bytes_of(std::array{rest.block}));
    body.write(bytes_of(rest.totals));
    body.write(bytes_of(std::array{(summary.length() >> sample_bits_) + 1, ~u64{0}}));
    Section header = body.header();
    header.write("MBW\2");
    header.write(bytes_of(std::array{sample_bits_}));
    header.write(bytes_of(bwa_header<u64>(summary)));
  }

 private:
  static constexpr u64 kBlocksAt = sizeof(u64) + sizeof(BwaHeader<u64>);

  static u64 second_sample_at(u64 length) {
    return kBlocksAt + divide_up(length, MinibwaLayout::kSymbols) * sizeof(Block<4>) +
           sizeof(Counts) + 2 * sizeof(u64);
  }

  u32 sample_bits_;
  BlockWriter<MinibwaLayout> blocks_;
  SampleSection<u64> samples_;
};

IndexFormat format_with(const MinibwaOptions& options, std::string_view extension, Shape shape) {
  const u32 bits = options.sample_bits;
  const double suffixes_per_base = shape == Shape::bisulfite ? 4 : 2;
  const double mbw_bytes = suffixes_per_base * (0.5 + 8.0 / static_cast<double>(u64{1} << bits));
  const FileSpec l2b{".l2b", 0.25, TextRecipe{splitmix_fill, options.seed, Shape::both_strands},
                     write_l2b};
  const FileSpec mbw{
      .extension = extension,
      .bytes_per_base = mbw_bytes,
      .text = TextRecipe{splitmix_fill, options.seed, shape},
      .open = [bits](const RowTarget& target) { return std::make_unique<MbwFile>(target, bits); },
      .sample_interval = u32{1} << bits};
  return {.id = Format::minibwa,
          .name = "minibwa",
          .files = {l2b, mbw},
          .files_of_input = 1,
          .amend_rules =
              [](ReadingRules& rules) {
                rules.fills_holes = rules.keeps_masks = true;
                rules.limit_bases(kMaxTextLength / 2);
              },
          .check = check::check_minibwa,
          .check_bytes_per_base = 0.25 + mbw_bytes};
}

}  // namespace

IndexFormat minibwa_format(const MinibwaOptions& options) {
  return format_with(options, ".mbw", Shape::both_strands);
}

IndexFormat minibwa_meth(const MinibwaOptions& options) {
  IndexFormat format = format_with(options, ".meth.mbw", Shape::bisulfite);
  format.told_by = ".meth.mbw";
  format.amend_rules = [](ReadingRules& rules) { rules.limit_bases(kMaxTextLength / 4); };
  format.check = check::check_minibwa_meth;
  return format;
}

}  // namespace surewarp::index
