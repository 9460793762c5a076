#include "device/opencl/compute_device.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <type_traits>

#include "core/errors.hpp"
#include "core/os/clock.hpp"
#include "device/kernel_cache.hpp"
#include "device/opencl/api.hpp"

namespace surewarp::opencl {
namespace {

using compute::Buffer;

template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// Calls `create(arguments..., &status)`, checks it, and gives the result an owner.
template <class Handle, class Create, class... Arguments>
Owned<Handle> make(std::string_view purpose, cl_int (*release)(Handle), Create create,
                   Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  Handle handle = create(arguments..., &status);
  check(status, purpose);
  return {handle, [release](Handle owned) {
            if (!started().inherited()) release(owned);
          }};
}

cl_mem memory_of(const Buffer& buffer) { return static_cast<cl_mem>(buffer.get()); }

class Program final : public compute::Program {
 public:
  Program(DeviceHandle device, Owned<cl_program> program, Owned<cl_command_queue> queue)
      : device_(device), program_(std::move(program)), queue_(std::move(queue)) {}

  void launch(const std::string& name, const compute::Grid& grid,
              std::initializer_list<compute::Argument> arguments) override {
    const cl_icd_dispatch& api = device_.api();
    Owned<cl_kernel>& kernel = kernels_[name];
    if (!kernel) {
      kernel = make("find " + name, api.clReleaseKernel, api.clCreateKernel, program_.get(),
                    name.c_str());
    }
    for (cl_uint index = 0; const compute::Argument& argument : arguments) {
      check(api.clSetKernelArg(kernel.get(), index++, argument.size, argument.address),
            "pass an argument to a kernel");
    }
    const std::size_t local = grid.group_size;
    const std::size_t global = local * grid.groups;
    check(api.clEnqueueNDRangeKernel(queue_.get(), kernel.get(), 1, nullptr, &global, &local, 0,
                                     nullptr, nullptr),
          "launch " + name);
  }

 private:
  DeviceHandle device_;
  Owned<cl_program> program_;
  Owned<cl_command_queue> queue_;
  std::map<std::string, Owned<cl_kernel>> kernels_;
};

class Device final : public compute::Device {
 public:
  Device(DeviceHandle device, u64 memory_cap) : device_(device), memory_cap_(memory_cap) {
    auto* platform = device_property<cl_platform_id>(device_, CL_DEVICE_PLATFORM);
    const std::array<cl_context_properties, 3> properties{
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform), 0};
    context_ = make("open the device", api().clReleaseContext, api().clCreateContext,
                    properties.data(), 1, &device_.id, nullptr, nullptr);
    queue_ = make("create a queue", api().clReleaseCommandQueue, api().clCreateCommandQueue,
                  context_.get(), device_.id, 0);
  }

  [[nodiscard]] compute::Limits limits() const override {
    // A CPU's "local memory" is its cache, and is best used as a small GPU's would be.
    const u64 local_cap = is_cpu() ? 32 * kKiB : kMiB;
    // The driver and a display take their part of the total.
    const auto total = device_property<u64>(device_, CL_DEVICE_GLOBAL_MEM_SIZE);
    const u64 usable = total - std::min(total / 4, kGiB);
    const auto local_bytes = static_cast<u32>(
        std::min(local_cap, device_property<u64>(device_, CL_DEVICE_LOCAL_MEM_SIZE)));
    return {.memory_bytes = memory_cap_ > 0 ? std::min(memory_cap_, usable) : usable,
            .local_bytes = local_bytes,
            .group_size = static_cast<u32>(
                device_property<std::size_t>(device_, CL_DEVICE_MAX_WORK_GROUP_SIZE)),
            .units = device_property<cl_uint>(device_, CL_DEVICE_MAX_COMPUTE_UNITS),
            .unit_local_bytes = std::max<u32>(local_bytes, unit_local_kib() * kKiB),
            .fp64 = has_fp64(device_),
            .is_cpu = is_cpu()};
  }

  std::unique_ptr<compute::Program> compile(const compute::Source& source) override {
    const std::string text = full_text(source);
    // A CPU driver compiles at the first launch and keeps its own cache.
    return std::make_unique<Program>(device_, is_cpu() ? build_text(text) : build_cached(text),
                                     queue_);
  }

  Buffer allocate(u64 bytes) override {
    constexpr const char* kPurpose = "allocate device memory";
    bytes = round_up(std::max<u64>(bytes, 1), sizeof(u32));
    Buffer buffer = make(kPurpose, api().clReleaseMemObject, api().clCreateBuffer, context_.get(),
                         CL_MEM_READ_WRITE, bytes, nullptr);
    if (is_cpu()) return buffer;
    // A card's driver claims the memory only at its first use, and some then fail under this name.
    const u32 zero = 0;
    cl_int status = api().clEnqueueFillBuffer(queue_.get(), memory_of(buffer), &zero, sizeof zero,
                                              0, bytes, 0, nullptr, nullptr);
    if (status == CL_SUCCESS) status = api().clFinish(queue_.get());
    check(status == CL_OUT_OF_RESOURCES ? CL_MEM_OBJECT_ALLOCATION_FAILURE : status, kPurpose);
    return buffer;
  }

  void write(const Buffer& to, std::string_view bytes) override {
    if (bytes.empty()) return;
    check(api().clEnqueueWriteBuffer(queue_.get(), memory_of(to), CL_TRUE, 0, bytes.size(),
                                     bytes.data(), 0, nullptr, nullptr),
          "copy to the device");
  }

  void read_at(std::span<char> to, const Buffer& from, u64 offset) override {
    check(api().clEnqueueReadBuffer(queue_.get(), memory_of(from), CL_TRUE, offset, to.size(),
                                    to.data(), 0, nullptr, nullptr),
          "run the kernels and copy from the device");
  }

  void copy(const Buffer& to, const Buffer& from, u64 bytes) override {
    check(api().clEnqueueCopyBuffer(queue_.get(), memory_of(from), memory_of(to), 0, 0, bytes, 0,
                                    nullptr, nullptr),
          "copy on the device");
  }

  /// NVIDIA's clFinish spins a core, so this looks at a marker between naps.
  void finish() override {
    cl_event marker = nullptr;
    check(api().clEnqueueMarkerWithWaitList(queue_.get(), 0, nullptr, &marker), "run the kernels");
    const Owned<cl_event> owner(marker, api().clReleaseEvent);
    check(api().clFlush(queue_.get()), "run the kernels");
    for (cl_int state = CL_QUEUED; state != CL_COMPLETE;) {
      nap(std::chrono::microseconds(200));
      check(api().clGetEventInfo(marker, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                                 nullptr),
            "run the kernels");
      check(std::min(state, CL_SUCCESS), "run the kernels");
    }
  }

 private:
  [[nodiscard]] const cl_icd_dispatch& api() const { return device_.api(); }

  [[nodiscard]] bool is_cpu() const {
    return (device_property<cl_device_type>(device_, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
  }

  /// What the groups on a unit share, which OpenCL does not say. NVIDIA's cards name their
  /// generation.
  [[nodiscard]] u32 unit_local_kib() const {
    constexpr cl_device_info kNvidiaMajor = 0x4000;
    const auto major = device_property<cl_uint>(device_, kNvidiaMajor);
    if (major == 9 || major == 10) return 228;
    return major >= 8 ? 100 : 64;
  }

  [[nodiscard]] cl_int build(const Owned<cl_program>& program) const {
    return api().clBuildProgram(program.get(), 1, &device_.id, "-cl-std=CL1.2 -w", nullptr,
                                nullptr);
  }

  /// At a signal, LLVM removes its temporary files, and the build under way fails. The second try
  /// lets the job reach the place where it saves and stops.
  [[nodiscard]] Owned<cl_program> build_text(const std::string& text) const {
    const char* characters = text.c_str();
    for (bool retried = false;; retried = true) {
      auto program = make("take the kernels", api().clReleaseProgram,
                          api().clCreateProgramWithSource, context_.get(), 1, &characters, nullptr);
      if (const cl_int status = build(program); status != CL_BUILD_PROGRAM_FAILURE) {
        check(status, "compile the kernels");
        return program;
      }
      if (!retried) continue;
      throw internal_error("OpenCL could not compile a kernel:\n{}", query_text([&](auto... out) {
                             return api().clGetProgramBuildInfo(program.get(), device_.id,
                                                                CL_PROGRAM_BUILD_LOG, out...);
                           }));
    }
  }

  /// A driver need not give a binary, nor take back one that it gave.
  [[nodiscard]] Owned<cl_program> build_cached(const std::string& text) const {
    const std::string key = fmt::format("opencl {} {}\n{}", device_text(device_, CL_DEVICE_NAME),
                                        device_text(device_, CL_DRIVER_VERSION), text);
    Owned<cl_program> program;
    const std::string binary = cached_binary(key, [&] {
      program = build_text(text);
      return binary_of(program);
    });
    if (!program) program = load(binary);
    return program ? program : build_text(text);
  }

  /// Empty if the driver gives none.
  [[nodiscard]] std::string binary_of(const Owned<cl_program>& program) const {
    const auto ask = [&](cl_program_info what, auto& answer) {
      return api().clGetProgramInfo(program.get(), what, sizeof answer, &answer, nullptr);
    };
    std::size_t size = 0;
    if (ask(CL_PROGRAM_BINARY_SIZES, size) != CL_SUCCESS || size == 0) return {};
    std::string binary(size, '\0');
    std::array outputs{binary.data()};
    return ask(CL_PROGRAM_BINARIES, outputs) == CL_SUCCESS ? binary : std::string();
  }

  /// Null if the driver refuses it.
  [[nodiscard]] Owned<cl_program> load(const std::string& binary) const try {
    const std::size_t size = binary.size();
    const auto* bytes = reinterpret_cast<const u8*>(binary.data());
    auto program = make("load the kernels", api().clReleaseProgram, api().clCreateProgramWithBinary,
                        context_.get(), 1, &device_.id, &size, &bytes, nullptr);
    return build(program) == CL_SUCCESS ? program : nullptr;
  } catch (const Error&) {
    return nullptr;
  }

  DeviceHandle device_;
  u64 memory_cap_;
  Owned<cl_context> context_;
  Owned<cl_command_queue> queue_;
};

}  // namespace

std::unique_ptr<compute::Device> open_device(const Route& route, u64 memory_cap) {
  return std::make_unique<Device>(device_at(route), memory_cap);
}

}  // namespace surewarp::opencl
