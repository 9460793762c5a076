#include "mersenne/tables.hpp"

#include <cmath>
#include <numbers>

namespace surewarp::mersenne {
namespace {

using Wide = long double;

/// exp(-2 pi i k / order) - offset.
Table::value_type root(u64 k, u64 order, Wide offset = 0) {
  k %= order;
  // The angle nearest to zero, where sine and cosine are fastest and most accurate.
  const Wide turns = (2 * k > order ? -Wide(order - k) : Wide(k)) / order;
  const Wide angle = -2 * std::numbers::pi_v<Wide> * turns;
  return {static_cast<double>(std::cos(angle) - offset), static_cast<double>(std::sin(angle))};
}

/// The weight of a word, and its inverse divided by `divisor`.
Table::value_type weights(u64 word, u64 words, u64 exponent, u64 divisor) {
  const u64 phase = (words - word * (exponent % words) % words) % words;
  const Wide weight = std::exp2(Wide(phase) / words);
  return {static_cast<double>(weight), static_cast<double>(1 / (weight * divisor))};
}

/// The first of an inner item's outputs.
u64 first_output(const Line& line, u64 item) {
  return item / line.second + line.outer * (item % line.second);
}

}  // namespace

Table line_roots(const Line& line) {
  Table table;
  for (u64 item = 0; item < line.inner_items(); ++item) {
    table.push_back(root(item / line.second * (item % line.second), line.inner_items()));
  }
  for (u64 t = 1; t < 8; ++t) {
    for (u64 item = 0; item < line.inner_items(); ++item) {
      table.push_back(root(t * first_output(line, item), line.points()));
    }
  }
  return table;
}

Table row_twists(const Shape& shape) {
  const u64 n = shape.points();
  const Line& row = shape.row;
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

Table height_weights(const Shape& shape, u64 exponent) {
  const u64 items = shape.column.inner_items();
  Table table;
  for (u64 place = 0; place < shape.height(); ++place) {
    const u64 height = first_output(shape.column, place % items) + place / items * items;
    table.push_back(weights(height * 2 * shape.width(), shape.words(), exponent, 1));
  }
  return table;
}

Table column_weights(const Shape& shape, u64 exponent) {
  Table table;
  for (u64 word = 0; word < 2 * shape.width(); ++word) {
    table.push_back(weights(word, shape.words(), exponent, shape.points()));
  }
  return table;
}

}  // namespace surewarp::mersenne
