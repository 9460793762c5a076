#pragma once

#include "core/os/memory.hpp"
#include "device/cuda/context.hpp"

namespace surewarp::cuda {

/// Refuses, with both amounts, a job that needs more of the card than is `available`.
void require_card_memory(const Context& context, u64 bytes, u64 available);

/// Scratch memory for work on the context's default stream, of no more than `cap` bytes unless that
/// is 0. Allocating and freeing take a tenth of a millisecond, which a short job would feel, so
/// each context keeps one block of up to 64 MiB for its next job.
[[nodiscard]] Allocation borrow_memory(const Context& context, u64 bytes, u64 cap);

}  // namespace surewarp::cuda
