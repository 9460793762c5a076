#pragma once

#include <optional>

#include "core/os/shared_library.hpp"
#include "device/cuda/code.hpp"

// The two facts in which a build with CUDA, one without, and the tests' emulator differ.
namespace surewarp::cuda {

/// Nothing if no driver is installed.
[[nodiscard]] std::optional<SharedLibrary> load_driver();

/// The kernels that nvcc compiled into this build; null without a toolkit.
[[nodiscard]] const Code* compiled_code();

inline constexpr const char* kNoCompiledCode =
    "this build has no CUDA kernels; install the CUDA toolkit and build again";

}  // namespace surewarp::cuda
