#include <algorithm>
#include <vector>

#include "components/fields.hpp"
#include "components/matrix_market.hpp"
#include "core/errors.hpp"

namespace surewarp::components {
namespace {

/// What a chunk held, up to its first bad line.
struct ParsedChunk {
  u64 entries = 0;
  u64 edges = 0;
  std::vector<u32> other_lines;     ///< for each blank line or comment, the entries before it
  std::vector<u32> nonzero_places;  ///< in an array, which entries are edges
  std::string fault;                ///< of the line after those counted

  /// The lines of the chunk before an entry.
  [[nodiscard]] u64 lines_before(u64 entry) const {
    return entry + (std::ranges::upper_bound(other_lines, entry) - other_lines.begin());
  }
};

/// `row` and `column` count from 0.
void add_edge(const Matrix& matrix, EdgeBatcher& batcher, u32 row, u32 column) {
  const auto first_column = static_cast<u32>(matrix.bipartite ? matrix.rows : 0);
  batcher.add(row, first_column + column);
  if (matrix.bipartite && matrix.symmetry != Symmetry::general) {
    batcher.add(column, first_column + row);
  }
}

std::string describe_index(const char* cursor, std::string_view what, u64 limit) {
  const std::string_view field = field_at(cursor);
  if (field.empty()) return fmt::format("the {} is missing", what);
  const std::string_view digits = field.substr(field[0] == '-' || field[0] == '+' ? 1 : 0);
  if (digits.empty() || !std::ranges::all_of(digits, is_digit)) {
    return fmt::format(
        "the {} {} is not a whole number{}", what, quote(field),
        field.find_first_of(",;") == std::string::npos ? "" : "; separate fields by spaces");
  }
  return fmt::format("the {} {} is outside the declared range 1..{}", what, quote(field), limit);
}

std::string describe_value(const char* cursor) {
  const std::string_view field = field_at(cursor);
  if (field.empty()) return "a value is missing";
  return fmt::format("the value {} is not a number", quote(field));
}

/// Moves to the LF, unless a field comes before it or before a comment.
inline bool reach_line_end(const char*& cursor, const char* end) {
  skip_blanks(cursor);
  if (*cursor == '%') cursor = std::find(cursor, end, '\n');
  return *cursor == '\n';
}

ParsedChunk parse_chunk(std::string_view text, const Matrix matrix, const EdgeSink& sink) {
  ParsedChunk chunk;
  EdgeBatcher batcher(sink);
  const auto stop = [&](std::string fault) {
    chunk.fault = std::move(fault);
    return std::move(chunk);
  };
  const char* const end = text.data() + text.size();
  for (const char* cursor = text.data(); cursor != end; ++cursor) {
    if (reach_line_end(cursor, end)) {
      chunk.other_lines.push_back(static_cast<u32>(chunk.entries));
      continue;
    }
    u32 row = 0;
    u32 column = 0;
    if (!matrix.is_array) {
      row = read_index(cursor, matrix.rows);
      if (row == 0) return stop(describe_index(cursor, "row index", matrix.rows));
      skip_blanks(cursor);
      column = read_index(cursor, matrix.columns);
      if (column == 0) return stop(describe_index(cursor, "column index", matrix.columns));
    }
    bool nonzero = matrix.value_fields == 0;
    for (int field = 0; field < matrix.value_fields; ++field) {
      skip_blanks(cursor);
      if (!read_value(cursor, nonzero)) return stop(describe_value(cursor));
    }
    if (!reach_line_end(cursor, end)) {
      return stop(
          fmt::format("{} is one field more than the banner allows", quote(field_at(cursor))));
    }
    if (nonzero || !matrix.drop_zeros) {
      ++chunk.edges;
      if (matrix.is_array) {
        chunk.nonzero_places.push_back(static_cast<u32>(chunk.entries));
      } else {
        add_edge(matrix, batcher, row - 1, column - 1);
      }
    }
    ++chunk.entries;
  }
  batcher.flush();
  return chunk;
}

/// Finds where the entries of an array lie, which are stored column by column.
class ArrayWalk {
 public:
  explicit ArrayWalk(const Matrix& matrix) : matrix_(&matrix) {}

  /// Entries must come in ascending order.
  void add_entry(u64 entry, EdgeBatcher& batcher) {
    while (entry - column_start_ >= matrix_->rows - first_row()) {
      column_start_ += matrix_->rows - first_row();
      ++column_;
    }
    add_edge(*matrix_, batcher, static_cast<u32>(first_row() + entry - column_start_), column_);
  }

 private:
  [[nodiscard]] u64 first_row() const {
    if (matrix_->symmetry == Symmetry::general) return 0;
    return column_ + (matrix_->symmetry == Symmetry::skew ? 1 : 0);
  }

  const Matrix* matrix_;
  u32 column_ = 0;
  u64 column_start_ = 0;
};

}  // namespace

u64 read_entries(const Job& job, io::Input& input, const Matrix& matrix, const EdgeSink& sink,
                 const io::ChunkSizes& sizes) {
  u64 lines = input.line_number();
  u64 entries = 0;
  u64 edges = 0;
  ArrayWalk walk(matrix);
  EdgeBatcher array_edges(sink);
  const auto parse = [&](std::string_view text) { return parse_chunk(text, matrix, sink); };
  const auto merge = [&](const ParsedChunk& chunk) {
    if (const u64 room = matrix.entries - entries; chunk.entries > room) {
      throw input_error("{}:{}: too many entries: the size line declares {}", input.name(),
                        lines + chunk.lines_before(room) + 1, matrix.entries);
    }
    lines += chunk.lines_before(chunk.entries);
    if (!chunk.fault.empty()) throw input_error("{}:{}: {}", input.name(), lines + 1, chunk.fault);
    for (const u32 place : chunk.nonzero_places) walk.add_entry(entries + place, array_edges);
    entries += chunk.entries;
    edges += chunk.edges;
  };
  io::parse_chunks(job, input, sizes, parse, merge);
  array_edges.flush();
  if (entries < matrix.entries) {
    throw input_error(
        "{}:{}: too few entries: the file ends after {} of the {} that its size line declares",
        input.name(), lines, entries, matrix.entries);
  }
  return edges;
}

}  // namespace surewarp::components
