#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/integers.hpp"
#include "io/table/csv.hpp"

namespace surewarp::components {

using io::kBlankRuns;

/// Cuts text that ends in LF into the records of an edge list, and tells them from comments.
class RecordReader {
 public:
  enum class Kind {
    fields,
    nothing,     ///< a comment, or a row whose fields are all empty
    open_quote,  ///< the text ends within quotes
    bad_quote,   ///< a quote that is closed in the middle of a field
  };

  /// With `marked_names`, a line such as "#tag,#other" is a record and no comment.
  RecordReader(char separator, bool marked_names) : csv_(separator), marked_names_(marked_names) {}

  /// Moves the cursor past the record, unless its quotes are at fault.
  Kind read(const char*& cursor, const char* end);

  /// Those of the last record, without their quotes or the blanks around them.
  [[nodiscard]] const std::vector<std::string_view>& fields() const { return csv_.fields(); }
  [[nodiscard]] u64 lines() const { return csv_.lines(); }

 private:
  [[nodiscard]] bool is_comment(std::string_view line) const;

  io::CsvReader csv_;
  bool marked_names_;
};

/// Whether a field is written as a number of any kind.
[[nodiscard]] bool is_number(std::string_view field);

/// A whole number below 2^64, even as 12.0 or 1.2e+01, unless it may have been rounded.
[[nodiscard]] std::optional<u64> parse_id(std::string_view field);

}  // namespace surewarp::components
