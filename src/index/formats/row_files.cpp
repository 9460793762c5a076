#include "index/formats/row_files.hpp"

#include <bit>

#include "index/formats/blocks.hpp"

namespace surewarp::index {
namespace {

/// bwa packs 16 symbols in 32 bits.
struct BwaLayout {
  static constexpr u64 kSymbols = 128;
  static constexpr bool kKeepsPrimary = false;

  static std::array<u64, 4> encode(std::array<u64, 4> words, u64 size, u64 /*primary*/,
                                   Counts& counts) {
    count_bases(words, size, counts);
    for (u64& word : words) word = std::rotl(word, 32);
    return words;
  }
};

/// bwa-mem2 keeps a bit mask of the rows for each base, the first row on top.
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

  static std::array<u64, 4> encode(std::array<u64, 2> words, u64 size, u64 primary,
                                   Counts& counts) {
    const u64 low = (even_bits(words[0]) << 32) | even_bits(words[1]);
    const u64 high = (even_bits(words[0] >> 1) << 32) | even_bits(words[1] >> 1);
    u64 rows = size < kSymbols ? ~(~u64{0} >> size) : ~u64{0};
    if (primary < size) rows &= ~(u64{1} << (63 - primary));
    const std::array masks{rows & ~high & ~low, ~high & low, high & ~low, high & low};
    for (u64 base = 0; base < 4; ++base) counts[base] += std::popcount(masks[base]);
    return masks;
  }
};

/// bwa's numbers have 64 bits, and nvBWT's 32.
template <class Number>
std::string numbers(std::initializer_list<u64> values) {
  return std::string(bytes_of(std::vector<Number>(values.begin(), values.end())));
}

template <class Number>
std::string header(const Summary& summary) {
  const auto [a, c, g, t] = summary.at_most;
  return numbers<Number>({summary.primary, a, c, g, t});
}

constexpr u64 kHeaderNumbers = 5;

/// A part of a file that is written from its start to its end.
class Section {
 public:
  Section(OutputFile& file, u64 offset) : file_(&file), offset_(offset) {}

  void write(std::string_view bytes) {
    file_->write_at(offset_, bytes);
    offset_ += bytes.size();
  }

  [[nodiscard]] Section header() const { return {*file_, 0}; }

 private:
  OutputFile* file_;
  u64 offset_;
};

class BwaBwt final : public RowFile {
 public:
  BwaBwt(OutputFile& file, unsigned threads)
      : body_(file, kHeaderNumbers * sizeof(u64)), cutter_(threads) {}

  void add(const Slice& slice) override { body_.write(bytes_of(cutter_.add(slice))); }

  void finish(const Summary& summary) override {
    const auto rest = cutter_.rest();
    if (rest.size > 0) {
      body_.write(bytes_of(rest.block.before));
      body_.write(bytes_of(rest.block.symbols).substr(0, divide_up(rest.size, 16) * sizeof(u32)));
    }
    body_.write(bytes_of(rest.totals));
    body_.header().write(header<u64>(summary));
  }

 private:
  Section body_;
  BlockCutter<BwaLayout> cutter_;
};

/// bwa's symbols without the counts.
class NvbwtBwt final : public RowFile {
 public:
  NvbwtBwt(OutputFile& file, unsigned threads)
      : body_(file, kHeaderNumbers * sizeof(u32)), cutter_(threads) {}

  void add(const Slice& slice) override {
    symbols_.clear();
    for (const Block& block : cutter_.add(slice)) symbols_.push_back(block.symbols);
    body_.write(bytes_of(symbols_));
  }

  void finish(const Summary& summary) override {
    const auto rest = cutter_.rest();
    auto words = std::bit_cast<std::array<u32, 8>>(rest.block.symbols);
    // nvBWT closes the primary row's gap in place, which leaves the last row behind the end.
    words[rest.size / 16] |= summary.last_base << (30 - 2 * (rest.size % 16));
    body_.write(bytes_of(words).substr(0, divide_up(rest.size, 16) * sizeof(u32)));
    body_.header().write(header<u32>(summary));
  }

 private:
  Section body_;
  BlockCutter<BwaLayout> cutter_;
  std::vector<std::array<u64, 4>> symbols_;
};

/// The .sa of bwa and of nvBWT.
template <class Number, u32 Interval>
class Samples final : public RowFile {
 public:
  Samples(OutputFile& file, u32 slice_interval)
      : body_(file, (kHeaderNumbers + 2) * sizeof(Number)),
        stride_(Interval / slice_interval),
        next_(stride_) {}

  void add(const Slice& slice) override {
    kept_.clear();
    for (; next_ < slice.samples.size(); next_ += stride_) {
      kept_.push_back(static_cast<Number>(slice.samples[next_]));
    }
    next_ -= slice.samples.size();
    body_.write(bytes_of(kept_));
  }

  void finish(const Summary& summary) override {
    body_.header().write(header<Number>(summary) + numbers<Number>({Interval, summary.at_most[3]}));
  }

 private:
  Section body_;
  u64 stride_;
  u64 next_;  // counted from the next slice's first sample; that of row 0 is left out
  std::vector<Number> kept_;
};

class Mem2Bwt final : public RowFile {
 public:
  Mem2Bwt(OutputFile& file, u64 length, unsigned threads)
      : blocks_(file, kHeaderBytes),
        high_bytes_(file, samples_offset(length)),
        low_words_(file, samples_offset(length) + length / kMem2SampleInterval + 1),
        cutter_(threads) {}

  void add(const Slice& slice) override {
    blocks_.write(bytes_of(cutter_.add(slice)));
    write_samples<u8>(slice.samples, 32, high_bytes_);
    write_samples<u32>(slice.samples, 0, low_words_);
  }

  void finish(const Summary& summary) override {
    blocks_.write(bytes_of(std::array{cutter_.rest().block}));
    low_words_.write(bytes_of(std::array{summary.primary}));
    Section header = blocks_.header();
    header.write(bytes_of(std::array<u64, 2>{summary.at_most[3] + 1, 0}));
    header.write(bytes_of(summary.at_most));
  }

 private:
  static constexpr u64 kHeaderBytes = 6 * sizeof(u64);

  static u64 samples_offset(u64 length) {
    return kHeaderBytes + ((length + 1) / Mem2Layout::kSymbols + 1) * sizeof(Block);
  }

  template <class Part>
  static void write_samples(std::span<const u64> samples, int shift, Section& section) {
    std::vector<Part> parts;
    for (; !samples.empty(); samples = samples.subspan(parts.size())) {
      parts.resize(std::min<u64>(samples.size(), 256 * kKiB));
      for (u64 i = 0; i < parts.size(); ++i) parts[i] = static_cast<Part>(samples[i] >> shift);
      section.write(bytes_of(parts));
    }
  }

  Section blocks_;
  Section high_bytes_;
  Section low_words_;
  BlockCutter<Mem2Layout> cutter_;
};

}  // namespace

std::unique_ptr<RowFile> bwa_bwt(OutputFile& file, unsigned threads) {
  return std::make_unique<BwaBwt>(file, threads);
}

std::unique_ptr<RowFile> bwa_sa(OutputFile& file, u32 slice_interval) {
  return std::make_unique<Samples<u64, kBwaSampleInterval>>(file, slice_interval);
}

std::unique_ptr<RowFile> mem2_bwt(OutputFile& file, u64 length, unsigned threads) {
  return std::make_unique<Mem2Bwt>(file, length, threads);
}

std::unique_ptr<RowFile> nvbwt_bwt(OutputFile& file, unsigned threads) {
  return std::make_unique<NvbwtBwt>(file, threads);
}

std::unique_ptr<RowFile> nvbwt_sa(OutputFile& file) {
  return std::make_unique<Samples<u32, kNvbwtSampleInterval>>(file, kNvbwtSampleInterval);
}

}  // namespace surewarp::index
