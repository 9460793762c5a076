#ifdef __linux__

#include <fcntl.h>
#include <linux/limits.h>
#include <malloc.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include "core/os/cgroup.hpp"
#include "core/os/posix/posix.hpp"
#include "core/os/process.hpp"
#include "core/text.hpp"

namespace surewarp {

namespace fs = std::filesystem;

std::string_view system_name() { return "Linux"; }

u64 native::granted_cores() {
  static const u64 quota = cgroup_cores();  // several files to read, and jobs can be tiny
  cpu_set_t allowed;
  const unsigned cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                             ? CPU_COUNT(&allowed)
                             : std::thread::hardware_concurrency();
  return std::min<u64>(cores, quota);
}

u64 posix::granted_memory() {
  const auto free_kib = kernel_figure("/proc/meminfo", "MemAvailable:");
  return std::min(free_kib ? *free_kib * kKiB : kUnlimited, cgroup_memory_room());
}

u64 posix::mapped_bytes() { return kernel_figure("/proc/self/statm").value_or(0) * getpagesize(); }

u64 peak_memory_used() { return kernel_figure("/proc/self/status", "VmHWM:").value_or(0) * kKiB; }

native::Resident native::resident_bytes() {
  u64 mapped = 0;
  u64 resident = 0;
  u64 of_files = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident >> of_files;
  return {resident * getpagesize(), (resident - of_files) * getpagesize()};
}

void native::return_freed_memory() { malloc_trim(0); }

void posix::prefer_huge_pages(void* memory, u64 bytes) { madvise(memory, bytes, MADV_HUGEPAGE); }

int posix::placeholder_flag() { return O_PATH; }

fs::path posix::path_of(int number) { return fmt::format("/proc/self/fd/{}", number); }

bool posix::lists_descriptors(const fs::path& folder) {
  std::error_code absent;
  return fs::equivalent(folder, "/proc/self/fd", absent) ||
         fs::equivalent(folder, "/proc/thread-self/fd", absent);
}

std::string native::comparable_name(const fs::path& path) { return path.filename(); }

timespec posix::modified_at(const struct stat& status) { return status.st_mtim; }

bool native::becomes_ready(const Descriptor& file, Direction direction, int milliseconds) {
  pollfd request{file.get(), direction == Direction::input ? short{POLLIN} : short{POLLOUT}, 0};
  return poll(&request, 1, milliseconds) > 0;
}

bool native::sync(const Descriptor& file) { return fsync(file.get()) == 0; }

void posix::copy_acl(const fs::path& from, const Descriptor& to) {
  constexpr const char* kAcl = "system.posix_acl_access";
  std::string acl(XATTR_SIZE_MAX, '\0');
  if (const auto size = getxattr(from.c_str(), kAcl, acl.data(), acl.size()); size > 0) {
    fsetxattr(to.get(), kAcl, acl.data(), size, 0);
  } else {
    fremovexattr(to.get(), kAcl);
  }
}

Descriptor posix::create_unnamed(const fs::path& folder, mode_t mode) {
  Descriptor file = posix::open(folder, O_TMPFILE | O_RDWR, mode);
  // Without /proc it could not be given a name.
  return access(path_of(file.get()).c_str(), F_OK) == 0 ? std::move(file) : Descriptor();
}

/// NFS, Lustre and SMB can be mounted so that each host keeps its locks to itself.
bool native::has_local_locks(const Descriptor& file) {
  struct stat status = {};
  fstat(file.get(), &status);
  const std::string device = fmt::format(" {}:{} ", major(status.st_dev), minor(status.st_dev));
  std::ifstream mounts("/proc/self/mountinfo");
  std::string line;
  while (std::getline(mounts, line) && line.find(device) == std::string::npos) {
  }
  return std::ranges::any_of(split(line, " ,"), [](std::string_view option) {
    return option == "local_lock=all" || option == "local_lock=posix" || option == "localflock" ||
           option == "nobrl";
  });
}

}  // namespace surewarp

#endif
