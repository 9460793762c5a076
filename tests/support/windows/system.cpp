#include <array>
#include <cstdlib>

#include "core/os/shared_library.hpp"
#include "support/support.hpp"

namespace surewarp::test {

/// Only Wine's own calls can start a program of its host and wait for it.
void shell(const TemporaryFolder& folder, const std::string& command) {
  char* (*host_path)(const wchar_t*) = nullptr;
  int (*spawn)(const char* const* arguments, int waits) = nullptr;
  SharedLibrary::load("kernel32.dll").value().bind(host_path, "wine_get_unix_file_name");
  SharedLibrary::load("ntdll.dll").value().bind(spawn, "__wine_unix_spawnvp");
  const std::string line =
      "cd '" + std::string(host_path(folder.path().c_str())) + "' && " + command;
  const std::array<const char*, 4> arguments{"/bin/sh", "-c", line.c_str(), nullptr};
  ASSERT_EQ(spawn(arguments.data(), 1), 0) << line;
}

void set_cache_folder(const std::filesystem::path& path) {
  _wputenv_s(L"LOCALAPPDATA", path.c_str());
}

std::filesystem::path null_device() { return "NUL"; }

}  // namespace surewarp::test
