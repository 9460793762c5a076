#pragma once

#include <span>

#include "core/memory.hpp"

namespace surewarp::components {

/// The number of vertices that bear each label.
[[nodiscard]] Array<u32> count_sizes(unsigned threads, std::span<const u32> labels, u64 components);

}  // namespace surewarp::components
