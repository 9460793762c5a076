#pragma once

// What the sources of this folder share. They have run under Wine, but never on Windows itself.

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <filesystem>

#include "core/os/native.hpp"

namespace surewarp::win32 {

/// Our files never keep another program from reading, writing or removing them.
inline constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

[[nodiscard]] inline HANDLE handle_of(const Descriptor& file) { return LongToHandle(file.get()); }

/// Passes on whether a call succeeded. If it did not, its cause goes to errno.
bool check(BOOL succeeded);

/// False too if there is no such file.
[[nodiscard]] bool has_attribute(const std::filesystem::path& path, DWORD attributes);

/// NUL, CON, \\.\pipe\NAME and the like.
[[nodiscard]] bool names_a_device(const std::filesystem::path& path);

/// Takes what a call gave, and puts the cause of a failure in errno.
[[nodiscard]] Descriptor own(HANDLE handle);

[[nodiscard]] Descriptor open(const std::filesystem::path& path, DWORD access,
                              DWORD disposition = OPEN_EXISTING, DWORD flags = 0,
                              SECURITY_ATTRIBUTES* security = nullptr);

/// Opens a file or a folder only to ask about it, which no other program can prevent.
[[nodiscard]] inline Descriptor look_at(const std::filesystem::path& path) {
  return open(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
}

/// A handle of our own to standard input or output.
[[nodiscard]] Descriptor share(Direction stream);

/// Nothing for a pipe or a device.
[[nodiscard]] std::optional<BY_HANDLE_FILE_INFORMATION> facts_of(const Descriptor& file);

[[nodiscard]] constexpr u64 join(DWORD high, DWORD low) { return u64{high} << 32 | low; }

}  // namespace surewarp::win32
