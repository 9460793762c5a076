#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace surewarp {
namespace {

/// The bytes of the UTF-8 character that `text` starts with; 1 if it starts with none.
u64 character_bytes(std::string_view text) {
  const u64 size = std::countl_one(static_cast<u8>(text[0]));
  const auto continues = [](char c) { return (c & 0xC0) == 0x80; };
  const bool whole = size >= 2 && size <= std::min<u64>(4, text.size()) &&
                     std::ranges::all_of(text.substr(1, size - 1), continues);
  return whole ? size : 1;
}

/// C0, DEL and C1, then Unicode's line ends and its overrides of the direction of writing.
bool is_control(std::string_view character) {
  const auto within = [&](std::string_view first, std::string_view last) {
    return character.size() == first.size() && character >= first && character <= last;
  };
  // NOLINTBEGIN(misc-misleading-bidirectional)
  return character < " " || within("\x7f", "\x9f") || within("\xc2\x80", "\xc2\x9f") ||
         within("\xe2\x80\xa8", "\xe2\x80\xae") || within("\xe2\x81\xa6", "\xe2\x81\xa9");
  // NOLINTEND(misc-misleading-bidirectional)
}

}  // namespace

std::string_view trim(std::string_view text) {
  // Tables call this for every cell, and a search of `kBlanks` would cost a call for each byte.
  const auto is_blank = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (auto begin = text.find_first_not_of(separators); begin != std::string_view::npos;) {
    const auto end = text.find_first_of(separators, begin);
    pieces.push_back(text.substr(begin, end - begin));
    begin = text.find_first_not_of(separators, end);
  }
  return pieces;
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string quote(std::string_view text) {
  constexpr std::size_t kLongest = 48;
  std::string result = "'";
  for (const char c : text.substr(0, kLongest)) {
    const auto byte = static_cast<u8>(c);
    result += byte < ' ' || byte > '~' ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return result + (text.size() > kLongest ? "...'" : "'");
}

std::string escape_controls(std::string_view text, std::string_view kept) {
  std::string result;
  while (!text.empty()) {
    const std::string_view character = text.substr(0, character_bytes(text));
    text.remove_prefix(character.size());
    if (is_control(character) && kept.find(character) == std::string_view::npos) {
      for (const char byte : character) result += fmt::format("\\x{:02x}", static_cast<u8>(byte));
    } else {
      result += character;
    }
  }
  return result;
}

std::string format_bytes(u64 bytes) {
  if (bytes < kKiB) return fmt::format("{} bytes", bytes);
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double amount = static_cast<double>(bytes) / kKiB;
  std::size_t unit = 0;
  for (; amount >= kKiB; ++unit) amount /= kKiB;
  return fmt::format("{:.1f} {}", amount, kUnits.at(unit));
}

std::optional<u64> parse_bytes(std::string_view text) {
  const auto digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto amount = parse_number<double>(text.substr(0, digits));
  const std::string unit = to_lower(trim(text.substr(digits)));
  if (!amount) return std::nullopt;
  int power = 0;
  if (!unit.empty() && unit != "b") {
    const auto prefix = std::string_view("kmgt").find(unit[0]);
    const std::string rest = unit.substr(1);
    if (prefix == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "ib")) {
      return std::nullopt;
    }
    power = 10 * static_cast<int>(prefix + 1);
  }
  const double bytes = std::ldexp(*amount, power);
  if (bytes >= 0x1p63) return std::nullopt;
  return static_cast<u64>(bytes);
}

}  // namespace surewarp
