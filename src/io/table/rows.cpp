#include "io/table/rows.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/words.hpp"
#include "io/table/cells.hpp"
#include "io/text_chunks.hpp"

namespace surewarp::io {
namespace {

/// But for letter case.
bool is_same(std::string_view one, std::string_view other) {
  return std::ranges::equal(one, other, [](char a, char b) { return (a | ' ') == (b | ' '); });
}

}  // namespace

bool is_spaced(std::string_view line, char separator) {
  const u64 after = line.find_first_not_of(line[0]);
  if (after == kNotFound || line[after] == '\r' || line[after] == '\n')
    return !is_all_hashes(line.substr(0, after));
  return is_blank(line[after]) && (line[after] != separator || separator == kBlankRuns);
}

/// Between blanks, an edge may be followed by a comment or by NetworkX's attributes.
bool RowReader::starts_remark(const char* place) const {
  if (cells().size() < 2) return false;
  return *place == '{' || place[1] == ' ' || cells().size() == layout_->width ||
         (layout_->width == 0 && cells()[1].find_first_of("0123456789") == 0);
}

RowReader::Kind RowReader::cut(const char*& cursor, const char* end, bool marks) {
  message_.clear();
  // Files that were put end to end keep their byte order marks.
  if (*cursor == '\xef' && std::string_view(cursor, end).starts_with("\xef\xbb\xbf")) cursor += 3;
  while (*cursor == ' ' || (*cursor == '\t' && layout_->separator == kBlankRuns)) ++cursor;
  const bool is_marked = marks && (*cursor == '#' || (*cursor == '%' && layout_->holds_ids));
  if (is_marked) end = std::find(cursor, end, '\n') + 1;  // a comment's quotes need not match
  const bool has_remarks = layout_->holds_ids && layout_->separator == kBlankRuns;
  const auto fault = csv_.read(cursor, end, [this, has_remarks](const char* at) {
    return has_remarks && (*at == '#' || *at == '%' || *at == '{') && starts_remark(at);
  });
  if (is_marked && !is_missing(cells()[0])) return Kind::marked;
  if (fault == CsvReader::Fault::open_quote) return Kind::open_quote;
  if (fault == CsvReader::Fault::bad_quote) {
    message_ = "text follows a closing quote; a quote within quotes is written twice";
    return Kind::fault;
  }
  const auto is_padding = [](char c) { return c == ',' || c == ';' || c == '|' || is_blank(c); };
  const bool is_empty =
      cells().size() == 1 ? std::ranges::all_of(cells()[0], is_padding) : used_cells(cells()) == 0;
  return is_empty ? Kind::empty : Kind::row;
}

RowReader::Kind RowReader::read(const char*& cursor, const char* end) {
  const char* const start = cursor;
  Kind kind = cut(cursor, end);
  if (kind != Kind::row && kind != Kind::marked) return kind;
  const auto& header = layout_->header;
  if (std::ranges::any_of(header, [&](const auto& title) { return is_same(title, cells()[0]); })) {
    // R leaves out the title of its row names.
    const auto titles = std::span(header).last(std::min(header.size(), cells().size()));
    if (titles.size() + layout_->index_columns >= header.size()) {
      if (std::ranges::equal(cells(), titles, is_same)) return Kind::skipped;
      if (std::ranges::is_permutation(cells(), titles)) {
        message_ = "the header comes again with its titles in another order; reorder that part";
        return Kind::fault;
      }
    }
  }
  if (kind == Kind::marked) {
    const std::string_view line = trim({start, cursor});
    kind = weigh_marked(line.substr(line.find_first_of("#%")));
    if (kind == Kind::row) kind = cut(cursor = start, end, /*marks=*/false);
  }
  const bool is_usual = cells().size() == layout_->usual_cells && lines() == 1;
  return kind == Kind::row && !is_usual ? check_width() : kind;
}

/// A marked line is a comment if it cannot be a row.
RowReader::Kind RowReader::weigh_marked(std::string_view line) {
  const Layout& layout = *layout_;
  const auto is_empty = [&](u64 column) { return cells()[column].empty(); };
  if (layout.comments == true || cells().size() < layout.fewest_cells ||
      used_cells(cells()) > layout.width || std::ranges::any_of(layout.columns, is_empty)) {
    return Kind::skipped;
  }
  bool has_number = false;
  for (u64 column = 1; column < std::min<u64>(cells().size(), layout.width); ++column) {
    if (layout.is_numeric[column] && is_word(cells()[column])) return Kind::skipped;
    has_number |= layout.is_numeric[column];
  }
  const bool blank_runs = layout.separator == kBlankRuns;
  if (is_spaced(line, layout.separator)) {
    const bool is_prose =
        line.find(": ") != kNotFound || (!has_number && line.find(", ") != kNotFound);
    if (layout.is_numeric[0] || is_prose || layout.fewest_cells < 2) return Kind::skipped;
    if (blank_runs && !has_number) {
      message_ = "this line is skipped as a comment; if its mark is a name, put that in quotes";
      return Kind::skipped;
    }
  } else if (is_all_hashes(cells()[0]) || (!layout.is_numeric[0] && !blank_runs)) {
    return Kind::row;
  } else if (layout.is_numeric[0] && !layout.comments) {
    const bool hides_number = is_number(cells()[0].substr(1));
    if (hides_number && layout.holds_ids)
      message_ = "this row is skipped as a comment, and so is any like it; --comments says so";
    if (hides_number ? layout.holds_ids : layout.fewest_cells < 2) return Kind::skipped;
  }
  if (layout.comments) return Kind::row;
  message_ = fmt::format(
      "{} may be a row or a comment; pass --no-comments to read such lines as rows, or --comments "
      "to skip them",
      quote(line));
  return Kind::fault;
}

/// A cell that holds the separator shifts the others, and nothing else would show it.
RowReader::Kind RowReader::check_width() {
  const Layout& layout = *layout_;
  const u64 size = cells().size();
  const bool is_wide = size > layout.width && used_cells(cells()) > layout.width;
  if (size < layout.fewest_cells || is_wide || size < layout.usual_cells) {
    message_ = fmt::format("the row has {}, but the table has {}", counted(size, "cell"),
                           counted(is_wide ? layout.width : layout.usual_cells, "column"));
    if (layout.width == 1 && !is_wide) message_ += "; name its separator with --separator";
    if (is_wide) message_ += "; two lines may have run together, or a cell needs quotes";
    return (is_wide && !layout.is_ragged) || size < layout.fewest_cells ? Kind::fault : Kind::row;
  }
  if (lines() > 1 && is_blank(layout.separator))
    message_ = "a quote makes one row of several lines; if it is a stray one, double and quote it";
  return Kind::row;
}

TableReader::TableReader(const Job* job, Input input, Layout layout)
    : job_(job),
      input_(std::move(input)),
      layout_(std::move(layout)),
      rows_(layout_),
      lines_read_(layout_.head_lines) {
  while (input_.line_number() < layout_.head_lines && input_.read_line()) {
  }
}

/// Adds at least one whole line to those that are left; false if there is none.
bool TableReader::refill() {
  const ChunkSizes sizes;
  buffer_.erase(0, begin_);
  const u64 left = end_ -= std::exchange(begin_, 0);
  for (bool ended = false; end_ == left && !ended;) {
    const u64 held = buffer_.size();
    if (held > sizes.max_line_bytes) {
      throw input_.error_at(lines_read_ + 1, "the line is longer than the limit of " +
                                                 format_bytes(sizes.max_line_bytes));
    }
    if (held > kMiB) require_host_memory(2 * held, "reading long lines in " + input_.name());
    buffer_.resize(held + std::max(held, sizes.chunk_bytes));
    buffer_.resize(held + input_.read(std::span(buffer_).subspan(held)));
    ended = buffer_.size() == held;
    if (ended && held > left) buffer_ += '\n';
    end_ = buffer_.rfind('\n') + 1;
  }
  return end_ > left;
}

bool TableReader::next() {
  u64 gap = 0;
  bool gap_is_quoted = false;  // as pandas writes a missing value in a lone column
  while (begin_ < end_ || refill()) {
    const char* const start = buffer_.data() + begin_;
    const char* cursor = start;
    const auto kind = rows_.read(cursor, buffer_.data() + end_);
    line_ = lines_read_ + 1;
    if (kind == RowReader::Kind::open_quote) {
      if (end_ - begin_ > kMaxQuotedBytes || !refill()) throw fault("a quote is never closed");
      continue;
    }
    if (kind == RowReader::Kind::fault) throw fault(rows_.message());
    begin_ += cursor - start;
    lines_read_ += rows_.lines();
    if (!rows_.message().empty()) doubt(line_, rows_.message());
    if (kind == RowReader::Kind::row) {
      if (gap_is_quoted) throw input_.error_at(gap, kEmptyCell);
      if (gap > 0)
        doubt(gap,
              "empty rows are skipped, so from here the output no longer lines up with the input");
      return true;
    }
    if (kind == RowReader::Kind::empty && layout_.fewest_cells == 1 && !gap_is_quoted) {
      gap_is_quoted = *start == '"';
      if (gap == 0 || gap_is_quoted) gap = line_;
    }
  }
  return false;
}

void TableReader::doubt(u64 line, std::string_view what) {
  if (job_ != nullptr) std::exchange(job_, nullptr)->warn(input_.at(line, what));
}

}  // namespace surewarp::io
