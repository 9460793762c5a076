#pragma once

// records.cl and rays.cl, as C++.

#include <cmath>

#include "core/integers.hpp"

namespace surewarp::separation {

using std::fabs;
using std::fma;
using std::log10;
using std::sqrt;

/// Rough sums guide a search or a sampler. They take coarser rules, and single precision.
enum class Precision : u8 { exact, rough };

using real = double;  // NOLINT(readability-identifier-naming)

#include "separation/model/records.cl"

#define FUNCTION inline __attribute__((always_inline))
#define GLOBAL
#include "separation/model/rays.cl"
#undef GLOBAL
#undef FUNCTION

}  // namespace surewarp::separation
