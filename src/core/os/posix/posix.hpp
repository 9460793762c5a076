#pragma once

// What the sources of this folder share. Failures are told as in native.hpp.

#include <sys/stat.h>

#include <filesystem>

#include "core/os/native.hpp"

namespace surewarp::posix {

/// It never gives 0, 1 or 2: if the caller has closed those, its messages would land in our file.
[[nodiscard]] Descriptor open(const std::filesystem::path& path, int flags,
                              mode_t mode = DEFFILEMODE);

// What POSIX leaves out, or its systems do differently: linux.cpp and macos.cpp each define it.

/// The memory that the machine and its scheduler leave to this process, whatever its ulimit.
[[nodiscard]] u64 granted_memory();

/// The size of this process's address space.
[[nodiscard]] u64 mapped_bytes();

void prefer_huge_pages(void* memory, u64 bytes);

/// The flag of `open` for a descriptor that only keeps its number from being used.
[[nodiscard]] int placeholder_flag();

/// The path that opens a descriptor's file again, and whether a folder holds such paths.
[[nodiscard]] std::filesystem::path path_of(int number);
[[nodiscard]] bool lists_descriptors(const std::filesystem::path& folder);

[[nodiscard]] timespec modified_at(const struct stat& status);

/// Gives a file the access control list of another, in place of what it inherited from its folder.
void copy_acl(const std::filesystem::path& from, const Descriptor& to);

/// A file with no name, which vanishes with its process unless it is linked. NFS, FAT and macOS
/// have none.
[[nodiscard]] Descriptor create_unnamed(const std::filesystem::path& folder,
                                        mode_t mode = DEFFILEMODE);

}  // namespace surewarp::posix
