#pragma once

#include "core/job.hpp"
#include "core/os/memory.hpp"

namespace surewarp::components {

/// For each vertex, one and the same member of its strong component, by Tarjan's depth-first
/// search. `pairs` has a source and its target in turn.
[[nodiscard]] Array<u32> tarjan_roots(const Job& job, u64 vertices, Array<u32> pairs);

}  // namespace surewarp::components
