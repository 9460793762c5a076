#pragma once

#include <optional>
#include <string>

namespace surewarp::cuda {

/// The lowest compute capability that the installed NVRTC serves; nothing if none is installed.
[[nodiscard]] std::optional<int> nvrtc_oldest_target();

/// A module for a card of this compute capability, through the kernel cache. It needs no GPU.
[[nodiscard]] std::string compile_with_nvrtc(const std::string& text, int compute_capability);

}  // namespace surewarp::cuda
