#include <array>

#include "device/cuda/driver.hpp"
#include "device/identity.hpp"
#include "surewarp/error.hpp"

namespace surewarp::cuda {
namespace {

DeviceInfo describe(const Driver& api, int device) {
  std::array<char, 256> name{};
  Uuid uuid{};
  std::size_t memory = 0;
  api.check(api.device_name(name.data(), name.size() - 1, device), "query a device");
  api.check(api.device_uuid(uuid.data(), device), "query a device");
  api.check(api.device_memory(&memory, device), "query a device");
  using enum Driver::Attribute;
  return {
      .name = name.data(),
      .vendor = "NVIDIA Corporation",
      .memory_bytes = memory,
      .uuid = format_uuid(uuid),
      .pci = format_pci_address(api.attribute(pci_domain, device), api.attribute(pci_bus, device),
                                api.attribute(pci_device, device), 0),
      .compute_capability = api.compute_capability(device)};
}

}  // namespace

void add_devices(Inventory& inventory) {
  try {
    const Driver& api = driver();
    int count = 0;
    api.check(api.device_count(&count), "count devices");
    for (int ordinal = 0; ordinal < count; ++ordinal) {
      inventory.cuda.push_back(describe(api, ordinal));
    }
  } catch (const Error& error) {
    inventory.notes.emplace_back(error.what());
  }
}

}  // namespace surewarp::cuda
