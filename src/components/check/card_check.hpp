#pragma once

#include "components/graph/arcs.hpp"
#include "core/job.hpp"
#include "device/cuda/gpu.hpp"

// Proves a labelling where it lies, on a card, by methods that the engines do not use.
//
// Weak components are found again by hooking and shortcutting in rounds (Shiloach and Vishkin, "An
// O(log n) Parallel Connectivity Algorithm", 1982), with each group hooked to its lowest neighbour.
// For strong ones, each label's first vertex must reach all the others and be reached by them, and
// the labels must have a topological order. Both are searches by levels, with a launch for each,
// once chains have been bridged by pointer jumping.
namespace surewarp::components {

/// False if an index or a label is wrong, if the card lacks the memory, or if the graph is so deep
/// and narrow that the host is quicker. The check on the host then decides, and names any fault.
[[nodiscard]] bool is_proved_on_card(const Job& job, cuda::Gpu& gpu, const Arcs& arcs, bool strong,
                                     const u32* labels, u64 components);

}  // namespace surewarp::components
