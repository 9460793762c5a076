#include "device/opencl/platforms.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "core/errors.hpp"
#include "core/os/shared_library.hpp"
#include "core/text.hpp"
#include "device/choice.hpp"
#include "device/identity.hpp"
#include "device/opencl/api.hpp"

namespace surewarp::opencl {
namespace {

using ListPlatforms = cl_int(cl_uint, cl_platform_id*, cl_uint*);

/// What `list(size, handles, size_out)` gives. OpenCL reports "none" as a failure.
template <class Handle, class List>
std::vector<Handle> enumerate(List list) {
  cl_uint count = 0;
  if (list(0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<Handle> handles(count);
  if (count > 0 && list(count, handles.data(), nullptr) != CL_SUCCESS) return {};
  return handles;
}

struct Platform {
  cl_platform_id id;
  const cl_icd_dispatch* functions;
  std::vector<DeviceHandle> devices;

  Platform(cl_platform_id platform, const cl_icd_dispatch* table) : id(platform), functions(table) {
    const auto list = [&](cl_uint size, cl_device_id* found, cl_uint* count) {
      return functions->clGetDeviceIDs(id, CL_DEVICE_TYPE_ALL, size, found, count);
    };
    for (cl_device_id device : enumerate<cl_device_id>(list))
      devices.push_back({device, functions});
  }

  [[nodiscard]] std::string text(cl_platform_info property) const {
    return query_text(
        [&](auto... buffer) { return functions->clGetPlatformInfo(id, property, buffer...); });
  }
};

/// By name, since a loader does not promise that its handles lead to a table that we can call.
cl_icd_dispatch functions_of(const SharedLibrary& loader) {
  cl_icd_dispatch api{};
  loader.bind(api.clBuildProgram, "clBuildProgram");
  loader.bind(api.clCreateBuffer, "clCreateBuffer");
  loader.bind(api.clCreateCommandQueue, "clCreateCommandQueue");
  loader.bind(api.clCreateContext, "clCreateContext");
  loader.bind(api.clCreateKernel, "clCreateKernel");
  loader.bind(api.clCreateProgramWithBinary, "clCreateProgramWithBinary");
  loader.bind(api.clCreateProgramWithSource, "clCreateProgramWithSource");
  loader.bind(api.clEnqueueCopyBuffer, "clEnqueueCopyBuffer");
  loader.bind(api.clEnqueueFillBuffer, "clEnqueueFillBuffer");
  loader.bind(api.clEnqueueMarkerWithWaitList, "clEnqueueMarkerWithWaitList");
  loader.bind(api.clEnqueueNDRangeKernel, "clEnqueueNDRangeKernel");
  loader.bind(api.clEnqueueReadBuffer, "clEnqueueReadBuffer");
  loader.bind(api.clEnqueueWriteBuffer, "clEnqueueWriteBuffer");
  loader.bind(api.clFinish, "clFinish");
  loader.bind(api.clFlush, "clFlush");
  loader.bind(api.clGetDeviceIDs, "clGetDeviceIDs");
  loader.bind(api.clGetDeviceInfo, "clGetDeviceInfo");
  loader.bind(api.clGetEventInfo, "clGetEventInfo");
  loader.bind(api.clGetPlatformIDs, "clGetPlatformIDs");
  loader.bind(api.clGetPlatformInfo, "clGetPlatformInfo");
  loader.bind(api.clGetProgramBuildInfo, "clGetProgramBuildInfo");
  loader.bind(api.clGetProgramInfo, "clGetProgramInfo");
  loader.bind(api.clReleaseCommandQueue, "clReleaseCommandQueue");
  loader.bind(api.clReleaseContext, "clReleaseContext");
  loader.bind(api.clReleaseEvent, "clReleaseEvent");
  loader.bind(api.clReleaseKernel, "clReleaseKernel");
  loader.bind(api.clReleaseMemObject, "clReleaseMemObject");
  loader.bind(api.clReleaseProgram, "clReleaseProgram");
  loader.bind(api.clSetKernelArg, "clSetKernelArg");
  return api;
}

/// Containers get NVIDIA's driver without the ICD file by which a loader would find it.
void add_unregistered_nvidia(std::vector<Platform>& platforms) {
  const auto library = SharedLibrary::load(gpu_libraries().nvidia_opencl);
  if (!library) return;
  void* (*find_extension)(const char*) = nullptr;
  library->bind(find_extension, "clGetExtensionFunctionAddress");
  auto* list = reinterpret_cast<ListPlatforms*>(find_extension("clIcdGetPlatformIDsKHR"));
  if (list == nullptr) return;
  for (cl_platform_id id : enumerate<cl_platform_id>(list)) {
    platforms.emplace_back(id, *reinterpret_cast<const cl_icd_dispatch* const*>(id));
  }
}

std::vector<Platform> find_platforms() {
  std::vector<Platform> platforms;
  if (const auto loader = SharedLibrary::load(gpu_libraries().opencl_loader)) {
    static const cl_icd_dispatch api = functions_of(*loader);
    for (cl_platform_id id : enumerate<cl_platform_id>(api.clGetPlatformIDs)) {
      platforms.emplace_back(id, &api);
    }
  }
  const auto is_nvidia = [](const Platform& platform) {
    return platform.text(CL_PLATFORM_VENDOR).starts_with("NVIDIA");
  };
  if (std::ranges::none_of(platforms, is_nvidia)) add_unregistered_nvidia(platforms);
  return platforms;
}

/// Once, since drivers start on their first enumeration, and some crash if two threads race there.
const std::vector<Platform>& all_platforms() {
  started().require_own("OpenCL");
  static const std::vector<Platform> platforms = find_platforms();
  return platforms;
}

DeviceInfo describe(const DeviceHandle& device) {
  constexpr cl_device_info kUuid = 0x106A;        // cl_khr_device_uuid
  constexpr cl_device_info kPciAddress = 0x410F;  // cl_khr_pci_bus_info
  const auto uuid = device_property<Uuid>(device, kUuid);
  const auto pci = device_property<std::array<u32, 4>>(device, kPciAddress);
  const auto type = device_property<cl_device_type>(device, CL_DEVICE_TYPE);
  const bool is_gpu = (type & CL_DEVICE_TYPE_GPU) != 0 && (type & CL_DEVICE_TYPE_CPU) == 0;
  return {
      .name = std::string(trim(device_text(device, CL_DEVICE_NAME))),
      .vendor = device_text(device, CL_DEVICE_VENDOR),
      .is_gpu = is_gpu,
      .fp64 = has_fp64(device),
      .memory_bytes = device_property<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
      .uuid = uuid != Uuid{} ? format_uuid(uuid) : "",
      .pci = pci != decltype(pci){} ? format_pci_address(pci[0], pci[1], pci[2], pci[3]) : "",
      .integrated = is_gpu && device_property<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0,
  };
}

}  // namespace

const ForkMark& started() {
  static const ForkMark mark;
  return mark;
}

void check(cl_int status, std::string_view purpose) {
  if (status == CL_SUCCESS) return;
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
      status == CL_INVALID_BUFFER_SIZE) {
    throw OutOfDeviceMemory(
        fmt::format("OpenCL could not {}: out of memory (error {})", purpose, status));
  }
  throw resource_error("OpenCL could not {}: error {}", purpose, status);
}

const DeviceHandle& device_at(const Route& route) {
  return all_platforms().at(route.platform).devices.at(route.device);
}

bool has_fp64(const DeviceHandle& device) {
  return device_property<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0 ||
         device_text(device, CL_DEVICE_EXTENSIONS).find("cl_khr_fp64") != std::string::npos;
}

std::string device_text(const DeviceHandle& device, cl_device_info property) {
  return query_text(
      [&](auto... buffer) { return device.api().clGetDeviceInfo(device.id, property, buffer...); });
}

void add_platforms(Inventory& inventory) try {
  for (const Platform& platform : all_platforms()) {
    OpenclPlatform entry{.name = platform.text(CL_PLATFORM_NAME),
                         .vendor = platform.text(CL_PLATFORM_VENDOR)};
    std::ranges::transform(platform.devices, std::back_inserter(entry.devices), describe);
    inventory.opencl.push_back(std::move(entry));
  }
  if (inventory.opencl.empty()) inventory.notes.emplace_back("OpenCL: no platform is installed");
} catch (const Error& error) {
  inventory.notes.emplace_back(error.what());
}

}  // namespace surewarp::opencl
