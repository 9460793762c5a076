#include "device/cuda/driver.hpp"

#include "core/errors.hpp"
#include "core/os/shared_library.hpp"

namespace surewarp::cuda {
namespace {

Driver start_driver() {
  const auto library = SharedLibrary::load({"libcuda.so.1"});
  if (!library) throw resource_error("CUDA: no NVIDIA driver is installed");
  Driver api{};
  library->bind(api.init, "cuInit");
  library->bind(api.version, "cuDriverGetVersion");
  library->bind(api.error_string, "cuGetErrorString");
  library->bind(api.device_count, "cuDeviceGetCount");
  library->bind(api.device, "cuDeviceGet");
  library->bind(api.device_name, "cuDeviceGetName");
  library->bind(api.device_uuid, "cuDeviceGetUuid_v2");
  library->bind(api.device_memory, "cuDeviceTotalMem_v2");
  library->bind(api.device_attribute, "cuDeviceGetAttribute");
  library->bind(api.retain_context, "cuDevicePrimaryCtxRetain");
  library->bind(api.set_context, "cuCtxSetCurrent");
  library->bind(api.memory_info, "cuMemGetInfo_v2");
  library->bind(api.allocate, "cuMemAlloc_v2");
  library->bind(api.free, "cuMemFree_v2");
  library->bind(api.copy, "cuMemcpyAsync");
  library->bind(api.create_stream, "cuStreamCreate");
  library->bind(api.destroy_stream, "cuStreamDestroy_v2");
  library->bind(api.wait_for_stream, "cuStreamSynchronize");
  library->bind(api.begin_capture, "cuStreamBeginCapture_v2");
  library->bind(api.end_capture, "cuStreamEndCapture");
  library->bind(api.destroy_graph, "cuGraphDestroy");
  library->bind(api.instantiate, "cuGraphInstantiateWithFlags");
  library->bind(api.destroy_executable, "cuGraphExecDestroy");
  library->bind(api.launch_executable, "cuGraphLaunch");
  library->bind(api.load_module, "cuModuleLoadData");
  library->bind(api.unload_module, "cuModuleUnload");
  library->bind(api.get_function, "cuModuleGetFunction");
  library->bind(api.set_function_attribute, "cuFuncSetAttribute");
  library->bind(api.launch, "cuLaunchKernel");
  library->bind(api.create_event, "cuEventCreate");
  library->bind(api.destroy_event, "cuEventDestroy_v2");
  library->bind(api.record_event, "cuEventRecord");
  library->bind(api.wait_for_event, "cuEventSynchronize");
  api.check(api.init(0), "start");
  return api;
}

}  // namespace

void Driver::check(Status status, std::string_view purpose) const {
  if (status == 0) return;
  const char* cause = nullptr;
  if (error_string(status, &cause) != 0) cause = "unknown error";
  throw resource_error("CUDA could not {}: {} (error {})", purpose, cause, status);
}

int Driver::attribute(Attribute which, int device_handle) const {
  int value = 0;
  check(device_attribute(&value, static_cast<int>(which), device_handle), "query a device");
  return value;
}

int Driver::compute_capability(int device_handle) const {
  return 10 * attribute(Attribute::capability_major, device_handle) +
         attribute(Attribute::capability_minor, device_handle);
}

const Driver& driver() {
  static const Driver started = start_driver();
  return started;
}

}  // namespace surewarp::cuda
