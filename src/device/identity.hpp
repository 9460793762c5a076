#pragma once

#include <array>
#include <string>

#include "core/integers.hpp"

namespace surewarp {

// CUDA and OpenCL must spell a card's identity alike, or it would be listed twice.

using Uuid = std::array<u8, 16>;

[[nodiscard]] std::string format_uuid(const Uuid& uuid);
[[nodiscard]] std::string format_pci_address(u32 domain, u32 bus, u32 device, u32 function);

}  // namespace surewarp
