#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "core/integers.hpp"

namespace surewarp::io {

// As separators.
inline constexpr char kBlankRuns = ' ';  ///< any run of spaces and tabs
inline constexpr char kNoSeparator = '\n';

inline bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

/// Cuts records into fields, with RFC 4180's quoting. Within quotes, a quote may also be written
/// after a backslash, as by Spark and R.
class CsvReader {
 public:
  /// The field at fault keeps its quotes.
  enum class Fault {
    none,
    open_quote,  ///< the text ends within quotes
    bad_quote,   ///< quotes that hold a separator are closed in the middle of a field
  };

  explicit CsvReader(char separator) : separator_(separator) {}

  /// Moves the cursor past one record of a text that ends in LF. Where `starts_comment(place)`
  /// holds at the start of a field, the rest of the line is dropped.
  template <class StartsComment>
  Fault read(const char*& cursor, const char* end, StartsComment starts_comment) {
    fields_.clear();
    unescaped_.clear();
    lines_ = 1;
    fault_ = Fault::none;
    const char* next = cursor;
    do {
      while (is_padding(*next)) ++next;
      if ((*next == '\n' && separator_ == kBlankRuns) || starts_comment(next)) {
        next = std::find(next, end, '\n');
      } else {
        next = *next == '"' ? read_quoted(next, end) : read_plain(next, next);
      }
    } while (*next++ != '\n');
    cursor = next;
    return fault_;
  }

  /// Those of the last record, without their quotes or the blanks around them.
  [[nodiscard]] const std::vector<std::string_view>& fields() const { return fields_; }
  [[nodiscard]] u64 lines() const { return lines_; }

 private:
  [[nodiscard]] bool is_padding(char c) const {
    return is_blank(c) && (c != separator_ || separator_ == kBlankRuns);
  }

  [[nodiscard]] bool is_field_end(char c) const {
    return c == '\n' || (separator_ == kBlankRuns ? is_blank(c) : c == separator_);
  }

  /// Takes the field at `start` as it stands. Returns its end, which is not before `next`.
  const char* read_plain(const char* start, const char* next) {
    while (!is_field_end(*next)) ++next;
    const char* stop = next;
    while (stop != start && is_blank(stop[-1])) --stop;
    fields_.emplace_back(start, stop);
    return next;
  }

  const char* read_quoted(const char* start, const char* end);

  char separator_;
  std::vector<std::string_view> fields_;
  std::string unescaped_;  // the fields that held quotes or CR
  u64 lines_ = 0;
  Fault fault_ = Fault::none;
};

}  // namespace surewarp::io
