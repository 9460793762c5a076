#include "scan/cpu/panel.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>

#include "scan/cpu/vectors.hpp"
#include "scan/tensors/strided.hpp"

namespace surewarp::scan {
namespace {

/// Non-temporal stores, which save reading the destination first.
void stream_copy(char* to, const char* from, u64 bytes) {
  u64 done = 0;
#ifdef __SSE2__
  constexpr u64 kLineBytes = 64;
  done = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % kLineBytes);
  std::memcpy(to, from, done);
  for (const u64 end = bytes - (bytes - done) % kLineBytes; done < end; done += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done)));
  }
#endif
  std::memcpy(to + done, from + done, bytes - done);
}

/// Both sides are multiples of `kSide`, which is 2 or 4.
template <class Word, u64 kSide>
void transpose_squares(const Rows from, const Rows to, u64 rows, u64 columns) {
  using Row = typename VectorOf<Word, kSide>::Type;
  const auto transpose_square = [&](u64 row, u64 column) {
    Row square[kSide];  // NOLINT(modernize-avoid-c-arrays): std::array would drop the attribute
    for (u64 i = 0; i < kSide; ++i) {
      std::memcpy(&square[i], from[row + i] + column * sizeof(Word), sizeof(Row));
    }
    const auto put = [&](u64 i, const Row words) {
      std::memcpy(to[column + i] + row * sizeof(Word), &words, sizeof words);
    };
    if constexpr (kSide == 2) {
      put(0, __builtin_shufflevector(square[0], square[1], 0, 2));
      put(1, __builtin_shufflevector(square[0], square[1], 1, 3));
    } else {
      const Row upper_left = __builtin_shufflevector(square[0], square[1], 0, 4, 1, 5);
      const Row upper_right = __builtin_shufflevector(square[0], square[1], 2, 6, 3, 7);
      const Row lower_left = __builtin_shufflevector(square[2], square[3], 0, 4, 1, 5);
      const Row lower_right = __builtin_shufflevector(square[2], square[3], 2, 6, 3, 7);
      put(0, __builtin_shufflevector(upper_left, lower_left, 0, 1, 4, 5));
      put(1, __builtin_shufflevector(upper_left, lower_left, 2, 3, 6, 7));
      put(2, __builtin_shufflevector(upper_right, lower_right, 0, 1, 4, 5));
      put(3, __builtin_shufflevector(upper_right, lower_right, 2, 3, 6, 7));
    }
  };
  // The inner loop is the longer, and so goes along the array unless that is narrow.
  if (rows > columns) {
    for (u64 column = 0; column < columns; column += kSide) {
      for (u64 row = 0; row < rows; row += kSide) transpose_square(row, column);
    }
  } else {
    for (u64 row = 0; row < rows; row += kSide) {
      for (u64 column = 0; column < columns; column += kSide) transpose_square(row, column);
    }
  }
}

/// False, with nothing done, unless the elements and the sides suit vectors.
bool transpose(const Rows& from, const Rows& to, u64 rows, u64 columns, u32 bytes) {
  if ((bytes != 4 && bytes != 8) || (rows | columns) % 2 != 0) return false;
  const auto function = bytes == 8                  ? transpose_squares<u64, 2>
                        : (rows | columns) % 4 == 0 ? transpose_squares<u32, 4>
                                                    : transpose_squares<u32, 2>;
  function(from, to, rows, columns);
  return true;
}

}  // namespace

void Panel::choose(u64 first_line, u64 lines) {
  stretches_.clear();
  if (layout_.arrays[role_] == nullptr) return;
  const u64 side = layout_.across[0].size;
  for (u64 line = 0; line < lines; line += stretches_.back().lines) {
    stretches_.push_back({layout_.arrays[role_] + layout_.offset(role_, first_line + line), line,
                          std::min(lines - line, side - (first_line + line) % side)});
  }
}

/// Calls `copy(in_array, its_step, in_rows, its_step, count)` for evenly spaced elements.
template <class Copy>
void Panel::for_each_strand(u64 position, u64 count, const Rows& rows, Copy copy) const {
  constexpr u64 kFew = 8;
  const Axis& side = layout_.across[0];
  for (u64 done = 0, size = 0; layout_.winds[role_] && done < count; done += size) {
    size = std::min(count - done, side.size - (position + done) % side.size);
    copy(layout_.arrays[role_] + layout_.offset(role_, position + done), side.steps[role_],
         rows.first + done * bytes_, bytes_, size);
  }
  if (layout_.winds[role_]) return;
  const i64 apart = side.steps[role_];
  for (const auto [start, first_line, lines] : stretches_) {
    char* corner = start + static_cast<i64>(position) * step_;
    if (apart == static_cast<i64>(count) * step_ &&
        rows.pitch == static_cast<i64>(count * bytes_)) {
      copy(corner, step_, rows[first_line], bytes_, lines * count);
    } else if (count < kFew || lines < kFew ? count > lines : !layout_.lies_across(role_)) {
      for (u64 line = 0; line < lines; ++line) {
        copy(corner + static_cast<i64>(line) * apart, step_, rows[first_line + line], bytes_,
             count);
      }
    } else {
      for (u64 i = 0; i < count; ++i) {
        copy(corner + static_cast<i64>(i) * step_, apart, rows[first_line] + i * bytes_, rows.pitch,
             lines);
      }
    }
  }
}

Rows Panel::own_rows(u64 position, u64 count, bool dense) const {
  const i64 apart = layout_.across[0].steps[role_];
  if (!layout_.winds[role_] && step_ == bytes_ && stretches_.size() == 1 &&
      (!dense || apart == static_cast<i64>(count * bytes_))) {
    return {stretches_[0].start + position * bytes_, apart};
  }
  return {nullptr, 0};
}

/// The array itself, if each of its rows has one element of every line, side by side.
Rows Panel::own_columns(u64 position) const {
  if (layout_.winds[role_] || stretches_.size() != 1 || layout_.across[0].steps[role_] != bytes_) {
    return {nullptr, 0};
  }
  return {stretches_[0].start + static_cast<i64>(position) * step_, step_};
}

Rows Panel::read(u64 position, u64 count, bool dense, const Rows& buffer) const {
  if (stretches_.empty()) return {nullptr, 0};
  if (const Rows own = own_rows(position, count, dense); own.first != nullptr) return own;
  if (const Rows across = own_columns(position);
      across.first != nullptr && transpose(across, buffer, count, stretches_[0].lines, bytes_)) {
    return buffer;
  }
  for_each_strand(position, count, buffer,
                  [&](char* at, i64 step, char* row, i64 row_step, u64 size) {
                    copy_elements(at, step, row, row_step, size, bytes_);
                  });
  return buffer;
}

void Panel::write(u64 position, u64 count, const Rows& rows, bool past_caches) const {
  if (stretches_.empty()) return;
  if (const Rows across = own_columns(position);
      across.first != nullptr && transpose(rows, across, stretches_[0].lines, count, bytes_)) {
    return;
  }
  for_each_strand(
      position, count, rows, [&](char* at, i64 step, char* row, i64 row_step, u64 size) {
        if (past_caches && step == bytes_ && row_step == bytes_ && size * bytes_ >= kKiB) {
          return stream_copy(at, row, size * bytes_);
        }
        copy_elements(row, row_step, at, step, size, bytes_);
      });
}

void Panel::finish_writes() {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

}  // namespace surewarp::scan
