#include "scan/cpu/panel.hpp"

#include <algorithm>

namespace surewarp::scan {

void Panel::choose(u64 first_line, u64 lines) {
  stretches_.clear();
  if (layout_.arrays[role_] == nullptr) return;
  const u64 side = layout_.across[0].size;
  for (u64 line = 0; line < lines; line += stretches_.back().lines) {
    stretches_.push_back({layout_.arrays[role_] + layout_.offset(role_, first_line + line), line,
                          std::min(lines - line, side - (first_line + line) % side)});
  }
}

/// Calls `copy(in_array, in_rows, lines, count)` for evenly spaced elements.
template <class Copy>
void Panel::for_each_grid(u64 position, u64 count, const Rows& rows, Copy copy) const {
  const Axis& side = layout_.across[0];
  const i64 apart = side.steps[role_];
  if (layout_.winds[role_]) {
    for (u64 done = 0, size = 0; done < count; done += size) {
      size = std::min(count - done, side.size - (position + done) % side.size);
      copy(Grid{layout_.arrays[role_] + layout_.offset(role_, position + done), 0, apart},
           Grid{rows.first + done * bytes_, 0, bytes_}, 1, size);
    }
    return;
  }
  const Grid all = Grid::of(rows, row_, bytes_);
  for (const auto [start, first_line, lines] : stretches_) {
    copy(Grid{start + static_cast<i64>(position) * step_, apart, step_},
         Grid{all.at(first_line, 0), all.apart, all.step}, lines, count);
  }
}

Rows Panel::own_rows(u64 position) const {
  if (layout_.winds[role_] || stretches_.size() != 1) return {};
  Grid own{stretches_[0].start + static_cast<i64>(position) * step_, layout_.across[0].steps[role_],
           step_};
  if (row_ == RowHolds::position) own = own.turned();
  return own.step == bytes_ ? own.rows() : Rows{};
}

char* Panel::own_block() const {
  const bool is_dense =
      !layout_.winds[role_] && stretches_.size() == 1 && step_ == bytes_ &&
      layout_.across[0].steps[role_] == static_cast<i64>(layout_.along.size * bytes_);
  return is_dense ? stretches_[0].start : nullptr;
}

Rows Panel::read(u64 position, u64 count, const Rows& buffer) const {
  if (stretches_.empty()) return {};
  if (const Rows own = own_rows(position); own.first != nullptr) return own;
  for_each_grid(position, count, buffer, [&](const Grid& own, const Grid& to, u64 lines, u64 size) {
    copy_grid(own, to, lines, size, bytes_, false);
  });
  return buffer;
}

void Panel::write(u64 position, u64 count, const Rows& rows, bool past_caches) const {
  if (stretches_.empty()) return;
  for_each_grid(position, count, rows, [&](const Grid& own, const Grid& from, u64 lines, u64 size) {
    copy_grid(from, own, lines, size, bytes_, past_caches);
  });
}

}  // namespace surewarp::scan
