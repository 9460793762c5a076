#include <cstdlib>

#include "support/support.hpp"

namespace surewarp::test {

void shell(const TemporaryFolder& folder, const std::string& command) {
  const std::string line = "cd '" + folder.path().string() + "' && " + command;
  ASSERT_EQ(std::system(line.c_str()), 0) << line;  // NOLINT(bugprone-command-processor)
}

void set_cache_folder(const std::filesystem::path& path) {
  setenv("XDG_CACHE_HOME", path.c_str(), 1);
}

std::filesystem::path null_device() { return "/dev/null"; }

}  // namespace surewarp::test
