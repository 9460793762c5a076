#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "core/integers.hpp"
#include "core/text.hpp"
#include "io/table/csv.hpp"

// Readers of the fields of a line. The text ends in LF, and 32 bytes after that may be read.
// Each moves its cursor past a field only if that is valid.
namespace surewarp::components {

using io::is_blank;

inline bool is_digit(char c) { return static_cast<u8>(c - '0') < 10; }
inline bool ends_field(char c) { return c == '\n' || is_blank(c); }

inline void skip_blanks(const char*& cursor) {
  while (is_blank(*cursor)) ++cursor;
}

inline std::string_view field_at(const char* cursor) {
  const char* end = cursor;
  while (!ends_field(*end)) ++end;
  return {cursor, end};
}

/// Moves to the LF, unless a field comes before it or before a comment.
inline bool reach_line_end(const char*& cursor, const char* end) {
  skip_blanks(cursor);
  if (*cursor == '%') cursor = std::find(cursor, end, '\n');
  return *cursor == '\n';
}

/// The digits that start the 8 bytes at a place, each as a number in its own byte.
struct DigitWord {
  u64 digits = 0;
  int count;

  explicit DigitWord(const char* text) {
    std::memcpy(&digits, text, sizeof digits);
    digits ^= 0x3030303030303030U;
    const u64 others = (digits | (digits + 0x7676767676767676U)) & 0x8080808080808080U;
    count = std::countr_zero(others) / 8;
  }

  /// Needs a digit. Each multiplication joins neighbours: into pairs, fours, and all eight.
  [[nodiscard]] u64 value() const {
    const u64 pairs = ((digits << (64 - 8 * count)) * (1 + (10 << 8)) >> 8) & 0x00FF00FF00FF00FFU;
    const u64 fours = (pairs * (1 + (100 << 16)) >> 16) & 0x0000FFFF0000FFFFU;
    return fours * (1 + (u64{10000} << 32)) >> 32;
  }
};

/// The start of most lines: two numbers of 1 to 8 digits with no zero in front, and one byte
/// between them. Both are converted at once, by `DigitWord`'s steps. It reads 32 bytes.
struct ShortPair {
  const char* end = nullptr;  ///< null if the line starts otherwise, or the processor lacks SSE2
  char between = 0;
  u32 first = 0;
  u32 second = 0;

  explicit ShortPair([[maybe_unused]] const char* line) {
#ifdef __SSE2__
    // NOLINTBEGIN(portability-simd-intrinsics)
    const auto non_digits = [](const char* text) {
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(text));
      const __m128i moved = _mm_add_epi8(bytes, _mm_set1_epi8(0x50));  // '0' to the lowest value
      return static_cast<u32>(_mm_movemask_epi8(_mm_cmpgt_epi8(moved, _mm_set1_epi8(-128 + 9))));
    };
    const u32 others = non_digits(line) | non_digits(line + 16) << 16 | 3U << 30;
    const u64 length = std::countr_zero(others);
    const u64 next_length = std::countr_zero(others & (others - 1)) - length - 1;
    const char* const next = line + length + 1;
    if (((length - 1) | (next_length - 1)) > 7 || *line == '0' || *next == '0') return;
    const auto word = [](const char* text, u64 count) {
      u64 bytes = 0;
      std::memcpy(&bytes, text, sizeof bytes);
      return static_cast<i64>(bytes << (64 - 8 * count));
    };
    const __m128i digits = _mm_and_si128(
        _mm_set_epi64x(word(next, next_length), word(line, length)), _mm_set1_epi8(15));
    const __m128i pairs = _mm_srli_epi16(_mm_mullo_epi16(digits, _mm_set1_epi16(1 + (10 << 8))), 8);
    const __m128i fours = _mm_madd_epi16(pairs, _mm_set1_epi32(100 + (1 << 16)));
    const auto both = static_cast<u64>(_mm_cvtsi128_si64(
        _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(10000 + (1 << 16)))));
    // NOLINTEND(portability-simd-intrinsics)
    end = next + next_length;
    between = line[length];
    first = static_cast<u32>(both);
    second = static_cast<u32>(both >> 32);
#endif
  }
};

/// A whole number from 1 to `limit`, which is below 2^32; otherwise 0.
inline u32 read_index(const char*& cursor, u64 limit) {
  const char* end = cursor;
  if (*end == '+') [[unlikely]]
    ++end;
  const DigitWord word(end);
  if (word.count == 0) return 0;
  u64 value = word.value();
  for (end += word.count; is_digit(*end) && value <= limit; ++end)
    value = value * 10 + (*end - '0');
  if (value - 1 >= limit || !ends_field(*end)) return 0;
  cursor = end;
  return static_cast<u32>(value);
}

/// Returns whether there was a digit, and notes any that is not 0.
inline bool skip_digits(const char*& cursor, bool& nonzero) {
  for (const char* start = cursor;;) {
    const DigitWord word(cursor);
    if (word.count > 0) nonzero |= word.digits << (64 - 8 * word.count) != 0;
    cursor += word.count;
    if (word.count < 8) return cursor != start;
  }
}

/// A number as C or Fortran writes it: -.25, 1.0D+00, 0.1234-105, NaN. It is never converted, so
/// one too small for a double is still not zero. Returns whether it is valid.
inline bool read_value(const char*& cursor, bool& nonzero) {
  const auto is_sign = [](char c) { return c == '+' || c == '-'; };
  const char* end = cursor + (is_sign(*cursor) ? 1 : 0);
  bool valid = skip_digits(end, nonzero);
  if (*end == '.') {
    valid |= skip_digits(++end, nonzero);
  } else if (!valid) {
    const std::string word = to_lower(field_at(end));
    nonzero = valid = word == "nan" || word == "inf" || word == "infinity";
    end += word.size();
  }
  if (valid && !ends_field(*end)) {
    const bool has_letter = (*end | ' ') == 'e' || (*end | ' ') == 'd';
    if (!has_letter && !is_sign(*end)) return false;
    if (has_letter) ++end;
    if (is_sign(*end)) ++end;
    bool exponent_nonzero = false;
    valid = skip_digits(end, exponent_nonzero) && ends_field(*end);
  }
  if (valid) cursor = end;
  return valid;
}

/// Why `read_index` or `read_value` refused the field. `what` is such as "row index".
[[nodiscard]] std::string describe_index(const char* cursor, std::string_view what, u64 limit);
[[nodiscard]] std::string describe_value(const char* cursor);

/// More than any header has. A list of all of a long line's words would take eight times its size.
[[nodiscard]] std::vector<std::string_view> first_words(std::string_view line);

[[nodiscard]] u64 count_words(std::string_view text);

}  // namespace surewarp::components
