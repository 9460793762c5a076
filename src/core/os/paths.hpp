#pragma once

// What a path leads to, however it is spelt.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/integers.hpp"

namespace surewarp {

/// Which standard stream the path "-" stands for. The values are their descriptors.
enum class Direction { input = 0, output = 1 };

/// The open descriptor that a path such as "-", /dev/stdout or /dev/fd/3 names.
[[nodiscard]] std::optional<int> descriptor_named_by(const std::filesystem::path& path,
                                                     Direction direction);

/// The absolute path where a write lands, also through a link to a file that does not exist yet.
[[nodiscard]] std::filesystem::path follow_links(const std::filesystem::path& path);

/// Equal for all paths to one file. A file that does not exist yet is a name in its folder.
struct FileIdentity {
  u64 device = 0;
  u64 inode = 0;
  std::string future_name;
  bool two_way = false;  ///< a terminal or a socket, where writing leaves what is read alone

  bool operator==(const FileIdentity&) const = default;
};

/// Nothing for /dev/null, which all may share, and for a path that cannot be opened.
[[nodiscard]] std::optional<FileIdentity> identity_of(const std::filesystem::path& path,
                                                      Direction direction);

/// Whether the path is a file that this user may not write to, or that nobody may: that holds for
/// root too.
[[nodiscard]] bool is_write_protected(const std::filesystem::path& path);

/// What the user calls a program that was started by this path, and whether a name is the same.
[[nodiscard]] std::string program_name(const std::filesystem::path& path);
[[nodiscard]] bool is_same_name(std::string_view name, std::string_view other);

/// The paths that a shell's pattern matches, in no order.
[[nodiscard]] std::vector<std::filesystem::path> paths_matching(
    const std::filesystem::path& pattern);

}  // namespace surewarp
