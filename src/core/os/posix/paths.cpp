#include "core/os/paths.hpp"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <system_error>

#include "core/os/posix/posix.hpp"
#include "core/text.hpp"

namespace surewarp {

namespace fs = std::filesystem;

fs::path follow_links(const fs::path& path) {
  constexpr int kMaxLinks = 40;
  std::error_code fault;
  fs::path place = fs::absolute(path, fault);
  // The links under /dev/fd stand for descriptors, not for the paths that they show.
  for (int links = 0; links < kMaxLinks && fs::is_symlink(place, fault) &&
                      !posix::lists_descriptors(place.parent_path());
       ++links) {
    place = place.parent_path() / fs::read_symlink(place, fault);
  }
  return place;
}

std::optional<int> descriptor_named_by(const fs::path& path, Direction direction) {
  if (path == "-") return static_cast<int>(direction);
  const fs::path place = follow_links(path);
  const auto number = parse_number<int>(place.filename().string());
  return number && posix::lists_descriptors(place.parent_path()) ? number : std::nullopt;
}

std::optional<FileIdentity> identity_of(const fs::path& path, Direction direction) {
  struct stat status = {};
  if (path == "-" ? fstat(static_cast<int>(direction), &status) != 0
                  : stat(path.c_str(), &status) != 0) {
    const fs::path place = follow_links(path);
    if (path == "-" || stat(place.parent_path().c_str(), &status) != 0) return std::nullopt;
    return FileIdentity{static_cast<u64>(status.st_dev), status.st_ino,
                        native::comparable_name(place)};
  }
  struct stat null = {};
  if (S_ISCHR(status.st_mode) && stat("/dev/null", &null) == 0 && null.st_rdev == status.st_rdev) {
    return std::nullopt;
  }
  return FileIdentity{static_cast<u64>(status.st_dev), status.st_ino, "",
                      S_ISCHR(status.st_mode) || S_ISSOCK(status.st_mode)};
}

bool is_write_protected(const fs::path& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  return (status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0 ||
         (faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0 &&
          (errno == EACCES || errno == EPERM));
}

std::string program_name(const fs::path& path) { return path.filename(); }

bool is_same_name(std::string_view name, std::string_view other) { return name == other; }

std::vector<fs::path> paths_matching(const fs::path& pattern) {
  glob_t found{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, globfree);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only its expansion of ~ is
  if (glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found) != 0) return {};
  return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

}  // namespace surewarp
