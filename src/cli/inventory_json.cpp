#include "cli/inventory_json.hpp"

#include <nlohmann/json.hpp>

#include "core/os/file.hpp"

namespace surewarp::cli {
namespace {

Json devices_to_json(const std::vector<DeviceInfo>& devices) {
  Json list = Json::array();
  for (const DeviceInfo& info : devices) {
    Json entry{{"name", info.name},
               {"vendor", info.vendor},
               {"type", info.is_gpu ? "gpu" : "cpu"},
               {"fp64", info.fp64},
               {"memory_bytes", info.memory_bytes}};
    if (!info.uuid.empty()) entry["uuid"] = info.uuid;
    if (!info.pci.empty()) entry["pci"] = info.pci;
    if (info.compute_capability > 0) entry["compute_capability"] = info.compute_capability;
    if (info.integrated) entry["integrated"] = true;
    list.push_back(std::move(entry));
  }
  return list;
}

std::vector<DeviceInfo> devices_from_json(const Json& list, const char* default_vendor) {
  std::vector<DeviceInfo> devices;
  for (const Json& entry : list.get_ref<const Json::array_t&>()) {
    devices.push_back({.name = entry.at("name").get<std::string>(),
                       .vendor = entry.value("vendor", default_vendor),
                       .is_gpu = to_lower(entry.value("type", "gpu")) == "gpu",
                       .fp64 = entry.value("fp64", true),
                       .memory_bytes = entry.value("memory_bytes", u64{0}),
                       .uuid = to_lower(entry.value("uuid", "")),
                       .pci = to_lower(entry.value("pci", "")),
                       .compute_capability = entry.value("compute_capability", 0),
                       .integrated = entry.value("integrated", false)});
  }
  return devices;
}

}  // namespace

Json inventory_to_json(const Inventory& inventory) {
  Json platforms = Json::array();
  for (const OpenclPlatform& platform : inventory.opencl) {
    platforms.push_back({{"name", platform.name},
                         {"vendor", platform.vendor},
                         {"devices", devices_to_json(platform.devices)}});
  }
  return {
      {"opencl", platforms}, {"cuda", devices_to_json(inventory.cuda)}, {"notes", inventory.notes}};
}

Inventory read_inventory(const std::filesystem::path& path) {
  const auto limit_depth = [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    constexpr int kMaxDepth = 32;
    if (depth > kMaxDepth) throw input_error("{} nests deeper than {}", path.string(), kMaxDepth);
    return true;
  };
  try {
    const Json root = Json::parse(read_file(path, kMiB), limit_depth);
    Inventory inventory{.cuda = devices_from_json(root.at("cuda"), "NVIDIA Corporation")};
    for (const Json& platform : root.at("opencl").get_ref<const Json::array_t&>()) {
      inventory.opencl.push_back({platform.value("name", ""), platform.value("vendor", ""),
                                  devices_from_json(platform.at("devices"), "")});
    }
    return inventory;
  } catch (const Json::exception& error) {
    throw input_error("{} is not what `surewarp devices --json` prints: {}", path.string(),
                      error.what());
  }
}

}  // namespace surewarp::cli
