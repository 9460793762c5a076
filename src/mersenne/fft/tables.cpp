#include "mersenne/fft/tables.hpp"

#include <cmath>
#include <limits>
#include <numbers>

namespace surewarp::mersenne {
namespace {

using Extended = long double;
static_assert(std::numeric_limits<Extended>::digits >= 64,
              "the limits in Shape::max_exponent need tables from more than double precision");

/// exp(-2 pi i k / order) - offset.
Table::value_type root(u64 k, u64 order, Extended offset = 0) {
  k %= order;
  // The angle nearest to zero, where sine and cosine are fastest and most accurate.
  const Extended turns = (2 * k > order ? -Extended(order - k) : Extended(k)) / order;
  const Extended angle = -2 * std::numbers::pi_v<Extended> * turns;
  return {static_cast<double>(std::cos(angle) - offset), static_cast<double>(std::sin(angle))};
}

/// The first of an inner item's outputs.
u64 first_output(const LocalFft& fft, u64 item) {
  return item / fft.second + fft.outer * (item % fft.second);
}

}  // namespace

u64 phase_of(u64 word, const Shape& shape, u64 bits) {
  const u64 words = shape.words();
  return (words - word * (bits % words) % words) % words;
}

std::vector<u64> height_phases(const Shape& shape, u64 bits) {
  const u64 items = shape.column.inner_items();
  std::vector<u64> phases;
  for (u64 place = 0; place < shape.height(); ++place) {
    const u64 height = first_output(shape.column, place % items) + place / items * items;
    phases.push_back(phase_of(height * 2 * shape.width(), shape, bits));
  }
  return phases;
}

Table local_fft_roots(const LocalFft& fft) {
  Table table;
  for (u64 item = 0; item < fft.inner_items(); ++item) {
    table.push_back(root(item / fft.second * (item % fft.second), fft.inner_items()));
  }
  for (u64 t = 1; t < 8; ++t) {
    for (u64 item = 0; item < fft.inner_items(); ++item) {
      table.push_back(root(t * first_output(fft, item), fft.points()));
    }
  }
  return table;
}

Table row_twists(const Shape& shape) {
  const u64 n = shape.points();
  const LocalFft& row = shape.row;
  Table table;
  for (u64 piece = 0; piece < shape.pieces; ++piece) {
    for (u64 slot = 0; slot < shape.slots(); ++slot) {
      const u64 frequency = n - slot + piece * shape.height();
      for (u64 t = 0; t < row.outer; ++t) table.push_back(root(frequency * 8 * row.second * t, n));
      for (u64 t = 0; t < row.second; ++t) table.push_back(root(frequency * 8 * t, n, 1));
      for (u64 t = 0; t < 8; ++t) table.push_back(root(frequency * t, n, 1));
    }
  }
  return table;
}

Table split_twiddles(const Shape& shape) {
  const u64 order = shape.height() * shape.pieces;
  Table table;
  for (u64 slot = 0; slot < shape.slots(); ++slot) {
    for (u64 t = 0; t < shape.pieces; ++t) table.push_back(root((order - slot) * t, order));
  }
  return table;
}

std::vector<double> weight_factors(const Shape& shape, u64 bits) {
  std::vector<double> table;
  const auto append = [&](const std::vector<u64>& phases, int sign, u64 divisor) {
    for (const u64 phase : phases) {
      table.push_back(
          static_cast<double>(std::exp2(sign * Extended(phase) / shape.words()) / divisor));
    }
  };
  const std::vector<u64> heights = height_phases(shape, bits);
  std::vector<u64> columns(2 * shape.width());
  for (u64 word = 0; word < columns.size(); ++word) columns[word] = phase_of(word, shape, bits);
  append(heights, 1, 1);
  append(heights, -1, 1);
  append(columns, 1, 1);
  append(columns, -1, shape.points());
  return table;
}

std::vector<u32> word_flags(const Shape& shape, u64 bits) {
  const u64 items = shape.column.inner_items();
  const u64 words = shape.words();
  const u64 big_words = bits % words;
  const std::vector<u64> heights = height_phases(shape, bits);
  std::vector<u32> flags(shape.width() * items);
  for (u64 word = 0; word < 2 * shape.width(); ++word) {
    const u64 column = phase_of(word, shape, bits);
    u32* pair_flags = flags.data() + 2 * (word / 4 * items);
    for (u64 u = 0; u < 8; ++u) {
      const u32 bit = 1U << (4 * u + word % 4);
      for (u64 item = 0; item < items; ++item) {
        const u64 sum = heights[u * items + item] + column;
        const bool wrapped = sum >= words;
        pair_flags[2 * item] |= wrapped ? bit : 0;
        pair_flags[2 * item + 1] |= sum - (wrapped ? words : 0) < big_words ? bit : 0;
      }
    }
  }
  return flags;
}

}  // namespace surewarp::mersenne
