#pragma once

#include "core/text.hpp"
#include "io/table/layout.hpp"

namespace surewarp::io {

inline constexpr u64 kMaxQuotedBytes = 16 * kMiB;

/// Cuts text that ends in LF into rows, and holds each against the layout. Any number of them can
/// work on one table at once.
class RowReader {
 public:
  enum class Kind {
    row,
    empty,       ///< none of its cells is filled
    skipped,     ///< a comment, or the header again
    marked,      ///< it starts like a comment; only `cut` leaves that open
    open_quote,  ///< the text ends within quotes
    fault,
  };

  explicit RowReader(const Layout& layout) : layout_(&layout), csv_(layout.separator) {}

  /// Moves the cursor past one record.
  Kind read(const char*& cursor, const char* end);

  /// The same, but it needs no more of the layout than the separator.
  Kind cut(const char*& cursor, const char* end, bool marks = true);

  /// Those of the last record, without their quotes or the blanks around them.
  [[nodiscard]] const std::vector<std::string_view>& cells() const { return csv_.fields(); }
  [[nodiscard]] u64 lines() const { return csv_.lines(); }

  /// The fault of the last record, or else any doubt about it.
  [[nodiscard]] const std::string& message() const { return message_; }

 private:
  [[nodiscard]] bool starts_remark(const char* place) const;
  Kind weigh_marked(std::string_view line);
  Kind check_width();

  const Layout* layout_;
  CsvReader csv_;
  std::string message_;
};

/// The rows of a table one after another, on one thread.
class TableReader {
 public:
  /// `input` is at the start of the sample. The first doubt goes to `job`, if there is one.
  TableReader(const Job* job, Input input, Layout layout);
  TableReader(const TableReader&) = delete;
  TableReader& operator=(const TableReader&) = delete;

  /// Moves to the next row; false at the end.
  bool next();

  [[nodiscard]] const Input& input() const { return input_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] u64 line() const { return line_; }
  [[nodiscard]] const std::vector<std::string_view>& cells() const { return rows_.cells(); }

  /// The job's column of that place in `Layout::columns`.
  [[nodiscard]] std::string_view cell(u64 which) const {
    return trim(cells()[layout_.columns[which]]);
  }

  /// An error at the current row.
  [[nodiscard]] Error fault(std::string_view what) const { return input_.error_at(line_, what); }

 private:
  bool refill();
  void doubt(u64 line, std::string_view what);

  const Job* job_;
  Input input_;
  Layout layout_;
  RowReader rows_;
  std::string buffer_;
  u64 begin_ = 0;  // of the whole lines that are left in the buffer
  u64 end_ = 0;
  u64 line_ = 0;
  u64 lines_read_;
};

inline constexpr std::string_view kEmptyCell = "the cell is empty; fill it in, or remove the row";

/// Whether a line that starts with a comment mark goes on as "# text", and not as "#tag".
[[nodiscard]] bool is_spaced(std::string_view line, char separator);

/// Such as "#####", which a spreadsheet shows in a narrow cell.
[[nodiscard]] inline bool is_all_hashes(std::string_view cell) {
  return cell.size() > 2 && cell.find_first_not_of('#') == kNotFound;
}

/// The cells up to the last that holds something.
[[nodiscard]] u64 used_cells(const auto& cells) {
  u64 used = cells.size();
  while (used > 0 && cells[used - 1].empty()) --used;
  return used;
}

}  // namespace surewarp::io
