#pragma once

#include <complex>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "surewarp/run.hpp"
#include "surewarp/scan/basics.hpp"

#pragma GCC visibility push(default)

/// Running sums, products, extremes and bitwise combinations. Outputs are the same bits on every
/// device and thread count. For your own types and operators, see scan.cuh.
namespace surewarp::scan {

/// `logsumexp` is the logarithm of the sum of the exponentials, with no overflow on the way.
enum class Operator { sum, product, min, max, bit_and, bit_or, bit_xor, logsumexp };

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
  float64,
  float16,
  bfloat16,
  complex64,
  complex128
};

template <class T>
concept Element = (std::is_integral_v<T> && sizeof(T) <= 8) || std::is_same_v<T, float> ||
                  std::is_same_v<T, double> || std::is_same_v<T, std::complex<float>> ||
                  std::is_same_v<T, std::complex<double>>;

template <Element T>
[[nodiscard]] constexpr Type type_of() {
  if (std::is_same_v<T, bool>) return Type::boolean;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Type::float32 : Type::float64;
  if (!std::is_integral_v<T>) return sizeof(T) == 8 ? Type::complex64 : Type::complex128;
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
/// unsigned ones to uint64. `logsumexp` of integers is float64. All else keeps its type.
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

/// Elements of any shape and layout that it does not own, as NumPy and DLPack describe them.
template <class Void>
struct BasicTensor {
  Void* data = nullptr;  ///< the element whose indices are all 0
  Type type = Type::int64;
  std::vector<std::uint64_t> shape;
  /// In elements, and of either sign. Without them the last axis runs fastest, with no gaps.
  std::vector<std::int64_t> strides;

  BasicTensor() = default;
  BasicTensor(Void* first, Type element_type, std::vector<std::uint64_t> sizes,
              std::vector<std::int64_t> steps = {})
      : data(first), type(element_type), shape(std::move(sizes)), strides(std::move(steps)) {}

  template <class T>
    requires Element<std::remove_const_t<T>>
  BasicTensor(T* first, std::vector<std::uint64_t> sizes, std::vector<std::int64_t> steps = {})
      : BasicTensor(first, type_of<std::remove_const_t<T>>(), std::move(sizes), std::move(steps)) {}

  template <class Other>
    requires std::is_convertible_v<Other*, Void*>
  BasicTensor(const BasicTensor<Other>& other)  // NOLINT(google-explicit-constructor)
      : BasicTensor(other.data, other.type, other.shape, other.strides) {}
};

using Tensor = BasicTensor<const void>;
using MutableTensor = BasicTensor<void>;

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
  /// At each row of a row-major matrix. Each has the bits that it would have alone.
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
  /// From the last element to the first: {3, 1, 4} sums to {8, 5, 4}. Segments keep their places.
  bool reverse = false;
  /// The output is one longer, and starts as an exclusive one does: {3, 1, 4} sums to {0, 3, 4, 8}.
  /// It goes neither with `exclusive` nor with segments.
  bool include_initial = false;
  double initial_imaginary = 0;  ///< for a complex output
};

struct Result {
  std::uint64_t count = 0;
  /// The last output of the inclusive scan, in the last segment or line that is scanned. It is
  /// missing only after an exclusive scan whose outputs all fit their type while the total does
  /// not.
  std::optional<Number> total;
  std::string device;
  double total_imaginary = 0;  ///< of a complex output
};

/// Scans host memory. The arrays have one length, and are either the same memory or apart. The
/// arithmetic is that of the output's type, or of 64 bits if that is narrower than the input's;
/// `float` is summed in `double`. A value that does not fit throws `OverflowError`, and leaves the
/// input as it was even if it is the output. Otherwise an exception leaves the output unspecified.
Result scan_array(View input, MutableView output, const Options& options = {},
                  const Segments& segments = {});

/// As `scan_array`, along one axis of a tensor; a negative one counts from the end. The output has
/// the input's shape. Without an axis both are taken as flat, the last axis running fastest, and
/// there may be segments. The output has the input's own places, or lies apart from all between
/// them.
Result scan_tensor(const Tensor& input, const MutableTensor& output, std::optional<int> axis,
                   const Options& options = {}, const Segments& segments = {});

/// As `scan_array` and `scan_tensor`, for memory on a card: they run on the output's card, in order
/// on `stream`, and wait for it. An overflow leaves the output overwritten, even if that is the
/// input.
Result scan_device_array(View input, MutableView output, Stream stream, const Options& options = {},
                         const Segments& segments = {});
Result scan_device_tensor(const Tensor& input, const MutableTensor& output, std::optional<int> axis,
                          Stream stream, const Options& options = {},
                          const Segments& segments = {});

inline constexpr std::uint64_t kNoOverflow = ~std::uint64_t{0};

/// Single values on the card, through which one scan feeds the next without a wait.
struct DeviceScalars {
  const void* initial = nullptr;  ///< of the output's type; it outranks `Options::initial`
  void* total = nullptr;          ///< of the output's type; it may be `initial`
  /// Receives the number of outputs that the scan forms before the first out of range, or
  /// `kNoOverflow`. That is the count if only the total is. A scan that `may_overflow` needs it.
  std::uint64_t* first_overflow = nullptr;
};

/// Whether a value can fail to fit: in a sum or product of integers that may not `wrap`, or in an
/// output to which NumPy cannot cast the input safely.
[[nodiscard]] bool may_overflow(Type input, Type output, const Options& options);

/// As `scan_device_array` and `scan_device_tensor`, but they do not wait, so a CUDA graph can
/// capture them. Nor can they report offsets that are out of order.
void start_device_scan(View input, MutableView output, Stream stream, const Options& options = {},
                       const Segments& segments = {}, const DeviceScalars& scalars = {});
void start_device_tensor_scan(const Tensor& input, const MutableTensor& output,
                              std::optional<int> axis, Stream stream, const Options& options = {},
                              const Segments& segments = {}, const DeviceScalars& scalars = {});

/// h[i] = a[i] h[i - 1] + b[i] along an axis. All the tensors have one real floating-point type,
/// and `a`, `b` and `h` one shape; a stride of 0 repeats an element. `h` may be `a` or `b`.
struct Recurrence {
  Tensor a;
  Tensor b;
  MutableTensor h;
  int axis = -1;
  /// h[-1] of each line, in the shape without the axis. It is 0 by default.
  std::optional<Tensor> initial{};
  /// h[i] = a[i] h[i + 1] + b[i], as for discounted returns.
  bool reverse = false;
};

/// For host memory, on the CPU.
void linear_recurrence(const Recurrence& recurrence, const RunOptions& run = {});

/// For memory on a card. It does not wait.
void start_device_recurrence(const Recurrence& recurrence, Stream stream);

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
  /// In place of segments: along this axis of a .npy input, whose shape the output keeps.
  std::optional<int> axis{};
};

/// Scans a file of any size into another. "-" is standard input or output. An output file appears
/// whole or not at all. It may be the input if that holds nothing but the numbers to scan, and
/// keeps its format and shape. Memory use is constant, but `reverse` and any axis but the last hold
/// that axis in memory, with all later ones.
Result scan_file(const std::filesystem::path& input, const std::filesystem::path& output,
                 const Options& options = {}, const FileOptions& files = {});

}  // namespace surewarp::scan

#pragma GCC visibility pop
