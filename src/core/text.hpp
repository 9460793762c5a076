#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/integers.hpp"

namespace surewarp {

inline constexpr std::string_view kBlanks = " \t\r\n\v\f";
inline constexpr auto kNotFound = std::string_view::npos;

[[nodiscard]] std::string_view trim(std::string_view text);

/// The non-empty pieces of `text` between any of the `separators`.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text,
                                                  std::string_view separators = kBlanks);

[[nodiscard]] std::string to_lower(std::string_view text);

/// A user's text made fit for a message: in quotes, shortened, control bytes escaped.
[[nodiscard]] std::string quote(std::string_view text);

/// Writes as \xNN what would steer a terminal or break a line of a log, but for the `kept` bytes.
/// Other text, UTF-8 included, stays as it is, and so does text that was escaped before.
[[nodiscard]] std::string escape_controls(std::string_view text, std::string_view kept = "\t");

/// "1.5 GiB".
[[nodiscard]] std::string format_bytes(u64 bytes);

/// The decimal number that is the whole of `text`; nothing if it is not one, or out of range.
template <class Number>
[[nodiscard]] std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (fault != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// Bytes from "4G", "1.5GB", "512 MiB" or "1000". All the units are powers of 1024.
[[nodiscard]] std::optional<u64> parse_bytes(std::string_view text);

}  // namespace surewarp
