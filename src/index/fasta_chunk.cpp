#include "index/fasta_chunk.hpp"

#include <bit>
#include <cstring>

namespace surewarp::index {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr u64 kEachByte = 0x0101'0101'0101'0101;

/// Bits 1 to 3 of A, C, G and T, in either case, give 0, 1, 2 and 3.
u64 codes_of(u64 letters) { return ((letters >> 1) ^ (letters >> 2)) & (3 * kEachByte); }

/// Non-zero in each byte that is not the letter of its code.
u64 ambiguous_bytes(u64 letters, u64 codes) {
  const u64 low = codes & kEachByte;
  const u64 high = (codes >> 1) & kEachByte;
  const u64 expected = 'A' * kEachByte + 2 * low + 6 * high + 11 * (low & high);
  return (letters & (0xDF * kEachByte)) ^ expected;
}

bool is_trailing_blank(char byte) { return byte == '\r' || byte == ' ' || byte == '\t'; }

class Encoder {
 public:
  explicit Encoder(u64 bytes) { chunk_.words.resize(bytes / kWordBases + 2); }

  void add_line(std::string_view line) {
    u64 length = line.size();
    while (length > 0 && is_trailing_blank(line[length - 1])) --length;
    if (line.starts_with('>') || line.starts_with('@') || line.starts_with('+')) {
      start_segment().marked = line;
      chunk_.segments.back().length = length;
    } else if (length > 0) {
      if (chunk_.segments.empty() || !chunk_.segments.back().marked.empty()) start_segment();
      add_letters(line.substr(0, length));
    }
    ++chunk_.lines;
  }

  FastaChunk finish() { return std::move(chunk_); }

 private:
  Segment& start_segment() {
    const u64 holes = chunk_.holes.size();
    return chunk_.segments.emplace_back(Segment{
        .line = chunk_.lines, .first_base = bases_, .first_hole = holes, .end_hole = holes});
  }

  void add_letters(std::string_view line) {
    u64* words = chunk_.words.data();
    const u64 start = bases_;
    for (u64 done = 0; done < line.size(); done += 8) {
      u64 letters = 0;
      std::memcpy(&letters, line.data() + done, 8);
      const u64 in_line = ~u64{0} >> (64 - 8 * std::min<u64>(8, line.size() - done));
      u64 codes = codes_of(letters) & in_line;
      const u64 position = start + done;
      if (const u64 ambiguous = ambiguous_bytes(letters, codes) & in_line; ambiguous != 0) {
        codes &= ~add_holes(line.data() + done, ambiguous, position);
      }
      const u64 packed = pack_bytes(codes) << 48;
      const u64 shift = 2 * (position % kWordBases);
      words[position / kWordBases] |= packed >> shift;
      words[position / kWordBases + 1] = (packed << 1) << (63 - shift);
    }
    bases_ += line.size();
    chunk_.segments.back().length += line.size();
  }

  /// Notes the letters at the non-zero bytes of `ambiguous`, and returns a mask of those bytes.
  u64 add_holes(const char* letters, u64 ambiguous, u64 position) {
    Segment& segment = chunk_.segments.back();
    std::vector<Hole>& holes = chunk_.holes;
    u64 mask = 0;
    for (u64 i = 0; i < 8; ++i) {
      const u64 byte = u64{0xFF} << (8 * i);
      if ((ambiguous & byte) == 0) continue;
      mask |= byte;
      const char letter = letters[i];
      if (holes.size() > segment.first_hole && holes.back().letter == letter &&
          holes.back().offset + holes.back().length == position + i) {
        ++holes.back().length;
      } else if (!segment.bad_byte) {
        holes.push_back({position + i, 1, letter});
        const auto code = static_cast<u8>(letter);
        if (code <= ' ' || code > '~' || code == '>') segment.bad_byte = {chunk_.lines, letter};
      }
    }
    segment.end_hole = holes.size();
    return mask;
  }

  FastaChunk chunk_;
  u64 bases_ = 0;
};

}  // namespace

FastaChunk encode_chunk(std::string_view text) {
  Encoder encoder(text.size());
  while (!text.empty()) {
    const u64 end = text.find('\n');
    encoder.add_line(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  return encoder.finish();
}

}  // namespace surewarp::index
