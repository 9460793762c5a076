#pragma once

#include <optional>

#include "components/graph/arcs.hpp"
#include "device/cuda/context.hpp"

// Canonical weak labels of symmetric CSR on a card. As in symmetric.hpp, each edge is left to its
// higher end, or to the one outside the giant component.
//
// Every vertex starts under a lower neighbour, which takes no atomics. In a dense graph, the few
// that have none then join some neighbours, as in GConn's hook-based sampling, and with a sample of
// the others that makes the giant. Unlike there, the host waits only once, at the end, and the
// lanes of a warp share the entries of its rows evenly.
namespace surewarp::components {

/// Returns the number of components, or nothing if an index is bad. The context must be in use.
[[nodiscard]] std::optional<u32> label_symmetric_on_card(const cuda::Context& context,
                                                         u64 memory_cap, const Arcs& csr,
                                                         u32* labels);

}  // namespace surewarp::components
