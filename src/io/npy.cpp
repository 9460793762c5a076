#include "io/npy.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string_view>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace surewarp::io {
namespace {

static_assert(std::endian::native == std::endian::little, "the file formats assume it");

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr u64 kMaxHeaderBytes = kMiB;

std::string read_exactly(Input& input, u64 size) {
  std::string bytes(size, '\0');
  if (input.read(bytes) != size)
    throw input_error("{}: the .npy header is cut short", input.name());
  return bytes;
}

/// The header's Python dictionary, whose three keys may come in any order.
class Dictionary {
 public:
  Dictionary(std::string text, std::string file) : text_(std::move(text)), file_(std::move(file)) {
    std::ranges::replace(text_, '"', '\'');
  }

  /// The text from the start of a key's value on.
  [[nodiscard]] std::string_view after(std::string_view key) const {
    const auto at = text_.find(fmt::format("'{}'", key));
    if (at == std::string::npos) throw malformed(key);
    const std::string_view rest = trim(std::string_view(text_).substr(at + key.size() + 2));
    if (!rest.starts_with(':')) throw malformed(key);
    return trim(rest.substr(1));
  }

  /// What stands between the brackets or quotes of a key's value.
  [[nodiscard]] std::string_view enclosed(std::string_view key, char open, char close) const {
    const std::string_view value = after(key);
    const auto end = value.find(close, 1);
    if (!value.starts_with(open) || end == std::string_view::npos) throw malformed(key);
    return value.substr(1, end - 1);
  }

  [[nodiscard]] Error malformed(std::string_view key) const {
    return input_error("{}: the .npy header has no valid '{}'", file_, key);
  }

 private:
  std::string text_;
  std::string file_;
};

Dictionary read_dictionary(Input& input) {
  if (input.peek(kMagic.size()) != kMagic) {
    throw input_error("{} is not a .npy file; write one with numpy.save", input.name());
  }
  const int major = static_cast<u8>(read_exactly(input, kMagic.size() + 2)[kMagic.size()]);
  if (major < 1 || major > 3) {
    throw input_error("{}: .npy version {} is unknown; 1 to 3 are read", input.name(), major);
  }
  const std::string field = read_exactly(input, major == 1 ? 2 : 4);
  u32 length = 0;
  std::memcpy(&length, field.data(), field.size());
  if (length > kMaxHeaderBytes) {
    throw input_error("{}: the .npy header is longer than the limit of {}", input.name(),
                      format_bytes(kMaxHeaderBytes));
  }
  return {read_exactly(input, length), input.name()};
}

void parse_element_type(const Dictionary& dictionary, const std::string& file, NpyHeader& header) {
  if (dictionary.after("descr").starts_with('[')) {
    throw input_error("{} holds records; save one of their fields as its own array", file);
  }
  const std::string_view type = dictionary.enclosed("descr", '\'', '\'');
  if (type.size() < 2 || std::string_view("<>|=").find(type[0]) == std::string_view::npos) {
    throw dictionary.malformed("descr");
  }
  if (type[1] == 'O') throw input_error("{} holds pickled Python objects, not numbers", file);
  const auto bytes = parse_number<u32>(type.substr(2));
  if (!bytes || std::string_view("biufc").find(type[1]) == std::string_view::npos) {
    throw input_error("{} holds elements of type {}, not numbers", file, quote(type));
  }
  header.big_endian = type[0] == '>';
  header.kind = type[1];
  header.element_bytes = *bytes;
}

}  // namespace

NpyHeader read_npy_header(Input& input) {
  const Dictionary dictionary = read_dictionary(input);
  NpyHeader header;
  parse_element_type(dictionary, input.name(), header);

  const std::string_view order = dictionary.after("fortran_order");
  header.fortran_order = order.starts_with("True");
  if (!header.fortran_order && !order.starts_with("False")) {
    throw dictionary.malformed("fortran_order");
  }

  constexpr u64 kMaxCount = u64{1} << 58;  // leaves room to multiply by an element's size
  header.count = 1;
  // Python 2 wrote 3 as 3L.
  for (const std::string_view word : split(dictionary.enclosed("shape", '(', ')'), ", L")) {
    const auto extent = parse_number<u64>(word);
    if (!extent || (*extent > 0 && header.count > kMaxCount / *extent)) {
      throw dictionary.malformed("shape");
    }
    header.shape.push_back(*extent);
    header.count *= *extent;
  }

  if (const InputFile* file = input.plain_file(); file != nullptr && header.element_bytes > 0) {
    const u64 present = (file->size().value_or(0) - input.position()) / header.element_bytes;
    if (present < header.count) {
      throw input_error("{} is cut short: it holds {} of its {} elements", input.name(), present,
                        header.count);
    }
  }
  return header;
}

std::string format_npy_header(char kind, u64 element_bytes, u64 count) {
  constexpr u64 kHeaderBytes = 128;
  std::string header(kMagic);
  header += {1, 0, static_cast<char>(kHeaderBytes - kMagic.size() - 4), 0};
  header += fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({},), }}", kind,
                        element_bytes, count);
  header.resize(kHeaderBytes - 1, ' ');
  return header + '\n';
}

}  // namespace surewarp::io
