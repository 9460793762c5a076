#pragma once

#include "core/integers.hpp"
#include "surewarp/components.hpp"

namespace surewarp::components {

/// Fills in the figures on sizes from the labels. Returns the lowest label of the largest size.
u32 measure_sizes(unsigned threads, Result& result);

}  // namespace surewarp::components
