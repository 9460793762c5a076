#include "scan/cpu/rows.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <cstdlib>

#include "core/vectors.hpp"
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

/// Neither side is below `kSide`, which is 2 or 4. The last squares overlap those before.
template <class Word, u64 kSide>
[[gnu::flatten]] void transpose_squares(const Rows from, const Rows to, u64 rows, u64 columns) {
  using Row = typename VectorOf<Word, kSide>::Type;
  const auto transpose_square = [&](u64 row, u64 column) {
    Row square[kSide];  // NOLINT(modernize-avoid-c-arrays): std::array would drop the attribute
    for (u64 i = 0; i < kSide; ++i) {
      std::memcpy(&square[i], from[row + i] + column * sizeof(Word), sizeof(Row));
      __builtin_prefetch(from[row + i + rows] + column * sizeof(Word));
      __builtin_prefetch(to[column + i + columns] + row * sizeof(Word), 1);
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
  const auto along = [](u64 size, auto visit) {
    for (u64 at = 0; at + kSide < size; at += kSide) visit(at);
    visit(size - kSide);
  };
  // The inner loop is the longer, and so goes along the array unless that is narrow.
  if (rows > columns) {
    along(columns,
          [&](u64 column) { along(rows, [&](u64 row) { transpose_square(row, column); }); });
  } else {
    along(rows,
          [&](u64 row) { along(columns, [&](u64 column) { transpose_square(row, column); }); });
  }
}

/// Between rows of `kWidth` that have no gaps, and their columns. The compiler vectorises it.
template <class Word, u64 kWidth, bool kToColumns>
void transpose_narrow(const Rows from, const Rows to, u64 rows, u64 columns) {
  in_widest_vectors([=] {
    for (u64 i = 0; i < (kToColumns ? rows : columns); ++i) {
      for (u64 k = 0; k < kWidth; ++k) {
        const u64 dense = (i * kWidth + k) * sizeof(Word);
        Word word;
        std::memcpy(&word, kToColumns ? from.first + dense : from[k] + i * sizeof word,
                    sizeof word);
        std::memcpy(kToColumns ? to[k] + i * sizeof word : to.first + dense, &word, sizeof word);
      }
    }
  });
}

using Transpose = void (*)(Rows from, Rows to, u64 rows, u64 columns);

template <class Word>
Transpose transpose_for(const Rows& from, const Rows& to, u64 rows, u64 columns) {
  const auto has_dense = [](const Rows& some, u64 size, u64 width) {
    return size == width && some.pitch == static_cast<i64>(width * sizeof(Word));
  };
  if (has_dense(from, columns, 2)) return transpose_narrow<Word, 2, true>;
  if (has_dense(from, columns, 3)) return transpose_narrow<Word, 3, true>;
  if (has_dense(to, rows, 2)) return transpose_narrow<Word, 2, false>;
  if (has_dense(to, rows, 3)) return transpose_narrow<Word, 3, false>;
  if constexpr (sizeof(Word) == 2 || sizeof(Word) == 4) {
    if (std::min(rows, columns) >= 4) return transpose_squares<Word, 4>;
  }
  if constexpr (sizeof(Word) >= 4) {
    if (std::min(rows, columns) >= 2) return transpose_squares<Word, 2>;
  }
  return nullptr;
}

/// False, with nothing done, unless the elements and the sides suit vectors.
bool transpose(const Rows& from, const Rows& to, u64 rows, u64 columns, u32 bytes) {
  Transpose function = nullptr;
  if (bytes == 1) function = transpose_for<u8>(from, to, rows, columns);
  if (bytes == 2) function = transpose_for<u16>(from, to, rows, columns);
  if (bytes == 4) function = transpose_for<u32>(from, to, rows, columns);
  if (bytes == 8) function = transpose_for<u64>(from, to, rows, columns);
  if (function != nullptr) function(from, to, rows, columns);
  return function != nullptr;
}

/// Line by line.
void copy_lines(const Grid& from, const Grid& to, u64 lines, u64 count, u32 bytes,
                bool past_caches) {
  const bool streams =
      past_caches && from.step == bytes && to.step == bytes && count * bytes >= kKiB;
  for (u64 line = 0; line < lines; ++line) {
    if (streams) {
      stream_copy(to.rows()[line], from.rows()[line], count * bytes);
    } else {
      copy_elements(from.rows()[line], from.step, to.rows()[line], to.step, count, bytes);
    }
  }
}

}  // namespace

void copy_grid(const Grid& from, const Grid& to, u64 lines, u64 count, u32 bytes,
               bool past_caches) {
  if ((from.step == bytes && to.apart == bytes &&
       transpose(from.rows(), to.turned().rows(), lines, count, bytes)) ||
      (from.apart == bytes && to.step == bytes &&
       transpose(from.turned().rows(), to.rows(), count, lines, bytes))) {
    return;
  }
  // The inner loop takes the shorter jumps, unless it would be over at once.
  constexpr u64 kFew = 8;
  const bool lies_along = std::max(std::abs(from.step), std::abs(to.step)) <=
                          std::max(std::abs(from.apart), std::abs(to.apart));
  if (count < kFew || lines < kFew ? count > lines : lies_along) {
    copy_lines(from, to, lines, count, bytes, past_caches);
  } else {
    copy_lines(from.turned(), to.turned(), count, lines, bytes, past_caches);
  }
}

void finish_writes() {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

}  // namespace surewarp::scan
