#include "core/os/lock_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/errors.hpp"

namespace surewarp {
namespace {

// Ours carry this permission bit from the moment they exist, and a kernel lock while we live.
constexpr mode_t kOurs = S_IXUSR;

}  // namespace

std::unique_ptr<LockFile> LockFile::try_acquire(const std::filesystem::path& path) {
  Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE | kOurs));
  const bool created = file.get() >= 0;
  if (!created && errno != EEXIST) {
    throw resource_error("cannot create {}: {}", path.string(),
                         std::generic_category().message(errno));
  }
  if (!created) file = Descriptor(open(path.c_str(), O_RDWR | O_CLOEXEC));
  const bool locked = flock(file.get(), LOCK_EX | LOCK_NB) == 0;
  const bool taken = !locked && errno == EWOULDBLOCK;
  struct stat status = {};
  if (taken || fstat(file.get(), &status) != 0 || status.st_nlink == 0) return nullptr;
  // Some file systems show every file as executable by all, which says nothing of its maker.
  const bool abandoned = locked && (status.st_mode & (kOurs | S_IXGRP | S_IXOTH)) == kOurs;
  return created || abandoned ? std::make_unique<LockFile>(path, std::move(file)) : nullptr;
}

LockFile::~LockFile() { unlink(path_.c_str()); }

}  // namespace surewarp
