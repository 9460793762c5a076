#include "device/assignment.hpp"

#include <algorithm>
#include <set>

#include "core/text.hpp"

namespace surewarp {
namespace {

/// The vendor as BOINC's `gpu_type` names it.
std::string boinc_vendor(const std::string& vendor) {
  // With case, since "Corporation" holds "ati".
  for (const char* mark : {"AMD", "ATI", "Advanced Micro Devices"}) {
    if (vendor.find(mark) != std::string::npos) return "ATI";
  }
  const std::string lower = to_lower(vendor);
  if (lower.find("nvidia") != std::string::npos) return "NVIDIA";
  if (lower.find("intel") != std::string::npos) return "intel_gpu";
  if (lower.find("apple") != std::string::npos) return "apple_gpu";
  return vendor;
}

/// An OpenCL GPU with the two numbers by which a BOINC client knows it.
struct NumberedGpu {
  Route route;
  int index_on_platform;
  int number_in_vendor;
};

std::vector<NumberedGpu> gpus_of_vendor(const Inventory& inventory, const std::string& vendor) {
  std::vector<NumberedGpu> gpus;
  for (int platform = 0; platform < std::ssize(inventory.opencl); ++platform) {
    int index = 0;
    for (int position = 0; const DeviceInfo& info : inventory.opencl[platform].devices) {
      const Route route{Api::opencl, platform, position++};
      if (!info.is_gpu) continue;
      if (boinc_vendor(info.vendor) == vendor) {
        gpus.push_back({route, index, static_cast<int>(gpus.size())});
      }
      ++index;
    }
  }
  return gpus;
}

}  // namespace

std::optional<Route> find_assigned(const Inventory& inventory, const Assignment& assignment) {
  const int number = assignment.gpu_device_num;
  if (assignment.gpu_type == "NVIDIA" && !inventory.cuda.empty()) {
    if (number < 0 || number >= std::ssize(inventory.cuda)) return std::nullopt;
    return Route{Api::cuda, 0, number};
  }
  auto gpus = gpus_of_vendor(inventory, assignment.gpu_type);
  if (const int index = assignment.gpu_opencl_dev_index; index >= 0) {
    std::erase_if(gpus, [&](const NumberedGpu& gpu) { return gpu.index_on_platform != index; });
    if (gpus.size() == 1) return gpus[0].route;
  }
  const auto found = std::ranges::find(gpus, number, &NumberedGpu::number_in_vendor);
  return found != gpus.end() ? std::optional(found->route) : std::nullopt;
}

std::string vendor_for_old_client(const Inventory& inventory) {
  std::set<std::string> vendors;
  for (const Card& card : list_cards(inventory)) vendors.insert(boinc_vendor(card.info.vendor));
  return inventory.cuda.empty() && vendors.size() == 1 ? *vendors.begin() : "NVIDIA";
}

}  // namespace surewarp
