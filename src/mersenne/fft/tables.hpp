#pragma once

#include <array>
#include <vector>

#include "mersenne/fft/shape.hpp"

// The kernels' tables, in the orders that the kernels describe. All are computed in extended
// precision and rounded once, since their error sets how many bits a word can hold.
namespace surewarp::mersenne {

using Table = std::vector<std::array<double, 2>>;

[[nodiscard]] Table local_fft_roots(const LocalFft& fft);
[[nodiscard]] Table row_twists(const Shape& shape);
[[nodiscard]] Table split_twiddles(const Shape& shape);

// The rest are for arithmetic modulo 2^bits - 1.

[[nodiscard]] u64 phase_of(u64 word, const Shape& shape, u64 bits);

/// The phase of the first word at each height, in the order of the threads.
[[nodiscard]] std::vector<u64> height_phases(const Shape& shape, u64 bits);

[[nodiscard]] std::vector<double> weight_factors(const Shape& shape, u64 bits);
[[nodiscard]] std::vector<u32> word_flags(const Shape& shape, u64 bits);

}  // namespace surewarp::mersenne
