#include "scan/files/sink.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "core/errors.hpp"
#include "io/npy.hpp"
#include "io/output.hpp"

namespace surewarp::scan {

std::optional<Format> format_by_extension(const std::filesystem::path& path) {
  const std::string extension = io::extension_of(path);
  if (extension == ".npy") return Format::npy;
  if (extension == ".txt" || extension == ".csv" || extension == ".tsv") return Format::text;
  if (extension == ".bin" || extension == ".raw") return Format::raw;
  return std::nullopt;
}

Sink::Sink(const Job& job, const std::filesystem::path& path, Format format, Type type,
           const std::optional<std::vector<u64>>& shape)
    : job_(job), file_(path), format_(format), type_(type), count_is_known_(shape.has_value()) {
  if (format == Format::npy) {
    if (type == Type::bfloat16)
      throw input_error(".npy has no bfloat16; pass --format raw or text");
    if (!shape && file_.temporary_path().empty()) {
      throw input_error(
          "a .npy header needs the count, which this input shows only at its end; write to a "
          "file, or pass --format raw or text");
    }
    header_ =
        io::format_npy_header(kind_of(type), size_of(type), shape.value_or(std::vector<u64>{0}));
  }
  if (shape) {
    const u64 count = std::accumulate(shape->begin(), shape->end(), u64{1}, std::multiplies());
    file_.require_space(header_.size() + count * (format == Format::text ? 2 : size_of(type)));
  }
}

/// As late as can be, so that a pipe gets nothing from a scan that cannot start.
void Sink::write_header_once() {
  if (!header_.empty()) file_.write(std::exchange(header_, {}));
}

void Sink::write(const void* elements, u64 count) {
  write_header_once();
  count_ += count;
  if (format_ == Format::text) {
    write_text(elements, count);
  } else {
    file_.write({static_cast<const char*>(elements), count * size_of(type_)});
  }
}

/// A float gets the fewest digits that read back as itself.
void Sink::write_text(const void* elements, u64 count) {
  constexpr u64 kLongestNumber = 30;
  constexpr u64 kLongestLine = 2 * kLongestNumber + 3;
  with_type(type_, [&](auto stored) {
    const auto* values = static_cast<const decltype(stored)*>(elements);
    io::write_lines(job_, file_, "", count, [values](u64 i, u64 limit, std::string& text) {
      std::array<char, 64 * kLongestLine> lines;
      while (i < limit) {
        char* end = lines.data();
        for (; i < limit && end < &lines[lines.size() - kLongestLine]; ++i) {
          end = std::to_chars(end, end + kLongestNumber, number_of(values[i])).ptr;
          if constexpr (kIsComplex<decltype(stored)>) {  // as Python reads it
            if (!std::signbit(values[i].imaginary)) *end++ = '+';
            end = std::to_chars(end, end + kLongestNumber, values[i].imaginary).ptr;
            *end++ = 'j';
          }
          *end++ = '\n';
        }
        text.append(lines.data(), end);
      }
    });
  });
}

void Sink::commit() {
  write_header_once();
  if (format_ == Format::npy && !count_is_known_) {
    file_.write_at(0, io::format_npy_header(kind_of(type_), size_of(type_), {count_}));
  }
  file_.commit();
}

}  // namespace surewarp::scan
