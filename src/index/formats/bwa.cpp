// The index of `bwa index`: one text, of both strands.
//
//   .bwt  primary row | C[1] to C[4] | blocks of 4 counts and 128 symbols | 4 total counts
//
// Numbers have 64 bits. The primary row has no symbol, and the last block only the words it needs.

#include "index/formats/bwa.hpp"

#include <utility>
#include <vector>

#include "index/sort/order.hpp"

namespace surewarp::index {
namespace {

constexpr u32 kBwaSampleInterval = 32;

class BwaBwtFile final : public RowFile {
 public:
  explicit BwaBwtFile(const RowTarget& target) : blocks_(target, sizeof(BwaHeader<u64>)) {}

  void add(const Slice& slice) override { blocks_.add(slice); }

  void finish(const Summary& summary) override {
    auto [body, rest] = blocks_.finish();
    if (rest.size > 0) {
      body.write(bytes_of(rest.block.before));
      body.write(bytes_of(rest.block.symbols).substr(0, divide_up(rest.size, 16) * sizeof(u32)));
    }
    body.write(bytes_of(rest.totals));
    body.header().write(bytes_of(bwa_header<u64>(summary)));
  }

 private:
  BlockWriter<BwaLayout> blocks_;
};

void write_pac(const Material& material, const ByteSink& sink) {
  const u64* words = material.text.words;
  const u64 bases = material.reference.bases;
  write_words(sink, bases / 4, [=](u64 i) { return __builtin_bswap64(words[i]); });
  const u64 rest = bases % 4;
  const u64 last = rest > 0 ? first_bases(bases_at(words, bases - rest), rest) : 0;
  sink(bytes_of(std::array{static_cast<u8>(last >> 56), static_cast<u8>(rest)}));
}

void write_amb(const Material& material, const ByteSink& sink) {
  const Reference& reference = material.reference;
  Buffered out(sink);
  out.print("{} {} {}\n", reference.bases, reference.records.size(), reference.holes.size());
  for (const Hole& hole : reference.holes) {
    out.print("{} {} {}\n", hole.offset, hole.length, hole.letter);
  }
  out.flush();
}

}  // namespace

Fill lrand48_fill(const Job& /*job*/, u64 /*count*/, u64 seed) {
  constexpr u64 kPeriod = u64{1} << 19;  // of the two bits that it uses
  std::vector<u64> words(kPeriod / kWordBases + 1);
  u64 state = (seed << 16) + 0x330E;
  for (u64 i = 0; i < kPeriod; ++i) {
    state = state * 0x5DEECE66D + 11;
    words[i / kWordBases] = (words[i / kWordBases] << 2) | ((state >> 17) & 3);
  }
  return {std::move(words), kPeriod};
}

void ask_as_bwa(ReadingRules& rules) {
  rules.fills_holes = rules.has_bwas_limits = true;
  rules.limit_bases(kMaxTextLength / 2);
}

FileSpec pac_file(const TextRecipe& text, std::string_view extension) {
  return {extension, 0.25, text, write_pac};
}

FileSpec ann_file(std::string_view name_ends, std::string_view comment_for_all) {
  const auto write = [=](const Material& material, const ByteSink& sink) {
    const Reference& reference = material.reference;
    Buffered out(sink);
    out.print("{} {} 11\n", reference.bases, reference.records.size());
    for (const Record& record : reference.records) {
      const std::string_view comment = comment_for_all.empty() ? record.comment() : comment_for_all;
      out.print("0 {} {}\n{} {} {}\n", record.name(name_ends), comment.empty() ? "(null)" : comment,
                record.offset, record.length, record.holes);
    }
    out.flush();
  };
  return {.extension = ".ann", .write = write};
}

FileSpec amb_file() { return {.extension = ".amb", .write = write_amb}; }

IndexFormat bwa_format() {
  return {.id = Format::bwa,
          .name = "bwa",
          .files = {pac_file(kBwaText), ann_file(), amb_file(),
                    FileSpec{".sa", 0.5, kBwaText, nullptr,
                             open_as<SaFile<u64, kBwaSampleInterval>>, kBwaSampleInterval},
                    FileSpec{".bwt", 1, kBwaText, nullptr, open_as<BwaBwtFile>}},
          .files_of_input = 3,
          .told_by = ".bwt",
          .amend_rules = ask_as_bwa,
          .check = check::check_bwa,
          .check_bytes_per_base = 1.75};
}

}  // namespace surewarp::index
