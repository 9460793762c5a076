#include "device/compute.hpp"

#include <fmt/core.h>

#include "device/cuda/compute_device.hpp"
#include "device/dialect.cl.hpp"
#include "device/opencl/compute_device.hpp"

namespace surewarp::compute {

std::unique_ptr<Device> open(const Job& job, const DeviceChoice& choice) {
  const u64 cap = job.options().device_memory;
  const u64 max_bytes = cap > 0 ? cap : ~u64{0};
  return choice.route.api == Api::cuda ? cuda::open_compute_device(choice, max_bytes)
                                       : opencl::open_compute_device(choice, max_bytes);
}

std::string full_text(const Source& source) {
  std::string text;
  for (const auto& [name, value] : source.defines) {
    text += fmt::format("#define {} {}\n", name, value);
  }
  return text + std::string(embedded::kDialect) + source.text;
}

}  // namespace surewarp::compute
