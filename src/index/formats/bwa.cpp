#include "index/formats/bwa.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "core/os/file.hpp"

namespace surewarp::index {
namespace {

/// Writes `text`, then what `format(output iterator, item)` adds for each item.
template <class Item, class Format>
void write_table(const ByteSink& write, std::string text, const std::vector<Item>& items,
                 Format format) {
  for (const Item& item : items) {
    format(std::back_inserter(text), item);
    if (text.size() >= kMiB) write(std::exchange(text, {}));
  }
  write(text);
}

/// Writes the first `size` bytes of the words `word_at(0)`, `word_at(1)` and so on.
template <class WordAt>
void write_words(const ByteSink& write, u64 size, WordAt word_at) {
  std::vector<u64> buffer;
  for (u64 done = 0; done < size; done += kMiB) {
    const u64 bytes = std::min(size - done, kMiB);
    buffer.resize(divide_up(bytes, sizeof(u64)));
    for (u64 i = done / sizeof(u64); u64& word : buffer) word = word_at(i++);
    write(bytes_of(buffer).substr(0, bytes));
  }
}

}  // namespace

void write_pac(const Text& text, const ByteSink& write) {
  const u64* words = text.words;
  write_words(write, text.length / 4, [=](u64 i) { return __builtin_bswap64(words[i]); });
  const u64 rest = text.length % 4;
  const u64 last = rest > 0 ? first_bases(bases_at(words, text.length - rest), rest) : 0;
  write(bytes_of(std::array{static_cast<u8>(last >> 56), static_cast<u8>(rest)}));
}

void write_wpac(const Text& text, u32 spare, const ByteSink& write) {
  write(bytes_of(std::array{text.length}));
  const u64 spare_bits = u64{spare} << (62 - 2 * (text.length % kWordBases));
  write_words(write, divide_up(text.length, 16) * sizeof(u32), [=](u64 i) {
    return std::rotl(text.words[i] | (i == text.length / kWordBases ? spare_bits : 0), 32);
  });
}

void write_ann(const Reference& reference, const ByteSink& write) {
  write_table(write, fmt::format("{} {} 11\n", reference.bases, reference.records.size()),
              reference.records, [&](auto out, const Record& record) {
                const std::string_view comment =
                    record.comment.empty() ? "(null)" : std::string_view(record.comment);
                fmt::format_to(out, "0 {} {}\n{} {} {}\n", record.name,
                               reference.dialect == Dialect::nvbwt ? "null" : comment,
                               record.offset, record.length, record.holes);
              });
}

void write_amb(const Reference& reference, const ByteSink& write) {
  write_table(
      write,
      fmt::format("{} {} {}\n", reference.bases, reference.records.size(), reference.holes.size()),
      reference.holes, [](auto out, const Hole& hole) {
        fmt::format_to(out, "{} {} {}\n", hole.offset, hole.length, hole.letter);
      });
}

void write_codes(const u64* words, u64 first, u64 count, const ByteSink& write) {
  write_words(write, count, [=](u64 i) { return unpack_bytes(bases_at(words, first + 8 * i)); });
}

}  // namespace surewarp::index
