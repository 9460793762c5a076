#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/integers.hpp"

namespace surewarp::components {

/// As a separator: any run of spaces and tabs.
inline constexpr char kBlankRuns = ' ';

/// Cuts text into the records of an edge list or of CSV, with RFC 4180's quoting. The text ends
/// in LF.
class RecordReader {
 public:
  enum class Kind {
    fields,
    nothing,     ///< a comment, or a row whose fields are all empty
    open_quote,  ///< the text ends within quotes
    bad_quote,   ///< a quote that is closed in the middle of a field
  };

  /// With `marked_names`, a line such as "#tag,#other" is a record and no comment.
  RecordReader(char separator, bool marked_names)
      : separator_(separator), marked_names_(marked_names) {}

  /// Moves the cursor past the record, unless its quotes are at fault.
  Kind read(const char*& cursor, const char* end);

  /// Those of the last record, without their quotes or the blanks around them.
  [[nodiscard]] const std::vector<std::string_view>& fields() const { return fields_; }
  [[nodiscard]] u64 lines() const { return lines_; }

 private:
  [[nodiscard]] bool is_padding(char c) const;
  [[nodiscard]] bool is_field_end(char c) const;
  [[nodiscard]] bool is_comment(std::string_view line) const;
  void read_plain(const char*& cursor);
  Kind read_quoted(const char*& cursor, const char* end);
  void unescape();

  char separator_;
  bool marked_names_;
  std::vector<std::string_view> fields_;
  std::vector<u64> escaped_;  // the fields that hold doubled quotes or CR
  std::string unescaped_;
  u64 lines_ = 0;
};

/// Whether a field is written as a number of any kind.
[[nodiscard]] bool is_number(std::string_view field);

/// A whole number below 2^64, even as 12.0 or 1.2e+01, unless it may have been rounded.
[[nodiscard]] std::optional<u64> parse_id(std::string_view field);

}  // namespace surewarp::components
