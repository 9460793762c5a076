#pragma once

#include <string>
#include <string_view>

#include "core/integers.hpp"

namespace surewarp {

/// zlib's CRC-32.
[[nodiscard]] u32 crc32(std::string_view bytes);

/// SHA-256 in lower-case hex.
[[nodiscard]] std::string sha256(std::string_view bytes);

}  // namespace surewarp
