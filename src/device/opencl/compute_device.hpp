#pragma once

#include <memory>

#include "device/compute.hpp"

namespace surewarp::opencl {

[[nodiscard]] std::unique_ptr<compute::Device> open_device(const Route& route, u64 memory_cap);

}  // namespace surewarp::opencl
