#pragma once

#include <climits>
#include <string>

namespace surewarp::cuda {

[[nodiscard]] bool has_nvrtc();

/// Why no installed NVRTC serves such a card under this machine's driver; empty if one does.
[[nodiscard]] std::string why_nvrtc_fails(int compute_capability);

/// A module by the newest NVRTC that serves such a card and driver, through the kernel cache. It
/// needs no GPU.
[[nodiscard]] std::string compile_with_nvrtc(const std::string& text, int compute_capability,
                                             int driver_version = INT_MAX);

}  // namespace surewarp::cuda
