#pragma once

#include <filesystem>
#include <vector>

namespace surewarp::index {

/// The files that match a shell pattern, in nvBWT's order: by the last number before the last dot,
/// then by path. A name that exists or matches nothing stands for itself.
[[nodiscard]] std::vector<std::filesystem::path> expand_pattern(
    const std::filesystem::path& pattern);

}  // namespace surewarp::index
