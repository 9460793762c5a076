#pragma once

#include <optional>

#include "core/os/process.hpp"
#include "core/os/shared_library.hpp"
#include "device/cuda/code.hpp"

// The two facts in which a build with CUDA, one without, and the tests' emulator differ.
namespace surewarp::cuda {

/// Nothing if no driver is installed.
[[nodiscard]] std::optional<SharedLibrary> load_driver();

/// The kernels that nvcc compiled into this build; null without a toolkit.
[[nodiscard]] const Code* compiled_code();

/// What to tell the user then.
[[nodiscard]] inline const char* why_no_compiled_code() {
  return system_name() == "Windows"
             ? "on Windows this job runs on the CPU; for a GPU, run surewarp for Linux under WSL2"
             : "this build has no CUDA kernels; install the CUDA toolkit and build again";
}

}  // namespace surewarp::cuda
