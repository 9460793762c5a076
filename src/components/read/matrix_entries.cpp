#include <vector>

#include "components/read/entry_count.hpp"
#include "components/read/fields.hpp"
#include "components/read/matrix_market.hpp"

namespace surewarp::components {
namespace {

struct MatrixChunk : ChunkEntries {
  std::vector<u32> nonzero_places;  ///< in an array, which entries are edges
};

MatrixChunk parse_chunk(std::string_view text, const Matrix matrix, EdgeSink& sink) {
  MatrixChunk chunk;
  EdgeBatcher batcher(sink);
  const auto stop = [&](std::string fault) {
    chunk.fault = std::move(fault);
    return std::move(chunk);
  };
  const char* const end = text.data() + text.size();
  for (const char* cursor = text.data(); cursor != end; ++cursor) {
    if (reach_line_end(cursor, end)) {
      chunk.skip_line();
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
        matrix.add_entry(batcher, row - 1, column - 1);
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
    matrix_->add_entry(batcher, static_cast<u32>(first_row() + entry - column_start_), column_);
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

u64 read_entries(const TextFile& file, const Matrix& matrix, EdgeSink& sink) {
  EntryCount count(file, matrix.entries, "size line");
  ArrayWalk walk(matrix);
  EdgeBatcher array_edges(sink);
  const auto parse = [&](std::string_view text) { return parse_chunk(text, matrix, sink); };
  const auto merge = [&](const MatrixChunk& chunk) {
    const u64 first = count.add(chunk);
    for (const u32 place : chunk.nonzero_places) walk.add_entry(first + place, array_edges);
  };
  io::parse_chunks(*file.job, *file.input, file.sizes, parse, merge);
  array_edges.flush();
  return count.finish();
}

}  // namespace surewarp::components
