#pragma once

#include <filesystem>
#include <optional>

namespace surewarp {

/// The cores that this process may run on, which under a scheduler is fewer than the machine has.
[[nodiscard]] unsigned usable_cores();

/// Where to keep what can be made again; nothing if the user has no such folder.
[[nodiscard]] std::optional<std::filesystem::path> cache_folder();

[[nodiscard]] bool stderr_is_terminal();

/// For the program, not the library. The first SIGINT, SIGTERM or SIGHUP sets `stop_requested`
/// and a second one kills; a closed pipe or a file size limit becomes a failed write.
void install_signal_handlers();
[[nodiscard]] bool stop_requested();

}  // namespace surewarp
