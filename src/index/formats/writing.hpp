#pragma once

// What the writers of all formats are made of.

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <future>
#include <iterator>
#include <memory>
#include <string>
#include <vector>

#include "core/interface.hpp"
#include "core/os/file.hpp"
#include "index/fasta/texts.hpp"
#include "index/sort/transform.hpp"

namespace surewarp::index {

/// Receives a file's bytes in order.
using ByteSink = std::function<void(std::string_view)>;

/// Gathers small parts for a sink, until `flush`.
class Buffered {
 public:
  explicit Buffered(const ByteSink& sink) : sink_(sink) {}

  template <class... Parts>
  void add(const Parts&... parts) {
    (bytes_.append(parts), ...);
    if (bytes_.size() >= kMiB) flush();
  }

  template <class Number, class... Values>
  void add_numbers(Values... values) {
    add(bytes_of(std::array{static_cast<Number>(values)...}));
  }

  template <class... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(bytes_), format, std::forward<Args>(args)...);
    add();
  }

  void flush() {
    sink_(bytes_);
    bytes_.clear();
  }

 private:
  const ByteSink& sink_;
  std::string bytes_;
};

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

/// Writes `value_at(0)` to `value_at(count - 1)`, each cut to a `Number`.
template <class Number, class ValueAt>
void write_numbers(Section& section, u64 count, const ValueAt& value_at) {
  constexpr u64 kBytes = 256 * kKiB;  // Windows' heap maps fresh pages for much more
  std::vector<Number> numbers;
  for (u64 done = 0; done < count; done += numbers.size()) {
    numbers.resize(std::min(count - done, kBytes / sizeof(Number)));
    for (u64 i = done; Number& number : numbers) number = static_cast<Number>(value_at(i++));
    section.write(bytes_of(numbers));
  }
}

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

/// What a file is made of.
struct Material {
  const Job& job;
  const Reference& reference;
  Text text;  ///< the file's own, if it has one
};

struct RowTarget : Material {
  OutputFile& file;
  u32 sample_interval;                ///< of the slices: the least of all the text's files
  std::shared_future<Counts> counts;  ///< of the text's bases
};

/// The positions of the suffixes in every `interval`th row, from the `first` such row on.
template <class Number>
class SampleSection {
 public:
  SampleSection(const RowTarget& target, u64 offset, u32 interval, u64 first, int shift = 0)
      : section_(target.file, offset),
        stride_(interval / target.sample_interval),
        next_(first * stride_),
        shift_(shift) {}

  void add(const Slice& slice) {
    const u64 size = slice.samples.size();
    const u64 count = divide_up(size - std::min(size, next_), stride_);
    write_numbers<Number>(section_, count,
                          [samples = slice.samples.data(), next = next_, stride = stride_,
                           shift = shift_](u64 i) { return samples[next + i * stride] >> shift; });
    next_ = next_ + count * stride_ - size;
  }

  [[nodiscard]] Section& section() { return section_; }

 private:
  Section section_;
  u64 stride_;
  u64 next_;  // counted from the next slice's first sample
  int shift_;
};

template <class File>
std::unique_ptr<RowFile> open_as(const RowTarget& target) {
  return std::make_unique<File>(target);
}

}  // namespace surewarp::index
