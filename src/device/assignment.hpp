#pragma once

#include <optional>
#include <string>

#include "surewarp/devices.hpp"

// How a BOINC client names and numbers GPUs.
namespace surewarp {

/// The GPU that the client means; nothing if it is not there.
[[nodiscard]] std::optional<Route> find_assigned(const Inventory& inventory,
                                                 const Assignment& assignment);

/// A client before 6.13.3 names no vendor: it means NVIDIA, or the only vendor there is.
[[nodiscard]] std::string vendor_for_old_client(const Inventory& inventory);

}  // namespace surewarp
