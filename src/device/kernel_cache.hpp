#pragma once

#include <functional>
#include <string>

namespace surewarp {

/// The binary kept under `key`, which names device, compiler and source; else what `build`
/// returns, kept for next time. A damaged entry or an unwritable cache only costs the build.
[[nodiscard]] std::string cached_binary(const std::string& key,
                                        const std::function<std::string()>& build);

}  // namespace surewarp
