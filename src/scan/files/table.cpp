#include "scan/files/table.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/words.hpp"

namespace surewarp::scan {
namespace {

constexpr auto kNotFound = std::string_view::npos;
constexpr u64 kSampleRecords = 200;
constexpr u64 kMaxRecordBytes = kMiB;
constexpr std::string_view kSeparators = "\t;|, ";  // the least likely within a cell first

bool is_one_of(std::string_view cell, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    return cell.size() == word.size() && to_lower(cell) == word;
  });
}

/// Full-width digits count too.
bool has_digit(std::string_view text) {
  for (u64 at = 0; (at = text.find("\xef\xbc", at)) != kNotFound; at += 2) {
    if (text.substr(at + 2, 1) >= "\x90" && text.substr(at + 2, 1) <= "\x99") return true;
  }
  return text.find_first_of("0123456789") != kNotFound;
}

bool ends_within_quotes(std::string_view text, std::string_view separators) {
  for (u64 at = text.find('"'); at != kNotFound; at = text.find('"', at + 1)) {
    if (at > 0 && !io::is_blank(text[at - 1]) && separators.find(text[at - 1]) == kNotFound)
      continue;  // as in 5"
    at = io::closing_quote(text, at);
    if (at == kNotFound) return true;
  }
  return false;
}

/// The cells up to the last that holds something.
u64 used_cells(const auto& cells) {
  u64 used = cells.size();
  while (used > 0 && cells[used - 1].empty()) --used;
  return used;
}

/// 0 if the cell is none.
int year_in(std::string_view cell) {
  const int year = parse_number<int>(cell).value_or(0);
  return year >= 1800 && year <= 2100 ? year : 0;
}

bool holds_years_in_order(const std::vector<std::string>& cells) {
  return std::ranges::adjacent_find(cells, [](std::string_view one, std::string_view next) {
           return std::abs(year_in(next) - year_in(one)) == 1;
         }) != cells.end();
}

bool is_name(const std::string& column) { return !column.empty() && !parse_number<i64>(column); }

/// Letter case counts only if some cell agrees in it.
std::vector<u64> columns_named(const std::string& name, const std::vector<std::string>& cells) {
  std::vector<u64> exact;
  std::vector<u64> loose;
  for (u64 i = 0; i < cells.size(); ++i) {
    const std::string_view cell = cells[i];
    if (cell == name) exact.push_back(i);
    if (to_lower(trim(cell.substr(cell.starts_with('#') ? 1 : 0))) == to_lower(trim(name)))
      loose.push_back(i);
  }
  return exact.empty() ? loose : exact;
}

}  // namespace

std::optional<Number> parse_cell(std::string_view cell, bool decimal_comma) {
  if (const auto integer = parse_number<i64>(cell)) return *integer;
  if (const auto large = parse_number<u64>(cell)) return *large;
  if (is_one_of(cell, {"true", "false"})) return i64{cell.size() == 4};
  if (!decimal_comma) return parse_number<double>(cell);
  if (cell.find('.') != kNotFound) return std::nullopt;
  std::string with_point(cell);
  std::ranges::replace(with_point, ',', '.');
  return parse_number<double>(with_point);
}

Table::Table(io::Input input, const FileOptions& options)
    : input_(std::move(input)),
      decimal_comma_(options.decimal_comma),
      separators_(options.separator ? std::string_view(&*options.separator, 1) : kSeparators) {
  if (options.separator) io::check_separator(*options.separator);
  input_.skip_byte_order_mark();
  if (input_.peek(1).empty()) throw input_error("{} is empty", input_.name());
  if (input_.peek(4 * kKiB).find('\0') != kNotFound) {
    throw input_error(
        "{} is neither a .npy file nor UTF-8 text; for bare binary elements, pass --raw and "
        "--input-type",
        input_.name());
  }
  if (input_.peek(4) == "sep=") static_cast<void>(input_.read_line());  // a hint for Excel
  for (u64 rows = 0; rows < kSampleRecords && input_.position() < 16 * kMiB && read_record(row_);) {
    sample_.push_back(row_);
    if (!row_.is_comment) ++rows;
  }
  choose_separator();

  Record header;
  if (const auto place = find_header(options)) {
    header = sample_[*place];
    remark_ = fmt::format("{}: line {} is the header{}", input_.name(), header.line,
                          *place > 0 ? "; the lines above it were ignored" : "");
    sample_.erase(sample_.begin(), sample_.begin() + static_cast<i64>(*place) + 1);
  }
  const Cells names = header.line > 0 ? cells_of(header) : Cells{};
  most_cells_ = names.empty() ? usual_cells_ : names.size();
  u64 columns = used_cells(names);
  for (const Record& record : sample_) {
    if (!record.is_comment) columns = std::max(columns, used_cells(cells_of(record)));
  }
  columns = std::min(columns, most_cells_);
  if (options.column.empty() && columns > 1) {
    throw input_error(
        "{} has {} columns; choose one with --column, by name or from 1{}", input_.name(), columns,
        csv_.separator() == ',' && columns == 2 ? ", or pass --decimal-comma if 1,5 is one number"
                                                : "");
  }
  value_column_ = find_column(options.column, names);
  key_column_ = find_column(options.key_column, names);
  fewest_cells_ =
      std::max({csv_.separator() == io::kBlankRuns ? most_cells_ : std::min(columns, usual_cells_),
                value_column_ + 1, key_column_ + 1});
}

bool Table::read_record(Record& record) {
  std::optional<std::string_view> line;
  do {
    line = input_.read_line();
    if (!line) return false;
  } while (line->find_first_not_of("\t;|, \r") == kNotFound);
  record.line = input_.line_number();
  // Not #N/A or #12, which are cells.
  record.is_comment = line->starts_with('#') &&
                      (line->size() == 1 || io::is_blank((*line)[1]) || (*line)[1] == '#');
  record.text = record.is_comment ? line->substr(1) : *line;
  for (bool open = !record.is_comment && ends_within_quotes(record.text, separators_); open;) {
    line = input_.read_line();
    if (!line || record.text.size() > kMaxRecordBytes) {
      throw input_error("{}:{}: a quote is never closed", input_.name(), record.line);
    }
    record.text.append(" ").append(*line);
    open = ends_within_quotes(std::string("\"").append(*line), separators_);
  }
  return true;
}

Table::Cells Table::cells_of(const Record& record) const {
  io::CsvReader csv(csv_.separator());
  const auto& cells = csv.split(record.text);
  return {cells.begin(), cells.end()};
}

/// It goes by the later half of the sample, which is past any titles.
void Table::choose_separator() {
  std::vector<const Record*> rows;
  for (const Record& record : sample_) {
    if (!record.is_comment) rows.push_back(&record);
  }
  rows.erase(rows.begin(), rows.begin() + std::ssize(rows) / 2);
  for (const char separator : separators_) {
    if (separator == ',' && decimal_comma_ && separators_ != ",") continue;
    csv_ = io::CsvReader(separator);
    std::map<u64, u64> rows_by_width;
    for (const Record* row : rows) ++rows_by_width[cells_of(*row).size()];
    if (2 * rows_by_width[1] >= rows.size()) continue;
    rows_by_width.erase(1);
    usual_cells_ = std::ranges::max_element(rows_by_width, {}, [](const auto& entry) {
                     return std::pair(entry.second, entry.first);
                   })->first;
    return;
  }
  csv_ = io::CsvReader(io::kNoSeparator);
}

/// Not a number, a damaged one, or a mark for a missing one.
bool Table::is_word(std::string_view cell) const {
  const std::string_view start =
      cell.substr(std::min(cell.find_first_not_of("+-.,$( "), cell.size()));
  const bool has_letter = std::ranges::any_of(cell, [](u8 c) { return std::isalpha(c) != 0; });
  return !start.empty() && !has_digit(start.substr(0, 1)) && (has_letter || !has_digit(cell)) &&
         !is_number(cell) &&
         !is_one_of(cell, {"na", "n/a", "null", "none", "?", "<na>", "#n/a", "#value!", "#div/0!",
                           "#num!", "#ref!", "#name?"});
}

bool Table::is_number(std::string_view cell) const {
  return parse_cell(cell, decimal_comma_).has_value();
}

/// Above one column, only a blank line tells a title and a header from a header and a bad value.
bool Table::is_title(const Record& record, const Record& next) const {
  const Cells cells = cells_of(record);
  if (!is_word(cells[0])) return false;
  const Cells below = cells_of(next);
  if (usual_cells_ == 1) return next.line > record.line + 1 && is_word(below[0]);
  if (csv_.separator() == io::kBlankRuns) return cells.size() != usual_cells_;
  // A spreadsheet pads a title with empty cells.
  return used_cells(cells) == 1 && !is_number(below[0]);
}

/// A header has words above numbers. It refuses a line that could also be a damaged row.
bool Table::is_header(const Record& record, const Cells& next) const {
  const Cells cells = cells_of(record);
  // pandas leaves its index, which counts from 0, without a name.
  if (cells[0].empty() && !next.empty() && next[0] == "0") return true;
  bool like_header = holds_years_in_order(cells) && !std::ranges::any_of(next, year_in);
  bool like_row = false;
  for (u64 i = 0; i < std::min(cells.size(), next.size()); ++i) {
    if (!is_number(next[i])) continue;
    like_header |= is_word(cells[i]);
    like_row |= std::ranges::any_of(split(cells[i]), [&](auto part) { return is_number(part); });
  }
  if (like_header && like_row) {
    throw input_error("{}:{}: {} may be a header or a row; pass --header or --no-header",
                      input_.name(), record.line, quote(record.text));
  }
  return like_header || std::ranges::all_of(
                            cells, [&](const auto& cell) { return cell.empty() || is_word(cell); });
}

/// The place in the sample of the first line above the rows that has a column of this name.
std::optional<u64> Table::find_line_with(const std::string& name) const {
  const auto holds_number = [&](const Cells& cells) {
    return std::ranges::any_of(cells, [&](const auto& cell) { return is_number(cell); });
  };
  for (const bool in_comments : {false, true}) {
    bool below_full_line = false;
    for (u64 i = 0; i < sample_.size(); ++i) {
      const Cells cells = cells_of(sample_[i]);
      const bool is_comment = sample_[i].is_comment;
      const bool is_full = !is_comment && cells.size() == usual_cells_ && !cells.back().empty();
      if (is_full && below_full_line && holds_number(cells)) continue;  // it is a row
      const bool may_be_header =
          (cells.size() > 1 || usual_cells_ == 1) && is_comment == in_comments;
      if (may_be_header && !columns_named(name, cells).empty()) return i;
      below_full_line |= is_full && !holds_number(cells);
    }
  }
  return std::nullopt;
}

/// Its place in the sample. If there is none, it drops the titles from the sample.
std::optional<u64> Table::find_header(const FileOptions& options) {
  if (options.header == false) return std::nullopt;
  const std::string& name = is_name(options.column) ? options.column : options.key_column;
  if (const auto place = is_name(name) ? find_line_with(name) : std::nullopt) return place;
  std::erase_if(sample_, [](const Record& record) { return record.is_comment; });
  for (u64 i = sample_.size(); i-- > 1;) {
    const bool under_title =
        used_cells(cells_of(sample_[i - 1])) == 0 && is_word(cells_of(sample_[i])[0]);
    if (under_title) sample_.erase(sample_.begin() + static_cast<i64>(i) - 1);
  }
  if (sample_.empty()) return std::nullopt;
  u64 first = 0;
  while (first + 1 < sample_.size() && is_title(sample_[first], sample_[first + 1])) ++first;
  const Cells next = first + 1 < sample_.size() ? cells_of(sample_[first + 1]) : Cells{};
  if (options.header == true || is_header(sample_[first], next)) return first;
  if (first > 0) {
    remark_ =
        fmt::format("{}: the lines above line {} were ignored", input_.name(), sample_[first].line);
  }
  sample_.erase(sample_.begin(), sample_.begin() + static_cast<i64>(first));
  return std::nullopt;
}

u64 Table::find_column(const std::string& wanted, const Cells& header) const {
  if (wanted.empty()) return 0;
  if (const auto position = parse_number<i64>(wanted)) {
    if (*position >= 1 && static_cast<u64>(*position) <= most_cells_) return *position - 1;
    throw input_error("{} has no column {}; its columns count from 1 to {}", input_.name(), wanted,
                      most_cells_);
  }
  const std::vector<u64> found = columns_named(wanted, header);
  if (found.size() == 1) return found[0];
  if (found.size() > 1) {
    throw input_error("{}: columns {} and {} are both named {}; choose by position", input_.name(),
                      found[0] + 1, found[1] + 1, quote(wanted));
  }
  std::string names;
  for (u64 i = 0; i < std::min<u64>(header.size(), 20); ++i) {
    names += (i > 0 ? ", " : "its header has ") + quote(header[i]);
  }
  throw input_error("{} has no column named {}; {}", input_.name(), quote(wanted),
                    header.empty() ? "it has no header, so choose by position" : names);
}

bool Table::next_row() {
  const auto& cells = csv_.fields();
  u64 line_of_gap = 0;  // pandas writes a missing value in a lone column as ""
  do {
    if (!sample_.empty()) {
      row_ = std::move(sample_.front());
      sample_.pop_front();
    } else if (!read_record(row_)) {
      if (line_of_total_ == 0) return false;
      throw input_error("{}:{}: the last row looks like a total of the others; remove or rename it",
                        input_.name(), line_of_total_);
    }
    csv_.split(row_.text);
    if (line_of_gap == 0 && !row_.is_comment && usual_cells_ == 1 && row_.text == "\"\"")
      line_of_gap = row_.line;
  } while (row_.is_comment || used_cells(cells) == 0);
  if (line_of_gap > 0) {
    row_.line = line_of_gap;
    throw empty_cell_fault();
  }
  if (cells.size() < fewest_cells_ || used_cells(cells) > most_cells_) {
    throw fault(fmt::format("the row has {}, but the table has {}", counted(cells.size(), "cell"),
                            counted(std::max(most_cells_, fewest_cells_), "column")));
  }
  const bool is_total = is_one_of(cells[0], {"total", "total:", "totals", "grand total", "sum"});
  line_of_total_ = is_total ? row_.line : 0;
  return true;
}

Error Table::empty_cell_fault() const {
  return fault("the cell is empty; fill it in, or remove the row");
}

Error Table::fault(std::string_view message) const {
  return input_error("{}:{}: {}", input_.name(), row_.line, message);
}

}  // namespace surewarp::scan
