#pragma once

#include <array>
#include <vector>

#include "mersenne/shape.hpp"

// The kernels' tables, in the orders that the kernels describe. All are computed in extended
// precision and rounded once, since their error sets how many bits a word can hold.
namespace surewarp::mersenne {

using Table = std::vector<std::array<double, 2>>;

[[nodiscard]] Table line_roots(const Line& line);
[[nodiscard]] Table row_twists(const Shape& shape);
[[nodiscard]] Table split_twiddles(const Shape& shape);
[[nodiscard]] Table height_weights(const Shape& shape, u64 exponent);
[[nodiscard]] Table column_weights(const Shape& shape, u64 exponent);

}  // namespace surewarp::mersenne
