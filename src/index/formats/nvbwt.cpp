// The index of nvBWT, for nvBowtie: two texts, the bases and the same backwards. The second has
// the files with an r. Numbers have 32 bits; .pac, .ann, .amb and .sa are otherwise as bwa's.
//
//   .bwt   primary row | C[1] to C[4] | 16 symbols a word, without the primary row's
//   .wpac  length, in 64 bits | 16 bases a word. It stands in for .pac under `word_packing`.

#include "index/formats/blocks.hpp"
#include "index/formats/bwa.hpp"

namespace surewarp::index {
namespace {

constexpr u32 kNvbwtSampleInterval = 16;

/// nvBWT fills holes from glibc's `rand`, by way of a float. It does not repeat.
Fill glibc_rand_fill(const Job& /*job*/, u64 count, u64 seed) {
  constexpr u64 kFirstDraw = 344;
  std::array<u32, 32> recent{static_cast<u32>(seed)};
  for (u64 i = 1; i < 31; ++i) recent[i] = u64{16807} * recent[i - 1] % 0x7FFF'FFFF;
  std::vector<u64> words(divide_up(count, kWordBases) + 1);
  for (u64 i = 31; i < kFirstDraw + round_up(count, kWordBases); ++i) {
    const u32 state = recent[(i - 31) % 32] + (i < 34 ? 0 : recent[(i - 3) % 32]);
    recent[i % 32] = state;
    if (i < kFirstDraw) continue;
    u64& word = words[(i - kFirstDraw) / kWordBases];
    word = (word << 2) | ((static_cast<u32>(static_cast<float>(state >> 1)) >> 29) & 3);
  }
  return {std::move(words), count};
}

/// `spare` goes in the first free place of the last word.
void write_wpac(const Text& text, bool reversed, u32 spare, const ByteSink& sink) {
  sink(bytes_of(std::array{text.length}));
  const u64 spare_bits = u64{spare} << (62 - 2 * (text.length % kWordBases));
  write_words(sink, divide_up(text.length, 16) * sizeof(u32), [=](u64 i) {
    const u64 bases = reversed ? reversed_at(text, i * kWordBases) : text.words[i];
    return std::rotl(bases | (i == text.length / kWordBases ? spare_bits : 0), 32);
  });
}

/// nvBWT reverses the bases into the memory that held the forward BWT, whose last symbol stays.
class RwpacFile final : public RowFile {
 public:
  explicit RwpacFile(const RowTarget& target) : target_(target) {}

  void add(const Slice& /*slice*/) override {}

  void finish(const Summary& summary) override {
    write_wpac(target_.text, true, summary.last_base,
               [&](std::string_view bytes) { target_.file.write(bytes); });
  }

 private:
  RowTarget target_;
};

class NvbwtBwtFile final : public RowFile {
 public:
  explicit NvbwtBwtFile(const RowTarget& target)
      : body_(target.file, sizeof(BwaHeader<u32>)), cutter_(target.job.threads()) {}

  void add(const Slice& slice) override {
    symbols_.clear();
    for (const auto& block : cutter_.add(slice)) symbols_.push_back(block.symbols);
    body_.write(bytes_of(symbols_));
  }

  void finish(const Summary& summary) override {
    const auto rest = cutter_.rest();
    auto words = std::bit_cast<std::array<u32, 8>>(rest.block.symbols);
    // nvBWT closes the primary row's gap in place, which leaves the last row behind the end.
    words[rest.size / 16] |= summary.last_base << (30 - 2 * (rest.size % 16));
    body_.write(bytes_of(words).substr(0, divide_up(rest.size, 16) * sizeof(u32)));
    body_.header().write(bytes_of(bwa_header<u32>(summary)));
  }

 private:
  Section body_;
  BlockCutter<BwaLayout> cutter_;
  std::vector<std::array<u64, 4>> symbols_;
};

constexpr std::string_view kNameEnds = " \r";

void ask_as_nvbwt(ReadingRules& rules) {
  ask_as_bwa(rules);
  rules.takes_patterns = true;
  rules.name_ends = kNameEnds;
  rules.limit_bases((u64{1} << 32) - 1,
                    "nvBWT's format holds at most {} bases; write another format, or keep the "
                    "first ones with --max-length");
}

}  // namespace

IndexFormat nvbwt_format(bool in_words) {
  constexpr TextRecipe kForward{glibc_rand_fill, 11, Shape::forward};
  constexpr TextRecipe kReversed = kForward.backwards();
  constexpr auto kOpenSa = open_as<SaFile<u32, kNvbwtSampleInterval>>;
  const FileSpec wpac{".wpac", 0.25, kForward, [](const Material& material, const ByteSink& sink) {
                        write_wpac(material.text, false, 0, sink);
                      }};
  const FileSpec rwpac{".rwpac", 0.25, kForward, nullptr, open_as<RwpacFile>};
  return {.id = Format::nvbwt,
          .name = "nvbwt",
          .is_other_variant = in_words,
          .files = {in_words ? wpac : pac_file(kForward), ann_file(kNameEnds, "null"), amb_file(),
                    in_words ? rwpac : pac_file(kReversed, ".rpac"),
                    FileSpec{".sa", 0.25, kForward, nullptr, kOpenSa, kNvbwtSampleInterval},
                    FileSpec{".rsa", 0.25, kReversed, nullptr, kOpenSa, kNvbwtSampleInterval},
                    FileSpec{".rbwt", 0.25, kReversed, nullptr, open_as<NvbwtBwtFile>},
                    FileSpec{".bwt", 0.25, kForward, nullptr, open_as<NvbwtBwtFile>}},
          .files_of_input = 3,
          .told_by = in_words ? ".rbwt .wpac" : ".rbwt",
          .amend_rules = ask_as_nvbwt,
          .check = check::check_nvbwt,
          .check_bytes_per_base = 1};
}

}  // namespace surewarp::index
