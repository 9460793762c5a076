// This has been compiled, by scripts/compile-macos.sh, but never run.

#ifdef __APPLE__

#include <fcntl.h>
#include <mach/mach.h>
#include <malloc/malloc.h>
#include <sys/acl.h>
#include <sys/mount.h>
#include <sys/select.h>
#include <unistd.h>

#include <fmt/format.h>

#include <cerrno>
#include <thread>

#include "core/os/cgroup.hpp"
#include "core/os/posix/posix.hpp"
#include "core/os/process.hpp"
#include "core/text.hpp"

namespace surewarp {

namespace fs = std::filesystem;

std::string_view system_name() { return "macOS"; }

namespace {

mach_task_basic_info this_task() {
  mach_task_basic_info task{};
  mach_msg_type_number_t count = MACH_TASK_BASIC_INFO_COUNT;
  task_info(mach_task_self(), MACH_TASK_BASIC_INFO, reinterpret_cast<task_info_t>(&task), &count);
  return task;
}

}  // namespace

u64 native::granted_cores() { return std::thread::hardware_concurrency(); }

u64 posix::granted_memory() {
  static const host_t host = mach_host_self();
  vm_statistics64 pages{};
  mach_msg_type_number_t count = HOST_VM_INFO64_COUNT;
  if (host_statistics64(host, HOST_VM_INFO64, reinterpret_cast<host_info64_t>(&pages), &count) !=
      KERN_SUCCESS) {
    return kUnlimited;
  }
  return (u64{pages.free_count} + pages.inactive_count) * vm_kernel_page_size;
}

u64 posix::mapped_bytes() { return this_task().virtual_size; }

u64 peak_memory_used() { return this_task().resident_size_max; }

native::Resident native::resident_bytes() {
  task_vm_info task{};
  mach_msg_type_number_t count = TASK_VM_INFO_COUNT;
  task_info(mach_task_self(), TASK_VM_INFO, reinterpret_cast<task_info_t>(&task), &count);
  return {task.resident_size, task.internal};
}

void native::return_freed_memory() { malloc_zone_pressure_relief(nullptr, 0); }

void posix::prefer_huge_pages(void* /*memory*/, u64 /*bytes*/) {}

int posix::placeholder_flag() { return O_EVTONLY; }

fs::path posix::path_of(int number) { return fmt::format("/dev/fd/{}", number); }

bool posix::lists_descriptors(const fs::path& folder) {
  std::error_code absent;
  return fs::equivalent(folder, "/dev/fd", absent);
}

/// By default a disk ignores letter case.
std::string native::comparable_name(const fs::path& path) {
  const bool ignores_case = pathconf((path.parent_path() / ".").c_str(), _PC_CASE_SENSITIVE) == 0;
  return ignores_case ? to_lower(path.filename().string()) : path.filename().string();
}

timespec posix::modified_at(const struct stat& status) { return status.st_mtimespec; }

/// Not `poll`, which here misses the end of a named pipe.
bool native::becomes_ready(const Descriptor& file, Direction direction, int milliseconds) {
  if (file.get() >= FD_SETSIZE) return true;  // the transfer itself then waits
  fd_set files;
  FD_ZERO(&files);
  FD_SET(file.get(), &files);
  timeval limit{milliseconds / 1000, milliseconds % 1000 * 1000};
  const bool reads = direction == Direction::input;
  const int ready =
      select(file.get() + 1, reads ? &files : nullptr, reads ? nullptr : &files, nullptr, &limit);
  return ready > 0 || (ready < 0 && errno != EINTR);
}

/// `fsync` leaves the data in the drive's cache, but it is all that a network's disk may offer.
bool native::sync(const Descriptor& file) {
  if (fcntl(file.get(), F_FULLFSYNC) == 0) return true;
  return (errno == ENOTSUP || errno == ENOTTY || errno == EINVAL) && fsync(file.get()) == 0;
}

void posix::copy_acl(const fs::path& from, const Descriptor& to) {
  acl_t acl = acl_get_file(from.c_str(), ACL_TYPE_EXTENDED);
  if (acl == nullptr) acl = acl_init(0);
  acl_set_fd_np(to.get(), acl, ACL_TYPE_EXTENDED);
  acl_free(acl);
}

Descriptor posix::create_unnamed(const fs::path& /*folder*/, mode_t /*mode*/) {
  errno = ENOTSUP;
  return Descriptor();
}

/// A mount does not tell, so no network's disk is trusted.
bool native::has_local_locks(const Descriptor& file) {
  struct statfs disk = {};
  return fstatfs(file.get(), &disk) != 0 || (disk.f_flags & MNT_LOCAL) == 0;
}

}  // namespace surewarp

#endif
