#pragma once

#include <filesystem>
#include <memory>

#include "core/os/file.hpp"

namespace surewarp {

/// A lock that is held by creating a file, as programs that share no other means take turns.
class LockFile {
 public:
  /// Null while another holds it. One left by a surewarp that was killed is taken over.
  [[nodiscard]] static std::unique_ptr<LockFile> try_acquire(const std::filesystem::path& path);

  LockFile(std::filesystem::path path, Descriptor descriptor)
      : path_(std::move(path)), descriptor_(std::move(descriptor)) {}
  LockFile(const LockFile&) = delete;
  LockFile& operator=(const LockFile&) = delete;
  ~LockFile();

 private:
  std::filesystem::path path_;
  Descriptor descriptor_;
};

}  // namespace surewarp
