#include "io/table/layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/errors.hpp"
#include "core/os/memory.hpp"
#include "core/text.hpp"
#include "io/foreign_formats.hpp"
#include "io/table/cells.hpp"
#include "io/table/reading.hpp"
#include "io/text_chunks.hpp"

namespace surewarp::io {
namespace {

/// CR counts as a blank, so the lines that it alone ends would pass for further columns.
void refuse_lone_returns(const Input& input, std::string_view start) {
  const auto unquoted = std::max(start.find('\n'), start.find('"'));
  for (const std::string_view line : split(start.substr(0, unquoted), "\n")) {
    if (trim(line).find('\r') == kNotFound) continue;
    throw input.error_at(std::ranges::count(start.substr(0, line.data() - start.data()), '\n') + 1,
                         kBareCr);
  }
}

/// The first few, in quotes.
std::string list_cells(const auto& cells, u64 most) {
  std::string list;
  for (u64 i = 0; i < cells.size() && i <= most; ++i)
    list += (i > 0 ? ", " : "") + (i < most ? quote(cells[i]) : "...");
  return list;
}

/// The separator that Excel's "sep=;" on the first line declares.
std::optional<char> declared_separator(std::string_view text) {
  if (text.starts_with('"')) text.remove_prefix(1);
  if (text.size() < 6 || to_lower(text.substr(0, 4)) != "sep=" || text[4] == '\n')
    return std::nullopt;
  const std::string_view rest = text.substr(5, text.find('\n') - 5);
  if (rest.find_first_not_of(",;\t\"\r") != kNotFound) return std::nullopt;
  return text[4];
}

Error two_separators(const Input& input, const Sample& sample, const Layout& one, char other) {
  const u64 line = one.rows.empty() ? std::max<u64>(one.head_lines, 1) : one.rows[0].line;
  const std::string text = std::string(sample.lines()[line - 1]) + '\n';
  const auto describe = [&](char separator) {
    CsvReader csv(separator);
    const char* cursor = text.data();
    csv.read(cursor, cursor + text.size(), [](const char*) { return false; });
    return fmt::format("--separator {} for {}", separator_word(separator),
                       list_cells(csv.fields(), 4));
  };
  return input.error_at(line,
                        fmt::format("{} can be cut in two ways; pass {}, or {}", quote(trim(text)),
                                    describe(one.separator), describe(other)));
}

}  // namespace

Sample::Sample(Input& input, std::string_view wanted, std::string_view if_binary) {
  refuse_foreign_format(input, wanted);
  input.skip_byte_order_mark();
  for (u64 size = 64 * kKiB;; size *= 4) {
    const std::string_view start = input.peek(size);
    if (start.find('\0') != kNotFound)
      throw input_error("{} is binary, not {}; {}", input.name(), wanted, if_binary);
    refuse_lone_returns(input, start);
    if (start.size() > 64 * kKiB) {  // the copies of it, and its list of lines
      require_host_memory(3 * start.size() + 40 * std::ranges::count(start, '\n'),
                          "reading long lines in " + input.name());
    }
    text = start;
    is_whole = start.size() < size;
    if (is_whole && !start.ends_with('\n')) text += '\n';
    text.resize(text.rfind('\n') + 1);
    const auto filled = std::ranges::count_if(lines(), [](std::string_view line) {
      return !line.empty() && line.find_first_of("#%") != 0 && !line.starts_with("c ");  // DIMACS
    });
    if (is_whole || filled >= 16 || size >= ChunkSizes().max_line_bytes) return;
  }
}

std::vector<std::string_view> Sample::lines() const {
  std::vector<std::string_view> lines;
  for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(rest.find('\n') + 1))
    lines.push_back(trim(rest.substr(0, rest.find('\n'))));
  return lines;
}

std::string Layout::name_of(u64 column) const {
  return column < header.size() && !header[column].empty() ? quote(header[column])
                                                           : std::to_string(column + 1);
}

std::string Layout::option_value(const Columns& chosen) const {
  const bool by_title = std::ranges::all_of(chosen, [&](u64 column) {
    return column < header.size() && is_word(header[column]) &&
           to_lower(header[column]).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") ==
               kNotFound &&
           columns_titled(header[column], header).size() == 1;
  });
  std::vector<std::string> words;
  for (const u64 column : chosen)
    words.push_back(by_title ? header[column] : std::to_string(column + 1));
  return fmt::format("{}", fmt::join(words, ","));
}

Layout find_layout(const Job& job, const Input& input, const Sample& sample,
                   const TableRules& rules) {
  const auto declared = declared_separator(sample.text);
  if (const auto separator = rules.separator ? rules.separator : declared) {
    if (std::string_view("\"\r\n#%0123456789").find(*separator) != kNotFound)
      throw input_error("{} cannot be the separator", quote({&*separator, 1}));
    // Excel declares one for a lone column too.
    const bool is_unused = !rules.separator && rules.decimal_comma && separator == ',' &&
                           sample.text.find('"') == kNotFound;
    return Reading(sample, rules, is_unused ? kNoSeparator : *separator, declared ? 1 : 0)
        .finish(job, input);
  }
  const bool commas_are_decimal = rules.decimal_comma && sample.text.find(",\"") == kNotFound &&
                                  sample.text.find("\",") == kNotFound;
  std::vector<Reading> readings;
  std::optional<Reading> fallback;
  for (const char separator : {'\t', kBlankRuns, ';', ',', '|', kNoSeparator}) {
    const bool occurs = separator == kBlankRuns || sample.text.find(separator) != kNotFound;
    if (!occurs || (separator == ',' && commas_are_decimal) ||
        (separator == kNoSeparator && rules.column_count > 1))
      continue;
    Reading reading(sample, rules, separator, 0);
    if (reading.fits()) {
      readings.push_back(std::move(reading));
    } else if (rules.column_count == 1 || !fallback || reading.layout().width > 1) {
      fallback = std::move(reading);
    }
  }
  if (readings.empty()) return std::move(*fallback).finish(job, input);
  Reading* best = readings.data();
  for (Reading& reading : readings) {
    if (!best->beats(reading, input.name()) && reading.beats(*best, input.name())) best = &reading;
  }
  for (const Reading& other : readings) {
    if (&other != best && !best->beats(other, input.name()))
      throw two_separators(input, sample, best->layout(), other.layout().separator);
  }
  return std::move(*best).finish(job, input);
}

Columns columns_titled(std::string_view title, std::span<const std::string> header) {
  const auto bare = [](std::string_view text) {
    return trim(text.substr(text.size() > 1 && (text[0] == '#' || text[0] == '%') ? 1 : 0));
  };
  Columns exact;
  Columns loose;
  for (u64 i = 0; i < header.size(); ++i) {
    if (header[i] == title) exact.push_back(i);
    if (to_lower(bare(header[i])) == to_lower(bare(title))) loose.push_back(i);
  }
  return exact.empty() ? loose : exact;
}

u64 find_column(std::string_view table, std::string_view wanted,
                std::span<const std::string> header, u64 width) {
  const auto position = parse_number<i64>(wanted);
  if (position && *position >= 1 && static_cast<u64>(*position) <= width) return *position - 1;
  const Columns found = columns_titled(wanted, header);
  if (found.size() == 1) return found[0];
  if (found.size() > 1) {
    throw input_error("{}: columns {} and {} are both named {}; choose by position", table,
                      found[0] + 1, found[1] + 1, quote(wanted));
  }
  if (position)
    throw input_error("{} has no column {}; its columns count from 1 to {}", table, wanted, width);
  throw input_error("{} has no column named {}; {}", table, quote(wanted),
                    header.empty() ? "it has no header, so choose by position"
                                   : "its header has " + list_cells(header, 20));
}

bool counts_rows(Rows rows, u64 first) {
  return std::ranges::all_of(
      rows, [&](const Row& row) { return parse_number<u64>(row.at(0)) == first++; });
}

bool is_lone_year(const Row& row, Rows others, u64 column) {
  const auto has_year = [&](const Row& any) {
    const int year = parse_number<int>(any.at(column)).value_or(0);
    return year >= 1900 && year <= 2100;
  };
  return has_year(row) && 2 * std::ranges::count_if(others, has_year) < std::ssize(others);
}

Error header_or_row(const Input& input, const Row& row) {
  return input.error_at(row.line, fmt::format("{} may be a header or a row; pass --header if it "
                                              "holds titles, or --no-header if it holds data",
                                              quote(row.text)));
}

std::string separator_word(char separator) {
  if (separator == '\t' || separator == kNoSeparator) return "tab";
  return separator == kBlankRuns ? "space" : quote({&separator, 1});
}

}  // namespace surewarp::io
