#include "io/table/cells.hpp"

#include <algorithm>
#include <cctype>

#include "core/text.hpp"

namespace surewarp::io {
namespace {

/// Full-width digits count too.
bool has_digit(std::string_view text) {
  for (u64 at = 0; (at = text.find("\xef\xbc", at)) != kNotFound; at += 2) {
    if (text.substr(at + 2, 1) >= "\x90" && text.substr(at + 2, 1) <= "\x99") return true;
  }
  return text.find_first_of("0123456789") != kNotFound;
}

bool is_written_number(std::string_view cell) {
  std::string text(cell);
  if (const u64 comma = text.find(','); comma > 0 && comma < text.size() - 1)
    text.replace(comma, 1, text.find('.') == comma + 4 ? "" : ".");
  return parse_number<double>(text) || is_among(to_lower(cell), "true false");
}

}  // namespace

CellKind kind_of(std::string_view cell) {
  cell = trim(cell);
  if (cell.empty()) return CellKind::empty;
  if (is_missing(cell)) return CellKind::missing;
  if (is_written_number(cell)) return CellKind::number;
  const std::string_view start =
      cell.substr(std::min(cell.find_first_not_of("+-.,$( #"), cell.size()));
  const bool has_letter = std::ranges::any_of(cell, [](u8 c) { return std::isalpha(c) != 0; });
  if (start.empty() || has_digit(start.substr(0, 1)) || (has_digit(cell) && !has_letter))
    return CellKind::other;
  return CellKind::word;
}

bool is_missing(std::string_view cell) {
  // Names are checked by the million, and few both start and end like one of these.
  // With the bit of lower case set, a backslash is a bar.
  const auto is_in = [](char c, std::string_view marks) {
    return std::ranges::count(marks, static_cast<char>(c | ' ')) > 0;
  };
  if (cell.empty() || cell.size() > 7 || !is_in(cell[0], "n-<|*.?#") ||
      !is_in(cell.back(), "anle>!?*-."))
    return false;
  return cell != "Na" && cell != "Nan" &&  // sodium, and a first name
         is_among(to_lower(cell),
                  "na n/a nan -nan null none <na> \\n * - . ? #n/a #value! #div/0! #num! #ref! "
                  "#name? #null!");
}

bool is_among(std::string_view word, std::string_view words) {
  if (word.empty() || word.find(' ') != kNotFound) return false;
  for (u64 at = words.find(word); at != kNotFound; at = words.find(word, at + 1)) {
    const u64 end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' '))
      return true;
  }
  return false;
}

std::string words_of(std::string_view title) {
  std::string words;
  u8 last = ' ';
  for (const u8 c : title) {
    if (std::isalnum(c) != 0 || c > 127) {
      const bool starts_word = (std::isalnum(last) == 0 && last < 128) ||
                               (std::islower(last) != 0 && std::isupper(c) != 0) ||
                               (std::isdigit(last) != 0) != (std::isdigit(c) != 0);
      if (starts_word && !words.empty()) words += ' ';
      words += static_cast<char>(c);
    }
    last = c;
  }
  return to_lower(words);
}

bool names_a_thing(std::string_view words) {
  return !words.empty() && std::ranges::all_of(split(words), [](std::string_view word) {
    if (word.size() > 4 && word.ends_with("id")) word.remove_suffix(2);
    return is_among(word,
                    "id key index name label code node vertex entity record gene protein seq user "
                    "person author actor friend employee manager account customer client company "
                    "item product movie shop store city state region country station airport "
                    "address ip email phone device host domain url page paper word token term type "
                    "category group sample cluster col column field var");
  });
}

bool names_a_quantity(std::string_view words) {
  return std::ranges::any_of(split(words), [](std::string_view word) {
    return is_among(
        word,
        "depth level size age weight w value score count n rating rank length distance dist cost "
        "price amount "
        "capacity probability prob similarity confidence frequency freq strength sign "
        "time timestamp ts date day month year years duration total sum quantity sales");
  });
}

}  // namespace surewarp::io
