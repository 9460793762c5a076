#pragma once

#include "surewarp/devices.hpp"

namespace surewarp::opencl {

/// Adds the OpenCL platforms and their devices, or a note on why there are none.
void add_platforms(Inventory& inventory);

}  // namespace surewarp::opencl
