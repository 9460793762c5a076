#include "components/read/layout.hpp"

#include <algorithm>
#include <cctype>
#include <span>

#include "core/text.hpp"

namespace surewarp::components {
namespace {

constexpr u64 kSampleRows = 1000;
constexpr u64 kMaxTitleRows = 8;

struct Row {
  std::vector<std::string> fields;
  u64 line;
  u64 last_line;

  [[nodiscard]] std::string_view at(u64 column) const {
    return column < fields.size() ? fields[column] : std::string_view();
  }
  [[nodiscard]] u64 filled() const { return fields.size() - std::ranges::count(fields, ""); }
  [[nodiscard]] int numbers_at(std::array<u64, 2> columns) const {
    return int{is_number(at(columns[0]))} + int{is_number(at(columns[1]))};
  }
};

using Rows = std::span<const Row>;

std::vector<Row> split_rows(const Sample& sample, char separator) {
  std::vector<Row> rows;
  RecordReader reader(separator, /*marked_names=*/false);
  const char* cursor = sample.text.data();
  const char* const end = cursor + sample.text.size();
  for (u64 line = 1; cursor != end && rows.size() < kSampleRows; line += reader.lines()) {
    const auto kind = reader.read(cursor, end);
    if (kind == RecordReader::Kind::nothing) continue;
    if (kind != RecordReader::Kind::fields) break;
    rows.push_back(
        {{reader.fields().begin(), reader.fields().end()}, line, line + reader.lines() - 1});
  }
  return rows;
}

/// How a separator suits the first rows.
struct Fit {
  u64 rows = 0;
  u64 numeric = 0;  ///< the rows that start with two numbers
  u64 split = 0;    ///< those that it cuts at all
  u64 narrowest = UINT64_MAX;
  u64 widest = 0;

  Fit(const Sample& sample, char separator) {
    for (const Row& row : split_rows(sample, separator)) {
      ++rows;
      numeric += row.numbers_at({0, 1}) == 2 ? 1 : 0;
      // NetworkX puts commas between an edge's attributes.
      split += row.filled() > 1 && row.at(0).find(" {'") == std::string::npos ? 1 : 0;
      narrowest = std::min(narrowest, row.fields.size());
      widest = std::max(widest, row.fields.size());
    }
  }
};

/// Spaces also occur within names, so they are the separator only if they do better than any other.
char find_separator(const Sample& sample) {
  const Fit blanks(sample, kBlankRuns);
  char best = kBlankRuns;
  std::pair<u64, u64> best_score;
  for (const char separator : {'\t', ';', ',', '|'}) {
    const Fit fit(sample, separator);
    const bool is_table = fit.narrowest == fit.widest && 2 * fit.numeric >= fit.rows;
    if (fit.numeric < blanks.numeric && !is_table) continue;
    if (2 * fit.split < fit.rows && fit.split < blanks.split) continue;
    // Two columns of numbers have no cell that could be empty, so spaces may mix with their tabs.
    if (separator == '\t' && fit.numeric == fit.rows && fit.widest == 2) return kBlankRuns;
    if (const std::pair score{fit.numeric, fit.split}; score > best_score) {
      best = separator;
      best_score = score;
    }
  }
  return best;
}

/// "Source Node ID" gives "source".
std::string key_word(std::string_view title) {
  std::string word = to_lower(title);
  std::erase_if(word, [](u8 c) { return std::isalnum(c) == 0; });
  for (const std::string_view part : {"id", "name", "node", "vertex"}) {
    if (word.size() > part.size() + 1 && word.ends_with(part))
      word.resize(word.size() - part.size());
    if (word.size() > part.size() + 1 && word.starts_with(part)) word.erase(0, part.size());
  }
  return word;
}

bool is_among(std::string_view word, std::string_view words) {
  return std::ranges::count(split(words), word) > 0;
}

std::optional<u64> find_column(std::span<const std::string> titles, std::string_view words) {
  for (const std::string_view word : split(words)) {
    const auto found = std::ranges::find(titles, word, key_word);
    if (found != titles.end()) return found - titles.begin();
  }
  return std::nullopt;
}

/// The columns of source and target, if the row's words name them.
std::optional<std::array<u64, 2>> named_ends(const Row& row) {
  const auto source = find_column(row.fields, "source src from");
  const auto target = find_column(row.fields, "target dst to destination dest tgt");
  if (source && target) return std::array{*source, *target};
  return std::nullopt;
}

/// pandas and R save a row's number under no title.
u64 index_columns(const Row& header) {
  const bool has_titles = !is_number(header.at(1)) || (header.at(1) == "0" && header.at(2) == "1");
  const bool is_untitled = header.at(0).empty() || header.at(0) == "Unnamed: 0";
  return header.fields.size() > 2 && has_titles && is_untitled ? 1 : 0;
}

/// Such as "parent,child" or "gene_a,gene_b", unless the rows below have names of that kind.
bool has_usual_titles(const Row& row, Rows below) {
  const std::string first = key_word(row.at(0));
  const std::string second = key_word(row.at(1));
  if (first.empty() || second.empty()) return false;
  if (is_among(first + '-' + second,
               "start-end origin-destination origin-dest parent-child child-parent "
               "sender-receiver sender-recipient follower-followee citing-cited head-tail "
               "tail-head row-col row-column")) {
    return true;
  }
  const std::string stem = first.substr(0, first.size() - 1);
  const bool is_pair = (first == stem + '1' && second == stem + '2') ||
                       (first == stem + 'a' && second == stem + 'b');
  return is_pair &&
         is_among(stem, "node vertex id name gene protein user person author item city") &&
         std::ranges::none_of(below, [&](const Row& other) {
           return to_lower(other.at(0)).starts_with(stem) ||
                  to_lower(other.at(1)).starts_with(stem);
         });
}

bool mostly_numbers(Rows rows, std::array<u64, 2> columns) {
  return 2 * std::ranges::count_if(rows,
                                   [&](const Row& row) { return row.numbers_at(columns) == 2; }) >
         std::ssize(rows);
}

/// Words above numbers: in both the ids' columns, or in a later one, such as the weight's.
bool stands_above_numbers(const Row& row, Rows below) {
  if (below.empty() || is_number(row.at(0)) || is_number(row.at(1))) return false;
  if (below[0].numbers_at({0, 1}) == 2 && mostly_numbers(below, {0, 1})) return true;
  for (u64 column = 0; column < row.fields.size(); ++column) {
    const bool is_word = !is_number(row.at(column)) &&
                         !is_among(to_lower(row.at(column)), "na n/a nan null none inf -");
    const auto has_number = [&](const Row& other) { return is_number(other.at(column)); };
    if (is_word && !row.at(column).empty() && below.size() > 1 &&
        std::ranges::all_of(below, has_number))
      return true;
  }
  return false;
}

/// The position of the header among the rows. Any before it are titles.
std::optional<u64> find_header(Rows rows, const FileOptions& options) {
  if (options.header == false) return std::nullopt;
  const auto is_wanted = [&](const std::string& field) {
    return !is_number(field) && std::ranges::count(options.columns, to_lower(field), to_lower) > 0;
  };
  const u64 candidates = std::min(rows.size(), kMaxTitleRows);
  for (u64 i = 0; i < candidates && rows[i].numbers_at({0, 1}) < 2; ++i) {
    if (named_ends(rows[i]) || std::ranges::any_of(rows[i].fields, is_wanted)) return i;
  }
  for (u64 i = 0; i < candidates; ++i) {
    const Rows below = rows.subspan(i + 1);
    const bool is_title = rows[i].filled() < 2;
    if (!is_title &&
        (options.header || index_columns(rows[i]) > 0 || has_usual_titles(rows[i], below)))
      return i;
    if (stands_above_numbers(rows[i], below)) return i;
    if (!is_title || is_number(rows[i].at(0))) break;
  }
  return std::nullopt;
}

u64 column_asked_for(const TextFile& file, const Layout& layout, const std::string& wanted) {
  const auto found = std::ranges::find(layout.header, to_lower(wanted), to_lower);
  if (found != layout.header.end() && !is_number(wanted)) return found - layout.header.begin();
  if (const auto number = parse_number<u32>(wanted); number && *number > 0) return *number - 1;
  throw file.fault(
      layout.head_lines,
      fmt::format("there is no column {}; give its title, or its number from 1", quote(wanted)));
}

/// Tables whose first two columns would make a graph, but likely not the one that is meant.
void refuse_doubtful_columns(const TextFile& file, const Sample& sample, const Row* header,
                             Rows rows) {
  if (rows.size() < 2 || !file.options.columns.empty()) return;
  const u64 width = rows[0].fields.size();
  const u64 titles = header != nullptr ? index_columns(*header) : 0;
  const auto all_cells = [&](auto is_so) {
    return std::ranges::all_of(rows, [&](const Row& row) {
      return row.fields.size() == width &&
             std::all_of(row.fields.begin() + titles, row.fields.end(), is_so);
    });
  };
  const auto is_bit = [](std::string_view cell) { return parse_id(cell).value_or(2) < 2; };
  const bool is_square = sample.is_whole ? width - rows.size() < 2 : rows.size() < width;
  const bool names_ends = header != nullptr && named_ends(*header);
  if (!names_ends && rows.size() > 2 && width > 2 && is_square &&
      (width > 8 ? all_cells(is_number) : all_cells(is_bit))) {
    throw file.fault(
        rows[0].line,
        "this looks like an adjacency matrix; save it with scipy.io.mmwrite, or pass --columns");
  }
  if (header == nullptr || width < 3) return;
  u64 next = rows[0].at(0) == "0" ? 0 : 1;
  const bool counts_rows =
      std::ranges::all_of(rows, [&](const Row& row) { return parse_id(row.at(0)) == next++; });
  const bool is_row_title =
      !names_ends && is_among(key_word(header->at(0)), "id index edge link no");
  if (counts_rows && (is_row_title || header->fields.size() + 1 == width)) {
    throw file.fault(
        rows[0].line,
        "the first column may only count the rows; pass --columns 2,3 or --columns 1,2");
  }
}

void choose_columns(const TextFile& file, const Row* header, Layout& layout) {
  const auto& wanted = file.options.columns;
  if (!wanted.empty()) {
    if (wanted.size() != 2)
      throw input_error("--columns takes two columns, such as from,to or 2,3");
    layout.ends = {column_asked_for(file, layout, wanted[0]),
                   column_asked_for(file, layout, wanted[1])};
    if (layout.ends[0] == layout.ends[1]) throw input_error("--columns names one column twice");
  } else if (header != nullptr) {
    const u64 first = index_columns(*header);
    layout.ends = named_ends(*header).value_or(std::array{first, first + 1});
  }
  if (file.options.drop_zeros) {
    layout.weight =
        find_column(layout.header, "weight value").value_or(std::ranges::max(layout.ends) + 1);
  }
}

/// What KONECT and SNAP declare in their comments.
void read_comments(const Sample& sample, Layout& layout) {
  for (const std::string_view line : sample.lines()) {
    if (line.empty()) continue;
    if (line.find_first_of("#%") != 0) return;
    const std::string text = to_lower(line.substr(1));
    const auto words = split(text, " \t:");
    if (words.empty()) continue;
    if (words.size() == 4 && words[0] == "nodes" && words[2] == "edges") {
      layout.declared_edges = parse_number<u64>(words[3]).value_or(0);
    }
    const bool is_konect = line[0] == '%' && words.size() <= 2;
    layout.bipartite |= is_konect && words[0] == "bip";
    layout.undirected |= (is_konect && words[0] == "sym") ||
                         (words.size() > 1 && words[0] == "undirected" && words[1] == "graph");
  }
}

/// Without a header, "#a,b" before the first edge between names could be either.
void settle_marked_lines(const TextFile& file, const Sample& sample, const Layout& layout) {
  RecordReader reader(layout.separator, /*marked_names=*/true);
  const char* cursor = sample.text.data();
  const char* const end = cursor + sample.text.size();
  for (u64 line = 1; cursor != end; ++line) {
    const bool is_marked = *cursor == '#' || *cursor == '%';
    const auto kind = reader.read(cursor, end);
    if (kind == RecordReader::Kind::nothing) continue;
    if (!is_marked) return;
    throw file.fault(line,
                     "this may be a comment or an edge; put a space after its first character, or "
                     "pass --no-header");
  }
}

std::string describe(const Layout& layout) {
  const auto column = [&](u64 index) {
    return index < layout.header.size() ? quote(layout.header[index]) : std::to_string(index + 1);
  };
  std::string text = fmt::format(
      "reading {} edge list of {} from columns {} and {}", layout.bipartite ? "a bipartite" : "an",
      layout.names ? "names" : "numbers", column(layout.ends[0]), column(layout.ends[1]));
  if (!layout.header.empty())
    return text + fmt::format(", below the header on line {}", layout.head_lines);
  return layout.names ? text + "; if its first row is a header, pass --header" : text;
}

}  // namespace

Layout find_layout(const TextFile& file, const Sample& sample) {
  const FileOptions& options = file.options;
  if (options.separator) io::check_separator(*options.separator);
  Layout layout{.bipartite = options.bipartite};
  layout.separator = options.separator ? *options.separator : find_separator(sample);
  read_comments(sample, layout);
  const std::vector<Row> all_rows = split_rows(sample, layout.separator);
  Rows rows = all_rows;
  const Row* header = nullptr;
  if (const auto position = find_header(rows, options)) {
    header = &rows[*position];
    rows = rows.subspan(*position + 1);
    layout.header = header->fields;
    layout.head_lines = header->last_line;
  }
  refuse_doubtful_columns(file, sample, header, rows);
  choose_columns(file, header, layout);
  layout.width = std::max(layout.header.size(), rows.empty() ? 0 : rows[0].fields.size());

  // A word among numbers is more often damage than a name. Rows that all look like comments,
  // below a header, are names such as hashtags.
  const bool has_words =
      rows.empty() ? header != nullptr && !options.all_ids
                   : rows[0].numbers_at(layout.ends) < 2 && !mostly_numbers(rows, layout.ends);
  layout.names = options.names || has_words;
  if (!layout.names && header == nullptr && !rows.empty() && rows[0].fields.size() <= 3) {
    layout.possible_sizes = {parse_id(rows[0].at(0)).value_or(0),
                             parse_id(rows[0].fields.back()).value_or(0)};
  }
  if (layout.names && options.all_ids) {
    throw file.fault(rows.empty() ? 1 : rows[0].line,
                     "the vertices have names, so --all-ids does not apply");
  }
  if (layout.names && header == nullptr && !options.header)
    settle_marked_lines(file, sample, layout);
  file.job->notice(describe(layout));
  return layout;
}

}  // namespace surewarp::components
