#pragma once

#include <string>

#include "core/job.hpp"
#include "device/choice.hpp"

namespace surewarp {

/// How a job's kernels are written, which decides the routes open to it.
enum class KernelKind { cuda, portable };

/// Applies the choice rule to this machine and tells the caller the outcome. `gpu_is_faster` is
/// the job's own estimate for this input, start-up included; it matters only to "auto".
[[nodiscard]] DeviceChoice select_device(const Job& job, KernelKind kernels, bool gpu_is_faster);

/// For a GPU that was asked for, and turns out too small.
[[nodiscard]] Error card_too_small(const Job& job, const DeviceChoice& gpu, u64 needed_bytes,
                                   u64 available_bytes);

/// For a chosen GPU that turns out too small: "auto" moves to the CPU and says so, while a device
/// that was asked for is an error.
[[nodiscard]] DeviceChoice retreat_to_cpu(const Job& job, const DeviceChoice& gpu, u64 needed_bytes,
                                          u64 available_bytes);

}  // namespace surewarp
