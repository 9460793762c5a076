#pragma once

#include <string>
#include <string_view>

// What a cell of a table appears to hold. This finds a table's layout; each job converts the cells
// that it uses by stricter rules of its own.
namespace surewarp::io {

enum class CellKind {
  empty,
  missing,  ///< as NA
  number,   ///< also with a decimal comma, and true or false
  word,     ///< it could be a title
  other,    ///< as a date, or a damaged number
};

[[nodiscard]] CellKind kind_of(std::string_view cell);
[[nodiscard]] inline bool is_number(std::string_view cell) {
  return kind_of(cell) == CellKind::number;
}
[[nodiscard]] inline bool is_word(std::string_view cell) { return kind_of(cell) == CellKind::word; }

/// Whether it is what R, pandas, a database, a spreadsheet or an aligner writes for "no value".
[[nodiscard]] bool is_missing(std::string_view cell);

/// `words` are separated by single spaces.
[[nodiscard]] bool is_among(std::string_view word, std::string_view words);

/// "FromNodeID_2" gives "from node id 2".
[[nodiscard]] std::string words_of(std::string_view title);

/// Whether the words of a title are all such as name a thing, like "user id" or "gene".
[[nodiscard]] bool names_a_thing(std::string_view words);

/// Whether a word of a title is such as names a quantity, like "weight" or "timestamp".
[[nodiscard]] bool names_a_quantity(std::string_view words);

}  // namespace surewarp::io
