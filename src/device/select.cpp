#include "device/select.hpp"

#include <algorithm>
#include <utility>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "device/cuda/backend.hpp"
#include "device/cuda/driver.hpp"
#include "device/cuda/nvrtc.hpp"
#include "device/opencl/platforms.hpp"

namespace surewarp {
namespace {

using Kind = DeviceRequest::Kind;

DeviceChoice choose_on_this_machine(const DeviceRequest& request, KernelKind kernels) {
  const bool cpu_task =
      request.assignment
          ? request.assignment->client_assigns && request.assignment->gpu_type.empty()
          : request.kind == Kind::route && request.route.api == Api::cpu;
  if (cpu_task) return choose_device({}, request, {});

  const DeviceNeeds needs = needs_of(kernels);
  Inventory inventory;
  cuda::add_devices(inventory);
  // Starting OpenCL takes up to half a second, so see first whether CUDA settles the choice.
  try {
    DeviceChoice choice = choose_device(inventory, request, needs);
    if (choice.route.api == Api::cuda || kernels == KernelKind::cuda) return choice;
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): the full inventory decides
  }
  opencl::add_platforms(inventory);
  return choose_device(inventory, request, needs);
}

std::optional<DeviceChoice> next_gpu(KernelKind kernels, const std::vector<Route>& skipped) {
  Inventory inventory;
  cuda::add_devices(inventory);
  if (kernels != KernelKind::cuda) opencl::add_platforms(inventory);
  return choose_next_gpu(inventory, needs_of(kernels), skipped);
}

DeviceChoice announce(const Job& job, DeviceChoice choice) {
  job.notice(fmt::format("using {}: {}", choice.name, choice.reason));
  return choice;
}

/// Calls `open` for one choice after another, until it throws no resource error.
void open_or_move_on(const Job& job, KernelKind kernels, DeviceChoice& choice,
                     const std::function<void()>& open) {
  for (std::string failures; choice.route.api != Api::cpu;) {
    std::string failure;
    try {
      open();
      return;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::resource) throw;
      failure = fmt::format("{}: {}", choice.name, error.what());
    }
    failures += (failures.empty() ? "" : "; ") + failure;
    std::vector<Route> skipped = choice.skipped;
    skipped.push_back(choice.route);
    const DeviceRequest request(job.options());
    auto next = request.takes_any_card() ? next_gpu(kernels, skipped) : std::nullopt;
    if (!next && request.kind != Kind::automatic) {
      // A BOINC task cannot pass a flag, and a list may have other cards left.
      const bool advise = request.kind != Kind::assigned && request.kind != Kind::several;
      throw resource_error("{}{}", failures, advise ? "; pass --device cpu" : "");
    }
    job.notice("skipping " + failure);
    choice = announce(job, next.value_or(DeviceChoice{{}, "cpu", "no GPU can take the job now"}));
    choice.skipped = std::move(skipped);
  }
}

void require_memory(const Job& job, u64 needed, u64 available) {
  if (needed <= available) return;
  const bool capped = available > 0 && available == job.options().device_memory;
  throw resource_error("the job needs at least {} there, and {} is available{}",
                       format_bytes(needed), format_bytes(available),
                       capped ? " unless you raise --device-memory" : "");
}

/// OpenCL knows only a card's whole memory, so what other programs have left must be tried.
void try_allocating(compute::Device& device, u64 bytes) {
  constexpr u64 kPieceBytes = 128 * kMiB;  // every driver allows a buffer of this size
  std::vector<compute::Buffer> pieces;
  for (u64 done = 0; done < bytes; done += kPieceBytes) {
    try {
      pieces.push_back(device.allocate(std::min(kPieceBytes, bytes - done)));
    } catch (const OutOfDeviceMemory&) {
      throw resource_error("the job needs at least {} there, and other programs have left less",
                           format_bytes(bytes));
    }
  }
}

}  // namespace

Inventory take_inventory() {
  Inventory inventory;
  cuda::add_devices(inventory);
  opencl::add_platforms(inventory);
  return inventory;
}

DeviceNeeds needs_of(KernelKind kernels) {
  if (kernels != KernelKind::cuda) {
    return {.fp64 = kernels == KernelKind::portable, .no_cuda = cuda::why_nvrtc_fails};
  }
  return {.no_cuda = [](int capability) -> std::string {
            const cuda::Code* code = cuda::compiled_code();
            if (code == nullptr) return cuda::why_no_compiled_code();
            return code->why_refused(capability, cuda::driver().version);
          },
          .no_opencl = "the job runs on NVIDIA cards through CUDA, or on the CPU"};
}

DeviceChoice select_device(const Job& job, KernelKind kernels, bool gpu_is_faster) {
  const DeviceRequest request(job.options());
  if (request.kind == Kind::automatic && !gpu_is_faster) {
    return announce(job, {{}, "cpu", "it is faster than a GPU for this input"});
  }
  return announce(job, choose_on_this_machine(request, kernels));
}

std::vector<DeviceChoice> select_devices(const Job& job, bool gpu_is_faster) {
  const DeviceRequest request(job.options());
  if (request.kind != Kind::several) return {select_device(job, KernelKind::cuda, gpu_is_faster)};
  auto choices = choose_several(take_inventory(), request, needs_of(KernelKind::cuda),
                                [&](const std::string& why) { job.notice("skipping " + why); });
  for (const DeviceChoice& choice : choices) announce(job, choice);
  return choices;
}

std::optional<cuda::Gpu> open_gpu(const Job& job, DeviceChoice& choice, u64 least_bytes) {
  std::optional<cuda::Gpu> opened;
  open_or_move_on(job, KernelKind::cuda, choice, [&] {
    cuda::Gpu gpu(choice.route.device, job.options().device_memory);
    require_memory(job, least_bytes, gpu.available_bytes());
    opened = std::move(gpu);
  });
  return opened;
}

std::unique_ptr<compute::Device> open_compute_device(
    const Job& job, DeviceChoice& choice, const std::function<u64(compute::Device&)>& least_bytes,
    KernelKind kernels) {
  std::unique_ptr<compute::Device> opened;
  open_or_move_on(job, kernels, choice, [&] {
    auto device = compute::open(job, choice);
    const u64 bytes = least_bytes(*device);
    require_memory(job, bytes, device->limits().memory_bytes);
    if (choice.route.api == Api::opencl) try_allocating(*device, bytes);
    opened = std::move(device);
  });
  return opened;
}

}  // namespace surewarp
