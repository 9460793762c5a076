#include "index/reference_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

namespace surewarp::index {
namespace {

/// Writes `text`, then what `format(output iterator, item)` adds for each item.
template <class Item, class Format>
void write_table(OutputFile& file, std::string text, const std::vector<Item>& items,
                 Format format) {
  for (const Item& item : items) {
    format(std::back_inserter(text), item);
    if (text.size() >= kMiB) file.write(std::exchange(text, {}));
  }
  file.write(text);
}

/// The reverse of `pack_bytes`, for eight bases on top of a word of zeros.
u64 unpack_bytes(u64 bases) {
  u64 bytes = ((bases >> 56) | (bases >> 16)) & 0x0000'00FF'0000'00FF;
  bytes = ((bytes >> 4) | (bytes << 16)) & 0x000F'000F'000F'000F;
  return ((bytes >> 2) | (bytes << 8)) & 0x0303'0303'0303'0303;
}

/// Writes the first `size` bytes of the words `word_at(0)`, `word_at(1)` and so on.
template <class WordAt>
void write_words(OutputFile& file, u64 size, WordAt word_at) {
  std::vector<u64> buffer;
  for (u64 done = 0; done < size; done += kMiB) {
    const u64 bytes = std::min(size - done, kMiB);
    buffer.resize(divide_up(bytes, sizeof(u64)));
    for (u64 i = done / sizeof(u64); u64& word : buffer) word = word_at(i++);
    file.write(bytes_of(buffer).substr(0, bytes));
  }
}

}  // namespace

void write_pac(const Reference& reference, OutputFile& file) {
  const u64* words = reference.words.data();
  write_words(file, reference.bases / 4, [=](u64 i) { return __builtin_bswap64(words[i]); });
  const u64 rest = reference.bases % 4;
  const u64 last = rest > 0 ? first_bases(bases_at(words, reference.bases - rest), rest) : 0;
  file.write(bytes_of(std::array{static_cast<u8>(last >> 56), static_cast<u8>(rest)}));
}

void write_ann(const Reference& reference, OutputFile& file) {
  write_table(file, fmt::format("{} {} 11\n", reference.bases, reference.records.size()),
              reference.records, [](auto out, const Record& record) {
                fmt::format_to(out, "0 {} {}\n{} {} {}\n", record.name,
                               record.comment.empty() ? "(null)" : record.comment, record.offset,
                               record.length, record.holes);
              });
}

void write_amb(const Reference& reference, OutputFile& file) {
  write_table(
      file,
      fmt::format("{} {} {}\n", reference.bases, reference.records.size(), reference.holes.size()),
      reference.holes, [](auto out, const Hole& hole) {
        fmt::format_to(out, "{} {} {}\n", hole.offset, hole.length, hole.letter);
      });
}

void write_0123(const Reference& reference, OutputFile& file) {
  const Text text = reference.both_strands();
  write_words(file, text.length, [=](u64 i) {
    return unpack_bytes((text.words[i / 4] << (16 * (i % 4))) & 0xFFFF'0000'0000'0000);
  });
}

}  // namespace surewarp::index
