#pragma once

// Schedulers and containers limit a process by control groups, of version 1 or 2. Neither
// /proc/meminfo nor the affinity mask shows those limits.

#include <filesystem>
#include <limits>
#include <optional>
#include <string_view>

#include "core/integers.hpp"

namespace surewarp {

inline constexpr u64 kUnlimited = std::numeric_limits<u64>::max();

/// The number that follows `key` in one of the kernel's files; with no key, its first word.
[[nodiscard]] std::optional<u64> kernel_figure(const std::filesystem::path& path,
                                               std::string_view key = {});

/// Both give the tightest limit of this process's groups and their ancestors, or `kUnlimited`.
/// `root` holds proc/ and sys/.
[[nodiscard]] u64 cgroup_memory_room(const std::filesystem::path& root = "/");
[[nodiscard]] u64 cgroup_cores(const std::filesystem::path& root = "/");

}  // namespace surewarp
