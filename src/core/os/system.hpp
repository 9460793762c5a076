#pragma once

#include <filesystem>
#include <functional>
#include <optional>

namespace surewarp {

/// The cores that this process may use: a scheduler or a container may grant only some.
[[nodiscard]] unsigned usable_cores();

/// Where to keep what can be made again; nothing if the user has no such folder.
[[nodiscard]] std::optional<std::filesystem::path> cache_folder();

[[nodiscard]] bool stderr_is_terminal();

/// For the program, not the library. The first SIGINT, SIGTERM or SIGHUP sets `stop_requested`
/// and a second one kills, unless both are SIGHUP, which a closing terminal sends twice. A closed
/// pipe or a file size limit becomes a failed write. Windows has Ctrl-C, Ctrl-Break and the closing
/// of the console for these.
void install_signal_handlers();
[[nodiscard]] bool stop_requested();

/// How a host with signal handlers of its own, such as Python, ends a wait for a pipe. Files that
/// this thread opens while the scope lives ask `wants_stop` as they wait, from any thread.
class StopScope {
 public:
  explicit StopScope(std::function<bool()> wants_stop);
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;
  ~StopScope();

  /// That of this thread's innermost scope, or else `stop_requested`.
  [[nodiscard]] static std::function<bool()> current();

 private:
  std::function<bool()> wants_stop_;
  const StopScope* outer_;
};

}  // namespace surewarp
