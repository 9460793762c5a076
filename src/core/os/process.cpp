#include "core/os/process.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <ctime>
#include <system_error>

#include "core/errors.hpp"

namespace surewarp {
namespace {

Descriptor create_or_open(const std::filesystem::path& path, int flags) {
  Descriptor file(open(path.c_str(), flags | O_WRONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE));
  if (file.get() < 0) {
    throw resource_error("cannot open {}: {}", path.string(),
                         std::generic_category().message(errno));
  }
  return file;
}

}  // namespace

Error as_error(const std::exception& foreign) {
  if (dynamic_cast<const std::bad_alloc*>(&foreign) != nullptr) {
    return resource_error("out of memory");
  }
  return internal_error("internal fault: {}", foreign.what());
}

double cpu_seconds_used() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

bool process_exists(int id) { return kill(id, 0) == 0 || errno != ESRCH; }

void divert_stderr(const std::filesystem::path& path) {
  if (dup2(create_or_open(path, O_APPEND).get(), STDERR_FILENO) < 0) {
    throw resource_error("cannot send standard error to {}", path.string());
  }
}

std::optional<Descriptor> try_lock_file(const std::filesystem::path& path) {
  Descriptor file = create_or_open(path, 0);
  // Other failures mean a file system without locks, which is no reason to refuse the work.
  if (lockf(file.get(), F_TLOCK, 0) != 0 && (errno == EACCES || errno == EAGAIN)) {
    return std::nullopt;
  }
  return file;
}

Allocation map_shared_file(const std::filesystem::path& path, u64 bytes) {
  const Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  struct stat status = {};
  if (fstat(file.get(), &status) != 0 || std::cmp_less(status.st_size, bytes)) return nullptr;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) return nullptr;
  return {memory, [bytes](void* start) { munmap(start, bytes); }};
}

Allocation attach_shared_segment(int key, u64 bytes) {
  if (key == IPC_PRIVATE) return nullptr;  // it would make a new segment
  void* memory = shmat(shmget(key, bytes, 0), nullptr, 0);
  if (memory == MAP_FAILED) return nullptr;
  return {memory, shmdt};
}

}  // namespace surewarp
