#pragma once

// What a program needs to answer to the one that started it.

#include <filesystem>
#include <optional>
#include <string>

#include "core/os/file.hpp"
#include "core/os/memory.hpp"
#include "surewarp/error.hpp"

namespace surewarp {

/// What another exception means to the user, and for the exit status.
[[nodiscard]] Error as_error(const std::exception& foreign);

/// Fills whichever of the standard streams are closed, so that no file or driver gets their
/// numbers, and lets them pass bytes unchanged. False if standard output was closed; what is
/// written to it is then discarded.
bool reserve_standard_descriptors();

/// The processor time that all threads of this process have used.
[[nodiscard]] double cpu_seconds_used();

/// The most memory that it has filled.
[[nodiscard]] u64 peak_memory_used();

/// "Linux", "macOS" or "Windows".
[[nodiscard]] std::string_view system_name();

[[nodiscard]] bool process_exists(int id);

/// From now on, standard error is added to the end of this file.
void divert_stderr(const std::filesystem::path& path);

/// Locks a file as BOINC does, and creates it if it is absent. Nothing if another holds it.
[[nodiscard]] std::optional<Descriptor> try_lock_file(const std::filesystem::path& path);

/// Where another process has put memory to share. Each system takes the fields that it knows.
struct SharedMemoryName {
  std::filesystem::path file;
  int key = -1;         ///< of System V, in place of the file
  std::string mapping;  ///< of Windows, in any session
};

/// Null unless the memory exists and has at least `bytes`.
[[nodiscard]] Allocation attach_shared_memory(const SharedMemoryName& name, u64 bytes);

}  // namespace surewarp
