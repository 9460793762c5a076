#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <variant>

#include "surewarp/run.hpp"

/// Running sums, minima and maxima. Outputs are the same bits on every device and thread count.
namespace surewarp::scan {

enum class Operator { sum, min, max };

struct Options {
  Operator op = Operator::sum;
  /// Output i leaves out input i: {3, 1, 4} sums to {0, 3, 4}, not {3, 4, 8}. The first output is
  /// 0 for a sum, the type's highest value for a minimum and its lowest for a maximum.
  bool exclusive = false;
  /// Integer sums wrap around, instead of throwing `OverflowError`.
  bool wrap = false;
  /// Checks every output by independent arithmetic, and throws `ErrorKind::check` at a wrong one.
  bool verify = false;
  /// For files: a sum of int32 is written as int32, not as int64.
  bool keep_type = false;
  RunOptions run{};
};

/// Holds `std::int64_t` for signed outputs, `std::uint64_t` for unsigned and `double` for floats.
using Number = std::variant<std::int64_t, std::uint64_t, double>;

struct Result {
  std::uint64_t count = 0;
  /// The last output of the inclusive scan. It is missing only after an exclusive sum whose
  /// outputs all fit their type while the total does not.
  std::optional<Number> total;
  std::string device;
};

/// A sum left the range of the output's type.
class OverflowError : public Error {
 public:
  OverflowError(std::uint64_t index, const std::string& message)
      : Error(ErrorKind::input, message), index_(index) {}

  /// The first output that is out of range.
  [[nodiscard]] std::uint64_t index() const noexcept { return index_; }

 private:
  std::uint64_t index_;
};

/// Scans host memory. The spans have one length, and are either the same memory or apart. After
/// an exception the output is unspecified. Sums of `float` are formed in `double`.
Result scan_array(std::span<const std::int32_t> input, std::span<std::int32_t> output,
                  const Options& options = {});
Result scan_array(std::span<const std::int32_t> input, std::span<std::int64_t> output,
                  const Options& options = {});
Result scan_array(std::span<const std::int64_t> input, std::span<std::int64_t> output,
                  const Options& options = {});
Result scan_array(std::span<const float> input, std::span<float> output,
                  const Options& options = {});
Result scan_array(std::span<const double> input, std::span<double> output,
                  const Options& options = {});

/// Scans a .npy file of any size into another, in constant memory. "-" is standard input or
/// output. An output file appears whole or not at all, and may be the input.
Result scan_file(const std::filesystem::path& input, const std::filesystem::path& output,
                 const Options& options = {});

}  // namespace surewarp::scan
