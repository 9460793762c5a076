#include "core/hash.hpp"

#include <fmt/core.h>
#include <isa-l/crc.h>
#include <nettle/sha2.h>

#include <array>

namespace surewarp {

u32 crc32(std::string_view bytes) {
  return crc32_gzip_refl(0, reinterpret_cast<const u8*>(bytes.data()), bytes.size());
}

std::string sha256(std::string_view bytes) {
  sha256_ctx context{};
  sha256_init(&context);
  sha256_update(&context, bytes.size(), reinterpret_cast<const u8*>(bytes.data()));
  std::array<u8, SHA256_DIGEST_SIZE> digest{};
  sha256_digest(&context, digest.size(), digest.data());
  std::string hex;
  for (const u8 byte : digest) hex += fmt::format("{:02x}", byte);
  return hex;
}

}  // namespace surewarp
