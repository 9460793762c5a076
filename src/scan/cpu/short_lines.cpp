#include "scan/cpu/short_lines.hpp"

#include "scan/tensors/strided.hpp"

namespace surewarp::scan {

std::optional<RowHolds> ShortLines::rows_for(const SharedOutcome& shared) {
  const Layout& layout = shared.piece.layout;
  const u64 length = layout.along.size;
  if (layout.lines() < 2 || layout.arrays[kInitials] != nullptr) return std::nullopt;
  if (!layout.lies_across() && shared.arithmetic->takes_rows(length) &&
      length <= Arithmetic::kMostValues) {
    return RowHolds::line;
  }
  if (length <= shared.arithmetic->longest_side_by_side()) return RowHolds::position;
  return std::nullopt;
}

ShortLines::ShortLines(SharedOutcome& shared, RowHolds row, u64 most_lines)
    : shared_(shared),
      plan_(shared.plan),
      row_(row),
      length_(shared.piece.layout.along.size),
      // An exclusive scan has one row more, or one element.
      staging_(shared, row, (row == RowHolds::line ? most_lines : length_) + 1,
               row == RowHolds::line ? length_ : Staging::padded(most_lines, plan_)) {}

/// Leaves in `rows`, which are of `type`, where the results are.
bool ShortLines::cast(SharedOutcome::Cast function, Rows& rows, Type type, const Rows& to,
                      u64 lines) const {
  if (function == nullptr || rows.first == nullptr) return true;
  const Casts casts(plan_);
  u64 count = row_ == RowHolds::line ? lines : length_;
  u64 size = row_ == RowHolds::line ? length_ : lines;
  if (row_ == RowHolds::line && rows.pitch == staging_.buffer(0, type).pitch)
    size *= std::exchange(count, 1);
  for (u64 row = 0; row < count; ++row) {
    if (function(casts, rows[row], to[row], size) < size) return false;
  }
  rows = to;
  return true;
}

/// Only long stretches can go past the caches, so adjacent lines are written as one.
void ShortLines::write(const Rows& outputs, u64 lines) const {
  char* block = staging_.output.own_block();
  if (block == nullptr || (row_ == RowHolds::position && !shared_.writes_past_caches)) {
    return staging_.output.write(0, length_, outputs, shared_.writes_past_caches);
  }
  const u32 bytes = size_of(plan_.output_type);
  Grid ordered{outputs.first, static_cast<i64>(length_ * bytes), bytes};
  if (row_ == RowHolds::position) {
    ordered.first = staging_.buffer(kTerms, plan_.output_type).first;
    copy_grid({outputs.first, bytes, outputs.pitch}, ordered, lines, length_, bytes, false);
  }
  copy_grid(ordered, {block, 0, bytes}, 1, lines * length_, bytes, shared_.writes_past_caches);
}

bool ShortLines::scan(u64 first_line, u64 lines) {
  staging_.choose(first_line, lines);
  Rows terms = staging_.input.read(0, length_, staging_.buffer(kElements, plan_.input_type));
  Rows factors =
      staging_.factors.read(0, length_, staging_.buffer(kFactorElements, plan_.input_type));
  const Rows own = shared_.needs_buffer ? Rows{} : staging_.output.own_rows(0);
  Rows results = own.first != nullptr ? own : staging_.buffer(kResults, plan_.value_type);
  const u32 bytes = size_of(plan_.value_type);
  const Grid grid = Grid::of(results, row_, bytes);
  const Rows inclusive{grid.at(0, plan_.exclusive ? 1 : 0), results.pitch};
  if (!cast(shared_.to_values, terms, plan_.input_type, staging_.buffer(kTerms, plan_.value_type),
            lines) ||
      !cast(shared_.to_values, factors, plan_.input_type,
            staging_.buffer(kFactorValues, plan_.value_type), lines) ||
      !shared_.arithmetic->scan({row_, terms, factors, inclusive, lines, length_}, plan_.seed)) {
    return false;
  }
  if (first_line + lines == shared_.piece.layout.lines()) {
    shared_.total =
        load_scalar(grid.at(lines - 1, plan_.exclusive ? length_ : length_ - 1), plan_.value_type);
  }
  if (own.first != nullptr) return true;
  if (plan_.exclusive) {
    copy_elements(reinterpret_cast<const char*>(&plan_.first_output), 0, grid.first, grid.apart,
                  lines, bytes);
  }
  if (!cast(shared_.to_outputs, results, plan_.value_type,
            staging_.buffer(kElements, plan_.output_type), lines))
    return false;
  write(results, lines);
  return true;
}

}  // namespace surewarp::scan
