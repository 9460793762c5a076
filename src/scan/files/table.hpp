#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/input.hpp"
#include "io/table/csv.hpp"
#include "surewarp/scan.hpp"

namespace surewarp::scan {

/// Integers stay exact, and "true" and "false" are 1 and 0. Nothing if the cell is no number.
[[nodiscard]] std::optional<Number> parse_cell(std::string_view cell, bool decimal_comma);

/// The rows of a text table. Its first lines tell the separator, and which are titles or a header.
class Table {
 public:
  Table(io::Input input, const FileOptions& options);

  /// What it made of the lines above the first row; empty if there are none.
  [[nodiscard]] const std::string& remark() const { return remark_; }

  /// Moves to the next row; false at the end.
  bool next_row();

  [[nodiscard]] std::string_view value() const { return csv_.fields()[value_column_]; }
  [[nodiscard]] std::string_view key() const { return csv_.fields()[key_column_]; }

  /// An error at the current row.
  [[nodiscard]] Error fault(std::string_view message) const;
  [[nodiscard]] Error empty_cell_fault() const;

 private:
  using Cells = std::vector<std::string>;

  /// A line that is not blank, with the further lines of any quoted cell.
  struct Record {
    std::string text;
    u64 line = 0;
    bool is_comment = false;
  };

  bool read_record(Record& record);
  [[nodiscard]] Cells cells_of(const Record& record) const;
  void choose_separator();
  [[nodiscard]] std::optional<u64> find_header(const FileOptions& options);
  [[nodiscard]] std::optional<u64> find_line_with(const std::string& name) const;
  [[nodiscard]] bool is_title(const Record& record, const Record& next) const;
  [[nodiscard]] bool is_header(const Record& record, const Cells& next) const;
  [[nodiscard]] bool is_word(std::string_view cell) const;
  [[nodiscard]] bool is_number(std::string_view cell) const;
  [[nodiscard]] u64 find_column(const std::string& wanted, const Cells& header) const;

  io::Input input_;
  bool decimal_comma_;
  std::deque<Record> sample_;  // read, and not yet given as rows
  std::string separators_;     // those that it may have
  io::CsvReader csv_{io::kNoSeparator};
  u64 usual_cells_ = 1;
  u64 fewest_cells_ = 1;
  u64 most_cells_ = 1;
  u64 value_column_ = 0;
  u64 key_column_ = 0;
  std::string remark_;
  Record row_;
  u64 line_of_total_ = 0;  // if the last row looked like one
};

}  // namespace surewarp::scan
