#pragma once

#include <memory>

#include "device/compute.hpp"

namespace surewarp::opencl {

[[nodiscard]] std::unique_ptr<compute::Device> open_compute_device(const DeviceChoice& choice,
                                                                   u64 max_bytes);

}  // namespace surewarp::opencl
