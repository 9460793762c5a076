#pragma once

// What the writers of all formats are made of.

#include <algorithm>
#include <functional>
#include <memory>
#include <vector>

#include "core/interface.hpp"
#include "core/os/file.hpp"
#include "index/fasta/reference.hpp"
#include "index/sort/transform.hpp"

namespace surewarp::index {

/// Receives a file's bytes in order.
using ByteSink = std::function<void(std::string_view)>;

/// Writes the first `size` bytes of the words `word_at(0)`, `word_at(1)` and so on.
template <class WordAt>
void write_words(const ByteSink& sink, u64 size, WordAt word_at) {
  std::vector<u64> buffer;
  for (u64 done = 0; done < size; done += kMiB) {
    const u64 bytes = std::min(size - done, kMiB);
    buffer.resize(divide_up(bytes, sizeof(u64)));
    for (u64 i = done / sizeof(u64); u64& word : buffer) word = word_at(i++);
    sink(bytes_of(buffer).substr(0, bytes));
  }
}

/// One base a byte, from `first` on.
inline void write_codes(const u64* words, u64 first, u64 count, const ByteSink& sink) {
  write_words(sink, count, [=](u64 i) { return unpack_bytes(bases_at(words, first + 8 * i)); });
}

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

/// What is known only once all rows are sorted.
struct Summary {
  u64 primary = 0;
  Counts at_most{};   ///< C[1] to C[4]: how many bases of the text are A; A or C; and so on
  u32 last_base = 0;  ///< in the last row; T if that is the primary one

  [[nodiscard]] u64 length() const { return at_most[3]; }
};

/// Writes a file from the sorted rows of a text.
class RowFile : public Interface {
 public:
  virtual void add(const Slice& slice) = 0;
  virtual void finish(const Summary& summary) = 0;
};

struct RowTarget {
  OutputFile& file;
  const Reference& reference;
  unsigned threads;
  u32 sample_interval;  ///< of the slices: the least of all the formats that are written
};

template <class File>
std::unique_ptr<RowFile> open_as(const RowTarget& target) {
  return std::make_unique<File>(target);
}

}  // namespace surewarp::index
