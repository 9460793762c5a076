// The index of `bwa-mem2 index`: bwa's text, .pac, .ann and .amb, and two files of its own.
//
//   .0123         the text, one base a byte
//   .bwt.2bit.64  rows | C[0] to C[4] | blocks of 4 counts and 4 masks of 64 rows |
//                 each sample's high byte | each sample's low 32 bits | primary row

#include "index/formats/blocks.hpp"
#include "index/formats/bwa.hpp"

namespace surewarp::index {
namespace {

constexpr u32 kMem2SampleInterval = 8;

/// For `BlockCutter`: a bit mask of the rows for each base, the first row on top.
struct Mem2Layout {
  static constexpr u64 kSymbols = 64;
  static constexpr bool kKeepsPrimary = true;

  static u64 even_bits(u64 word) {
    word &= 0x5555'5555'5555'5555;
    word = (word | (word >> 1)) & 0x3333'3333'3333'3333;
    word = (word | (word >> 2)) & 0x0F0F'0F0F'0F0F'0F0F;
    word = (word | (word >> 4)) & 0x00FF'00FF'00FF'00FF;
    word = (word | (word >> 8)) & 0x0000'FFFF'0000'FFFF;
    return (word | (word >> 16)) & 0xFFFF'FFFF;
  }

  static Block<4> encode(std::array<u64, 2> words, u64 size, u64 primary, Counts& counts) {
    const u64 low = (even_bits(words[0]) << 32) | even_bits(words[1]);
    const u64 high = (even_bits(words[0] >> 1) << 32) | even_bits(words[1] >> 1);
    u64 rows = size < kSymbols ? ~(~u64{0} >> size) : ~u64{0};
    if (primary < size) rows &= ~(u64{1} << (63 - primary));
    const Block<4> block{counts, {rows & ~high & ~low, ~high & low, high & ~low, high & low}};
    for (u64 base = 0; base < 4; ++base) counts[base] += std::popcount(block.symbols[base]);
    return block;
  }
};

class Mem2BwtFile final : public RowFile {
 public:
  explicit Mem2BwtFile(const RowTarget& target)
      : blocks_(target, kBlocksAt),
        high_bytes_(target, high_bytes_at(target.text.length), kMem2SampleInterval, 0, 32),
        low_words_(target, low_words_at(target.text.length), kMem2SampleInterval, 0) {}

  void add(const Slice& slice) override {
    blocks_.add(slice);
    high_bytes_.add(slice);
    low_words_.add(slice);
  }

  void finish(const Summary& summary) override {
    auto [body, rest] = blocks_.finish();
    body.write(bytes_of(std::array{rest.block}));
    low_words_.section().write(bytes_of(std::array{summary.primary}));
    Section header = body.header();
    header.write(bytes_of(std::array<u64, 2>{summary.length() + 1, 0}));
    header.write(bytes_of(summary.at_most));
  }

 private:
  static constexpr u64 kBlocksAt = 6 * sizeof(u64);

  static u64 high_bytes_at(u64 length) {
    return kBlocksAt + ((length + 1) / Mem2Layout::kSymbols + 1) * sizeof(Block<4>);
  }

  static u64 low_words_at(u64 length) {
    return high_bytes_at(length) + length / kMem2SampleInterval + 1;
  }

  BlockWriter<Mem2Layout> blocks_;
  SampleSection<u8> high_bytes_;
  SampleSection<u32> low_words_;
};

void write_0123(const Material& material, const ByteSink& sink) {
  write_codes(material.text.words, 0, material.text.length, sink);
}

IndexFormat format_with(const FileSpec& last, std::string_view told_by) {
  return {.id = Format::bwa_mem2,
          .name = "bwa-mem2",
          .family = Format::bwa,
          .files = {pac_file(kBwaText), ann_file(), amb_file(), last},
          .files_of_input = 3,
          .told_by = told_by,
          .amend_rules = ask_as_bwa};
}

}  // namespace

IndexFormat bwa_mem2_codes() {
  return format_with({".0123", 2, kBwaText, write_0123}, ".0123 .bwt.2bit.64");
}

IndexFormat bwa_mem2_format() {
  IndexFormat format = format_with(
      {".bwt.2bit.64", 3.25, kBwaText, nullptr, open_as<Mem2BwtFile>, kMem2SampleInterval},
      ".bwt.2bit.64");
  format.check = check::check_bwa_mem2;
  format.check_bytes_per_base = 3.5;
  return format;
}

}  // namespace surewarp::index
