#include "core/os/posix.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/errors.hpp"

namespace surewarp::posix {

namespace fs = std::filesystem;

Error error(std::string_view action, std::string_view name, int code) {
  const bool bad_path = code == ENOENT || code == ENOTDIR || code == EISDIR || code == EACCES ||
                        code == ENAMETOOLONG || code == EEXIST || code == ELOOP;
  return {bad_path ? ErrorKind::input : ErrorKind::resource,
          fmt::format("cannot {} {}: {}", action, name, std::generic_category().message(code))};
}

Descriptor duplicate(int number) {
  return Descriptor(fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

Descriptor open(const fs::path& path, int flags, mode_t mode) {
  Descriptor file(::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode));
  if (file.get() >= 0 && file.get() <= STDERR_FILENO) return duplicate(file.get());
  return file;
}

fs::path path_of(int number) { return fmt::format("/proc/self/fd/{}", number); }

Descriptor create_unnamed(const fs::path& folder, mode_t mode) {
  Descriptor file = open(folder, O_TMPFILE | O_RDWR, mode);
  // Without /proc it could not be given a name.
  return access(path_of(file.get()).c_str(), F_OK) == 0 ? std::move(file) : Descriptor();
}

bool link(const Descriptor& unnamed, const fs::path& path) {
  const fs::path source = path_of(unnamed.get());
  return linkat(AT_FDCWD, source.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

}  // namespace surewarp::posix
