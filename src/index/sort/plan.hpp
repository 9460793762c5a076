#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/integers.hpp"

namespace surewarp::index {

/// How a text is sorted. It decides time and memory, never the result.
struct Plan {
  u32 period;      ///< of the difference cover
  u64 batch_size;  ///< the most suffixes sorted at once; at least `kMinBatchSize`
};

inline constexpr u64 kMinBatchSize = 256;
inline constexpr u64 kMaxBatchSize = u64{1} << 30;  ///< as counts have 32 bits

/// Arrays are cut from one workspace at multiples of this.
inline constexpr u64 kAlignment = 256;

/// The workspace that a batch of `size` suffixes takes, and the inverse.
[[nodiscard]] u64 batch_bytes(u64 size);
[[nodiscard]] u64 batch_size_within(u64 bytes);

/// The workspace that ranking the cover samples takes.
[[nodiscard]] u64 ranking_bytes(u64 cover_samples);

enum class Processor { cpu, gpu };

/// Ranking the cover samples and then sorting the batches use the same workspace. On a GPU it ends
/// with a copy of the text, which prefix doubling does not read, and so may overwrite.
[[nodiscard]] u64 workspace_bytes(const Plan& plan, u64 length, Processor processor);

/// All that sorting allocates. A GPU needs scratch for its library too.
[[nodiscard]] u64 planned_bytes(const Plan& plan, u64 length, Processor processor);

/// The fastest plan that `fits`; nothing if not even `smallest_plan` does.
[[nodiscard]] std::optional<Plan> make_plan(u64 length, Processor processor,
                                            const std::function<bool(const Plan&)>& fits);
[[nodiscard]] Plan smallest_plan(u64 length, Processor processor);

[[nodiscard]] std::string describe(const Plan& plan, u64 length, Processor processor);

}  // namespace surewarp::index
