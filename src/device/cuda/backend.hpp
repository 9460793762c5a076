#pragma once

#include "device/choice.hpp"

// The two facts in which a build with CUDA, one without, and the tests' emulator differ.
namespace surewarp::cuda {

/// Adds the CUDA devices, or a note on why there are none.
void add_devices(Inventory& inventory);

/// What the kernels compiled into this build ask of a card and its driver.
[[nodiscard]] DeviceNeeds compiled_kernel_needs();

}  // namespace surewarp::cuda
