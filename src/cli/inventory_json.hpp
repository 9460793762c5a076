#pragma once

#include <filesystem>

#include "cli/command.hpp"
#include "surewarp/devices.hpp"

namespace surewarp::cli {

/// The object that `surewarp devices --json` prints.
[[nodiscard]] Json inventory_to_json(const Inventory& inventory);

/// Reads such an object back, perhaps from another machine.
[[nodiscard]] Inventory read_inventory(const std::filesystem::path& path);

}  // namespace surewarp::cli
