#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

#include "surewarp/run.hpp"

struct CUstream_st;  // NOLINT(readability-identifier-naming): CUDA's name

#pragma GCC visibility push(default)

/// Running sums, products, extremes and bitwise combinations. Outputs are the same bits on every
/// device and thread count. For your own types and operators, see scan.cuh.
namespace surewarp::scan {

enum class Operator { sum, product, min, max, bit_and, bit_or, bit_xor };

enum class Type {
  boolean,
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  float32,
  float64
};

template <class T>
concept Element = (std::is_integral_v<T> && sizeof(T) <= 8) || std::is_same_v<T, float> ||
                  std::is_same_v<T, double>;

template <Element T>
[[nodiscard]] constexpr Type type_of() {
  if (std::is_same_v<T, bool>) return Type::boolean;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Type::float32 : Type::float64;
  if (sizeof(T) == 1) return std::is_signed_v<T> ? Type::int8 : Type::uint8;
  if (sizeof(T) == 2) return std::is_signed_v<T> ? Type::int16 : Type::uint16;
  if (sizeof(T) == 4) return std::is_signed_v<T> ? Type::int32 : Type::uint32;
  return std::is_signed_v<T> ? Type::int64 : Type::uint64;
}

/// The names of the command line, in any letter case: "bool" or "int32"; "sum" or "xor".
[[nodiscard]] Type parse_type(std::string_view name);
[[nodiscard]] Operator parse_operator(std::string_view name);
[[nodiscard]] std::string_view name_of(Type type);

/// What NumPy would give: sums and products widen `bool` and signed integers to int64 and
/// unsigned ones to uint64. All else keeps its type.
[[nodiscard]] Type default_output_type(Type input, Operator op);

/// Contiguous elements that it does not own. `Void` is `void` or `const void`.
template <class Void>
struct BasicView {
  Void* data = nullptr;
  std::uint64_t count = 0;
  Type type = Type::int64;

  BasicView() = default;
  BasicView(Void* first, std::uint64_t elements, Type element_type)
      : data(first), count(elements), type(element_type) {}

  template <class T>
    requires Element<std::remove_const_t<T>>
  BasicView(T* first, std::uint64_t elements)
      : BasicView(first, elements, type_of<std::remove_const_t<T>>()) {}

  template <class Other>
    requires std::is_convertible_v<Other*, Void*>
  BasicView(const BasicView<Other>& other)  // NOLINT(google-explicit-constructor)
      : BasicView(other.data, other.count, other.type) {}

  template <std::ranges::contiguous_range Range>
  BasicView(Range&& range)  // NOLINT(google-explicit-constructor, bugprone-forwarding-*)
      : BasicView(std::ranges::data(range), std::ranges::size(range)) {}
};

using View = BasicView<const void>;
using MutableView = BasicView<void>;

/// Where the scan starts afresh, from the initial value if there is one. The array of marks lies
/// in the same kind of memory as the input, and apart from the output.
struct Segments {
  enum class Kind { none, flags, keys, offsets, rows };

  /// At each element whose flag is not zero.
  static Segments by_flags(View flags) { return {Kind::flags, flags, 0}; }
  /// At each element whose key differs from the one before, even if that key was seen earlier.
  static Segments by_keys(View keys) { return {Kind::keys, keys, 0}; }
  /// At each of these indices: 32- or 64-bit integers from 0 to the count that never fall, such
  /// as the row pointers of a CSR matrix.
  static Segments by_offsets(View offsets) { return {Kind::offsets, offsets, 0}; }
  /// At each row of a row-major matrix.
  static Segments by_rows(std::uint64_t length) { return {Kind::rows, {}, length}; }

  Kind kind = Kind::none;
  View marks;
  std::uint64_t row_length = 0;
};

/// A result holds `std::uint64_t` for unsigned types and `bool`, `std::int64_t` for signed ones
/// and `double` for floats.
using Number = std::variant<std::int64_t, std::uint64_t, double>;

struct Options {
  Operator op = Operator::sum;
  /// Output i leaves out input i: {3, 1, 4} sums to {0, 3, 4}, not {3, 4, 8}. The first output is
  /// `initial`, or else the value that the operator ignores, such as 1 for a product.
  bool exclusive = false;
  /// Goes in front of the input. It must fit the output's type.
  std::optional<Number> initial{};
  /// Integer sums and products wrap around, instead of throwing `OverflowError`.
  bool wrap = false;
  /// Checks every output by independent arithmetic, and throws `ErrorKind::check` at a wrong one.
  /// It needs the data on the host.
  bool verify = false;
  /// Not used for arrays on a card.
  RunOptions run{};
};

struct Result {
  std::uint64_t count = 0;
  /// The last output of the inclusive scan. It is missing only after an exclusive scan whose
  /// outputs all fit their type while the total does not.
  std::optional<Number> total;
  std::string device;
};

/// A sum or product left the range of the output's type.
class OverflowError : public Error {
 public:
  OverflowError(std::uint64_t index, const std::string& message)
      : Error(ErrorKind::input, message), index_(index) {}

  /// The first output that is out of range.
  [[nodiscard]] std::uint64_t index() const noexcept { return index_; }

 private:
  std::uint64_t index_;
};

/// Scans host memory. The arrays have one length, and are either the same memory or apart. The
/// arithmetic is that of the output's type, to which NumPy must be able to cast the input safely;
/// `float` is summed in `double`. After an exception the output is unspecified.
Result scan_array(View input, MutableView output, const Options& options = {},
                  const Segments& segments = {});

/// A `cudaStream_t`.
using Stream = CUstream_st*;

/// As `scan_array`, for memory on a card: it runs on the output's card, in order on `stream`, and
/// waits for it.
Result scan_device_array(View input, MutableView output, Stream stream, const Options& options = {},
                         const Segments& segments = {});

inline constexpr std::uint64_t kNoOverflow = ~std::uint64_t{0};

/// Single values on the card, through which one scan feeds the next without a wait.
struct DeviceScalars {
  const void* initial = nullptr;  ///< of the output's type; it outranks `Options::initial`
  void* total = nullptr;          ///< of the output's type; it may be `initial`
  /// Receives the first output out of range, the count if only the total is, or `kNoOverflow`.
  /// Integer sums and products need either this or `Options::wrap`.
  std::uint64_t* first_overflow = nullptr;
};

/// As `scan_device_array`, but it does not wait, so a CUDA graph can capture it. Nor can it
/// report offsets that are out of order.
void start_device_scan(View input, MutableView output, Stream stream, const Options& options = {},
                       const Segments& segments = {}, const DeviceScalars& scalars = {});

enum class Format { npy, raw, text };

struct FileOptions {
  /// The input is bare little-endian elements of `input_type`. Otherwise it is .npy or text.
  bool raw = false;
  /// For raw and text input. Text is by default int64 if it is all integers, and else float64.
  std::optional<Type> input_type{};
  /// The default is `default_output_type`, or the input's type with `keep_type`.
  std::optional<Type> output_type{};
  bool keep_type = false;
  /// The default goes by the output's extension, and else is the input's format.
  std::optional<Format> output_format{};
  /// Of text with several columns: a name in its header, or a position counted from 1.
  std::string column{};
  /// Whether text has a header above its rows. By default its first lines tell.
  std::optional<bool> header{};
  /// Between its columns; ' ' is any run of spaces and tabs. By default its first lines tell.
  std::optional<char> separator{};
  /// Text writes one and a half as 1,5.
  bool decimal_comma = false;

  // At most one of the rest gives segments. The files are .npy, or text of one column.
  std::filesystem::path flags_file{};
  std::filesystem::path keys_file{};
  std::filesystem::path offsets_file{};
  std::string key_column{};  ///< of the input; its cells are compared as text
  std::uint64_t row_length = 0;
  bool rows = false;  ///< along the last axis of a .npy input, whose shape the output keeps

  /// Whether lines of text that start with # are comments. By default their shape tells.
  std::optional<bool> comments{};
};

/// Scans a file of any size into another, in constant memory. "-" is standard input or output.
/// An output file appears whole or not at all. It may be the input if that holds nothing but the
/// numbers to scan, and keeps its format and shape.
Result scan_file(const std::filesystem::path& input, const std::filesystem::path& output,
                 const Options& options = {}, const FileOptions& files = {});

}  // namespace surewarp::scan

#pragma GCC visibility pop
