#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>

#include <array>
#include <string>
#include <string_view>

#include "core/os/fork.hpp"
#include "surewarp/devices.hpp"

namespace surewarp::opencl {

/// Made just before the first call to any driver.
[[nodiscard]] const ForkMark& started();

/// A device, and the functions by which it and all that it makes are called: the loader's, or its
/// driver's own if the loader does not know that driver.
struct DeviceHandle {
  cl_device_id id;
  const cl_icd_dispatch* functions;

  [[nodiscard]] const cl_icd_dispatch& api() const {
    started().require_own("OpenCL");
    return *functions;
  }
};

/// Throws unless the call that was to `purpose` ("allocate memory") succeeded.
void check(cl_int status, std::string_view purpose);

/// The device at a route's position in the inventory.
[[nodiscard]] const DeviceHandle& device_at(const Route& route);

/// Zero if the driver does not know the property.
template <class Value>
[[nodiscard]] Value device_property(const DeviceHandle& device, cl_device_info property) {
  std::array<Value, 1> value{};
  const cl_int status =
      device.api().clGetDeviceInfo(device.id, property, sizeof value, &value, nullptr);
  return status == CL_SUCCESS ? value[0] : Value{};
}

/// The text that `query(size, buffer, size_out)` gives; empty if it fails.
template <class Query>
[[nodiscard]] std::string query_text(Query query) {
  std::size_t size = 0;
  if (query(std::size_t{0}, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size + 1, '\0');
  if (query(size, text.data(), nullptr) != CL_SUCCESS) return {};
  text.resize(text.find('\0'));
  return text;
}

[[nodiscard]] std::string device_text(const DeviceHandle& device, cl_device_info property);
[[nodiscard]] bool has_fp64(const DeviceHandle& device);

}  // namespace surewarp::opencl
