#include "device/select.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"
#include "device/cuda/backend.hpp"
#include "device/cuda/nvrtc.hpp"
#include "device/opencl/platforms.hpp"

namespace surewarp {
namespace {

bool left_to_us(const RunOptions& options) {
  return !options.assignment && to_lower(options.device) == "auto";
}

DeviceChoice choose_on_this_machine(const RunOptions& options, KernelKind kernels) {
  const bool cpu_task = options.assignment ? options.assignment->client_assigns &&
                                                 options.assignment->gpu_type.empty()
                                           : to_lower(options.device) == "cpu";
  if (cpu_task) return choose_device({}, options.device, options.assignment, {});

  Inventory inventory;
  cuda::add_devices(inventory);
  DeviceNeeds needs = kernels == KernelKind::cuda ? cuda_job_needs() : DeviceNeeds{.fp64 = true};
  if (kernels == KernelKind::portable && !inventory.cuda.empty()) needs = portable_job_needs();
  // Starting OpenCL takes up to half a second, so see first whether CUDA settles the choice.
  try {
    DeviceChoice choice = choose_device(inventory, options.device, options.assignment, needs);
    if (choice.route.api == Api::cuda || kernels == KernelKind::cuda) return choice;
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): the full inventory decides
  }
  opencl::add_platforms(inventory);
  return choose_device(inventory, options.device, options.assignment, needs);
}

DeviceChoice announce(const Job& job, DeviceChoice choice) {
  job.notice(fmt::format("using {}: {}", choice.name, choice.reason));
  return choice;
}

std::string shortage(const DeviceChoice& gpu, u64 needed_bytes, u64 available_bytes) {
  return fmt::format("the job needs at least {} on {}, where {} is available",
                     format_bytes(needed_bytes), gpu.name, format_bytes(available_bytes));
}

}  // namespace

Inventory take_inventory() {
  Inventory inventory;
  cuda::add_devices(inventory);
  opencl::add_platforms(inventory);
  return inventory;
}

DeviceNeeds cuda_job_needs() {
  DeviceNeeds needs = cuda::compiled_kernel_needs();
  needs.no_opencl = "the job runs on NVIDIA cards through CUDA, or on the CPU";
  return needs;
}

DeviceNeeds portable_job_needs() {
  const auto oldest = cuda::nvrtc_oldest_target();
  return {.fp64 = true,
          .min_compute_capability = oldest.value_or(0),
          .no_cuda = oldest ? "" : "neither NVRTC nor OpenCL is installed for it"};
}

DeviceChoice select_device(const Job& job, KernelKind kernels, bool gpu_is_faster) {
  if (left_to_us(job.options()) && !gpu_is_faster) {
    return announce(job, {{}, "cpu", "it is faster than a GPU for this input"});
  }
  return announce(job, choose_on_this_machine(job.options(), kernels));
}

Error card_too_small(const Job& job, const DeviceChoice& gpu, u64 needed_bytes,
                     u64 available_bytes) {
  return resource_error("{}; {}pass --device cpu", shortage(gpu, needed_bytes, available_bytes),
                        job.options().device_memory > 0 ? "raise --device-memory or " : "");
}

DeviceChoice retreat_to_cpu(const Job& job, const DeviceChoice& gpu, u64 needed_bytes,
                            u64 available_bytes) {
  if (!left_to_us(job.options())) throw card_too_small(job, gpu, needed_bytes, available_bytes);
  return announce(job, {{}, "cpu", shortage(gpu, needed_bytes, available_bytes)});
}

}  // namespace surewarp
