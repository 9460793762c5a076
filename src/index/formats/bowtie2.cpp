// The index of `bowtie2-build`: two texts, the bases without the holes and the same backwards, of
// which the second has the files with "rev". Numbers have 32 bits, or 64 in a large index, and the
// first of four bases is at the bottom of their byte.
//
//   .4  the bases
//   .3  i32 1 | count | for each fragment, and for gaps after the last: gaps, bases, u8 first
//   .2  i32 1 | samples
//   .1  header | records' lengths | fragments | blocks of symbols and 4 counts | primary row |
//       C[0] to C[4] | ftab | names
//
// Bowtie 2 puts the end of the text after T. That is the usual order of the complement, backwards:
// so the complement is sorted, and its rows are written from the end of each file.

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "index/formats/blocks.hpp"
#include "index/formats/bowtie2_table.hpp"
#include "index/formats/format.hpp"
#include "index/sort/order.hpp"

namespace surewarp::index {
namespace {

constexpr TextRecipe kForward{nullptr, 0, Shape::complement};

/// An empty record is dropped, unless it ends its file.
bool is_kept(const Reference& reference, u64 record) {
  const std::vector<Record>& records = reference.records;
  return records[record].length > 0 || record + 1 == records.size() ||
         records[record + 1].file != records[record].file;
}

void write_names(const Reference& reference, const ByteSink& sink) {
  Buffered out(sink);
  for (u64 i = 0; i < reference.records.size(); ++i) {
    if (is_kept(reference, i)) out.add(reference.records[i].name("\r"), "\n");
  }
  out.add(std::string_view("\0", 1));
  out.flush();
}

bool has_names_of(const IndexPaths& paths, const Reference& reference) {
  std::string names;
  write_names(reference, [&](std::string_view bytes) { names += bytes; });
  return names == check::names_in_bowtie2(paths);
}

void write_bases(const Material& material, const ByteSink& sink) {
  const Text text = material.text;
  write_words(sink, divide_up(text.length, 4), [=](u64 i) {
    return mirror(first_bases(~text.words[i], text.length - i * kWordBases));
  });
}

template <class Number>
void write_stretches(const Material& material, const ByteSink& sink) {
  const Reference& reference = material.reference;
  const std::vector<Fragment> fragments = fragments_of(reference);
  const auto for_stretches = [&](auto use) {
    auto fragment = fragments.begin();
    for (u64 i = 0; i < reference.records.size(); ++i) {
      u64 end = 0;
      for (; fragment != fragments.end() && fragment->record == i; ++fragment) {
        use(fragment->start - end, fragment->length, end == 0);
        end = fragment->start + fragment->length;
      }
      const u64 gaps = reference.records[i].length - end;
      if (gaps > 0 || (end == 0 && is_kept(reference, i))) use(gaps, u64{0}, end == 0);
    }
  };
  u64 count = 0;
  for_stretches([&](u64 /*gaps*/, u64 /*bases*/, bool /*is_first*/) { ++count; });
  Buffered out(sink);
  out.add_numbers<u32>(1);
  out.add_numbers<Number>(count);
  for_stretches([&](u64 gaps, u64 bases, bool is_first) {
    out.add_numbers<Number>(gaps, bases);
    out.add_numbers<u8>(is_first);
  });
  out.flush();
}

/// What comes before the blocks of a .1.
template <class Number>
void write_head(const RowTarget& target, const Bowtie2Options& options, bool reversed,
                const ByteSink& sink) {
  const Reference& reference = target.reference;
  const u64 length = target.text.length;
  std::vector<u64> kept_before(reference.records.size() + 1);
  for (u64 i = 0; i < reference.records.size(); ++i) {
    kept_before[i + 1] = kept_before[i] + (is_kept(reference, i) ? 1 : 0);
  }
  Buffered out(sink);
  out.add_numbers<u32>(1);
  out.add_numbers<Number>(length);
  out.add_numbers<i32>(sizeof(Number) == 4 ? 6 : 7, 2, options.offrate, options.ftabchars,
                       reversed ? -5 : -1);
  out.add_numbers<Number>(kept_before.back());
  for (u64 i = 0; i < reference.records.size(); ++i) {
    if (is_kept(reference, i)) out.add_numbers<Number>(reference.records[i].length);
  }
  std::vector<Fragment> fragments = fragments_of(reference);
  if (reversed) std::ranges::reverse(fragments);
  out.add_numbers<Number>(fragments.size());
  for (const Fragment& fragment : fragments) {
    out.add_numbers<Number>(reversed ? length - fragment.offset - fragment.length : fragment.offset,
                            kept_before[fragment.record], fragment.start);
  }
  out.flush();
}

/// For `BlockCutter`: the sorted rows as Bowtie 2 has them, last first and complemented, but still
/// with the sort's counts. As its first base is at the bottom of a word, only the words turn round.
template <class Number>
struct Bowtie2Layout {
  static constexpr u64 kWords = 3 * sizeof(Number) / 2;
  static constexpr u64 kSymbols = kWords * kWordBases;
  static constexpr bool kKeepsPrimary = true;

  static Block<kWords> encode(const std::array<u64, kWords>& words, u64 size, u64 primary,
                              Counts& counts) {
    Block<kWords> block{counts, {}};
    count_bases(words, size, counts);
    for (u64 i = 0; i < kWords; ++i) block.symbols[i] = ~words[kWords - 1 - i];
    if (primary < size) {
      --counts[0];
      clear(block.symbols, kSymbols - 1 - primary);
    }
    return block;
  }

  static void clear(std::array<u64, kWords>& symbols, u64 place) {
    symbols[place / kWordBases] &= ~(u64{3} << (2 * (place % kWordBases)));
  }
};

template <class Number>
class Bowtie2BwtFile final : public RowFile {
 public:
  /// The forward file leaves its `word_counts` for the reversed one.
  Bowtie2BwtFile(const RowTarget& target, const Bowtie2Options& options, bool reversed,
                 Array<Number>& word_counts)
      : target_(target),
        blocks_left_(target.text.length / Layout::kSymbols + 1),
        spare_rows_(blocks_left_ * Layout::kSymbols - target.text.length - 1),
        cutter_(target.job.threads(), spare_rows_) {
    write_head<Number>(target, options, reversed, [&](std::string_view bytes) {
      target.file.write_at(blocks_at_, bytes);
      blocks_at_ += bytes.size();
    });
    totals_at_ = blocks_at_ + blocks_left_ * sizeof(Side);
    tail_ = start_thread([this, word_bases = options.ftabchars, reversed, &word_counts] {
      Section tail(target_.file, totals_at_ + sizeof(Totals));
      const ByteSink sink = [&](std::string_view bytes) {
        target_.job.poll();
        tail.write(bytes);
      };
      if (!reversed) word_counts = count_words<Number>(target_.job, target_.text, word_bases);
      write_ftab(target_.text, word_counts, reversed, sink);
      if (reversed) word_counts = {};
      write_names(target_.reference, sink);
    });
  }

  void add(const Slice& slice) override {
    const auto blocks = cutter_.add(slice);
    if (blocks.empty()) return;
    // What comes before a block in the file is what the sort has yet to give after it.
    Counts totals = target_.counts.get();
    totals[0] += spare_rows_;
    const Counts so_far = cutter_.rest().block.before;
    sides_.resize(blocks.size());
    parallel_ranges(target_.job.threads(), blocks.size(), 32 * kKiB, [&](u64 begin, u64 end) {
      for (u64 i = begin; i < end; ++i) {
        const Counts& through = i + 1 < blocks.size() ? blocks[i + 1].before : so_far;
        Side& side = sides_[blocks.size() - 1 - i];
        side.symbols = blocks[i].symbols;
        for (u64 base = 0; base < 4; ++base) {
          side.counts[3 - base] = static_cast<Number>(totals[base] - through[base]);
        }
      }
    });
    if (blocks_at_ + blocks_left_ * sizeof(Side) == totals_at_) {
      for (u64 i = 1; i <= spare_rows_; ++i) {
        Layout::clear(sides_.back().symbols, Layout::kSymbols - i);
      }
    }
    blocks_left_ -= blocks.size();
    target_.file.write_at(blocks_at_ + blocks_left_ * sizeof(Side), bytes_of(sides_));
  }

  void finish(const Summary& summary) override {
    const u64 length = summary.length();
    const Counts& at_most = summary.at_most;
    const std::array<u64, 6> numbers{length - summary.primary, 0,
                                     length - at_most[2],      length - at_most[1],
                                     length - at_most[0],      length};
    Totals totals{};
    std::ranges::copy(numbers, totals.begin());
    target_.file.write_at(totals_at_, bytes_of(totals));
    tail_.get();
  }

 private:
  using Layout = Bowtie2Layout<Number>;
  using Totals = std::array<Number, 6>;

  /// Bowtie 2's word for a block.
  struct Side {
    std::array<u64, Layout::kWords> symbols;
    std::array<Number, 4> counts;
  };

  RowTarget target_;
  u64 blocks_left_;
  u64 spare_rows_;  // of the last block, which the sort gives first
  u64 blocks_at_ = 0;
  u64 totals_at_ = 0;
  BlockCutter<Layout> cutter_;
  std::vector<Side> sides_;
  std::future<void> tail_;  // last, as its thread uses the others
};

template <class Number>
class SamplesFile final : public RowFile {
 public:
  explicit SamplesFile(const RowTarget& target)
      : file_(target.file), samples_left_(target.text.length / target.sample_interval + 1) {}

  void add(const Slice& slice) override {
    samples_left_ -= slice.samples.size();
    Section section(file_, sizeof(u32) + samples_left_ * sizeof(Number));
    write_numbers<Number>(section, slice.samples.size(), [end = slice.samples.rbegin()](u64 i) {
      return end[static_cast<i64>(i)];
    });
  }

  void finish(const Summary& /*summary*/) override {
    file_.write_at(0, bytes_of(std::array<u32, 1>{1}));
  }

 private:
  OutputFile& file_;
  u64 samples_left_;
};

/// The extensions are those of .4, .3, .2, .rev.2, .rev.1 and .1.
template <class Number>
IndexFormat format_with(const Bowtie2Options& options,
                        const std::array<std::string_view, 6>& extensions) {
  const u32 interval = u32{1} << options.offrate;
  const double sample_bytes = static_cast<double>(sizeof(Number)) / interval;
  const auto samples = [&](std::string_view extension, const TextRecipe& text) {
    return FileSpec{.extension = extension,
                    .bytes_per_base = sample_bytes,
                    .text = text,
                    .open = open_as<SamplesFile<Number>>,
                    .sample_interval = interval,
                    .counts_from_last_row = true};
  };
  const auto word_counts = std::make_shared<Array<Number>>();
  const auto bwt = [&](std::string_view extension, const TextRecipe& text) {
    return FileSpec{.extension = extension,
                    .bytes_per_base = 1.0 / 3,
                    .text = text,
                    .open =
                        [=](const RowTarget& target) {
                          return std::make_unique<Bowtie2BwtFile<Number>>(
                              target, options, text.reversed, *word_counts);
                        },
                    .table_bytes = u64{sizeof(Number)} << (2 * options.ftabchars),
                    .host_bytes = ftab_host_bytes};
  };
  return {.id = Format::bowtie2,
          .name = "bowtie2",
          .is_other_variant = sizeof(Number) == 8,
          .files = {FileSpec{extensions[0], 0.25, kForward, write_bases},
                    FileSpec{extensions[1], 0, std::nullopt, write_stretches<Number>},
                    samples(extensions[2], kForward), samples(extensions[3], kForward.backwards()),
                    bwt(extensions[4], kForward.backwards()), bwt(extensions[5], kForward)},
          .files_of_input = 2,
          .amend_rules =
              [](ReadingRules& rules) {
                rules.leaves_out_holes = true;
                rules.limit_bases(kMaxTextLength);
              },
          .check = check::check_bowtie2,
          .check_bytes_per_base = 0.25 + 1.0 / 3 + sample_bytes,
          .table_check_bytes = u64{sizeof(u64)} << (2 * options.ftabchars),
          .agrees_with = has_names_of};
}

}  // namespace

IndexFormat bowtie2_format(const Bowtie2Options& options, bool large) {
  if (large) {
    return format_with<u64>(
        options, {".4.bt2l", ".3.bt2l", ".2.bt2l", ".rev.2.bt2l", ".rev.1.bt2l", ".1.bt2l"});
  }
  return format_with<u32>(options,
                          {".4.bt2", ".3.bt2", ".2.bt2", ".rev.2.bt2", ".rev.1.bt2", ".1.bt2"});
}

}  // namespace surewarp::index
