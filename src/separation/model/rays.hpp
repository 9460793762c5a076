#pragma once

// rays.cl, as C++.

#include <cmath>

#include "core/integers.hpp"

namespace surewarp::separation {

using std::fabs;
using std::fma;
using std::log10;
using std::sqrt;

#define FUNCTION inline __attribute__((always_inline))
#define GLOBAL
#include "separation/model/rays.cl"
#undef GLOBAL
#undef FUNCTION

}  // namespace surewarp::separation
