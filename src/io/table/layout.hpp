#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/job.hpp"
#include "io/input.hpp"
#include "io/table/csv.hpp"

// Finds how a text table is laid out, for every job. Each separator gives one reading of the first
// lines. A reading is taken if it is the only one that fits; otherwise the error shows the line,
// both readings and the option that settles it. docs/tables.md states the rules for users.
namespace surewarp::io {

/// The first lines of a text, not yet consumed.
struct Sample {
  std::string text;       ///< whole lines, each ending in LF
  bool is_whole = false;  ///< nothing follows

  /// Long enough to get past the comments. Drops a byte order mark, and refuses what is not text:
  /// `wanted` is such as "a text table", and `if_binary` a remedy.
  Sample(Input& input, std::string_view wanted, std::string_view if_binary);

  /// Trimmed, and with the empty ones.
  [[nodiscard]] std::vector<std::string_view> lines() const;
};

/// A line of the sample that is not empty, with the further lines of any quoted cell.
struct Row {
  std::vector<std::string> cells;
  std::string text{};
  u64 line = 0;
  u64 last_line = 0;
  bool after_gap = false;  ///< an empty row is above it

  [[nodiscard]] std::string_view at(u64 column) const {
    return column < cells.size() ? cells[column] : std::string_view();
  }
};

using Rows = std::span<const Row>;
using Columns = std::vector<u64>;

enum class Verdict {
  header,
  row,
  unclear,
  unproven,  ///< a row, if the job finds one of its names again further on
};

/// What the user has said about a table, and what the job knows about its own.
struct TableRules {
  std::optional<char> separator{};
  std::optional<bool> header{};
  std::optional<bool> comments{};
  bool decimal_comma = false;
  std::vector<std::string> columns{};  ///< titles, or positions from 1; an empty one is left open

  u64 column_count = 1;  ///< those that the job needs, which come before any further ones
  std::string_view column_option = "--columns";
  bool holds_ids = false;  ///< they may hold names, not only numbers
  /// The job's columns, if the row has their usual titles.
  std::function<Columns(const Row&)> usual_columns = [](const Row&) { return Columns(); };
  /// The last word on whether a row is the header, given the job's columns and the other rows.
  std::function<Verdict(const Row&, const Columns&, Rows, Verdict)> review =
      [](const Row&, const Columns&, Rows, Verdict verdict) { return verdict; };
};

/// What every row is held against.
struct Layout {
  char separator = kBlankRuns;
  std::optional<bool> comments{};
  bool holds_ids = false;
  u64 head_lines = 0;                 ///< titles and the header
  std::vector<std::string> header{};  ///< empty if there is none
  u64 width = 0;                      ///< no row fills more cells
  u64 usual_cells = 0;                ///< a shorter row is doubted
  u64 fewest_cells = 0;               ///< and one shorter than this refused
  bool is_ragged = false;             ///< a wider row is only doubted too
  std::vector<bool> is_numeric{};     ///< of each column
  u64 index_columns = 0;              ///< untitled ones in front, as pandas and R save them
  Columns columns{};                  ///< the job's
  std::vector<Row> rows{};            ///< the first ones below the header
  bool is_unproven = false;           ///< the first of them has that verdict
  std::string remark{};               ///< on what was taken for titles and the header

  /// The column's title in quotes, or else its position.
  [[nodiscard]] std::string name_of(u64 column) const;

  /// "2,3" or "u,v", fit to follow an option on a command line.
  [[nodiscard]] std::string option_value(const Columns& chosen) const;
};

[[nodiscard]] Layout find_layout(const Job& job, const Input& input, const Sample& sample,
                                 const TableRules& rules);

/// The columns of a title. Letter case counts only if some title agrees in it.
[[nodiscard]] Columns columns_titled(std::string_view title, std::span<const std::string> header);

/// The column that a user means by a title or a position, or why there is none.
[[nodiscard]] u64 find_column(std::string_view table, std::string_view wanted,
                              std::span<const std::string> header, u64 width);

/// Whether the first column of the rows counts up from `first`.
[[nodiscard]] bool counts_rows(Rows rows, u64 first);

/// Whether a cell is a year above numbers that mostly are not, as a title might be.
[[nodiscard]] bool is_lone_year(const Row& row, Rows others, u64 column);

[[nodiscard]] Error header_or_row(const Input& input, const Row& row);

/// As "--separator" takes it.
[[nodiscard]] std::string separator_word(char separator);

}  // namespace surewarp::io
