#include "core/os/process.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <thread>

#include "core/errors.hpp"
#include "core/os/clock.hpp"
#include "core/os/posix/posix.hpp"
#include "core/os/shared_library.hpp"
#include "core/os/system.hpp"

namespace surewarp {
namespace {

Descriptor create_or_open(const std::filesystem::path& path, int flags) {
  Descriptor file = posix::open(path, flags | O_WRONLY | O_CREAT);
  if (!file.is_open()) {
    throw Error(ErrorKind::resource, file_error("open", path.string(), errno).what());
  }
  return file;
}

Allocation map_shared_file(const std::filesystem::path& path, u64 bytes) {
  const Descriptor file = posix::open(path, O_RDWR);
  struct stat status = {};
  if (fstat(file.get(), &status) != 0 || std::cmp_less(status.st_size, bytes)) return nullptr;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) return nullptr;
  return {memory, [bytes](void* start) { munmap(start, bytes); }};
}

Allocation attach_segment(int key, u64 bytes) {
  if (key == IPC_PRIVATE) return nullptr;  // it would make a new segment
  void* memory = shmat(shmget(key, bytes, 0), nullptr, 0);
  if (memory == MAP_FAILED) return nullptr;
  return {memory, shmdt};
}

std::atomic<int> first_signal{0};

void request_stop(int signal) {
  int first = 0;
  if (first_signal.compare_exchange_strong(first, signal)) return;
  // A terminal that closes sends two, the shell's and the kernel's, and the work must be saved.
  if (first == SIGHUP && signal == SIGHUP) return;
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

}  // namespace

bool reserve_standard_descriptors() {
  const auto is_closed = [](int number) { return fcntl(number, F_GETFD) < 0; };
  const bool output_was_closed = is_closed(STDOUT_FILENO);
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // open() gives the lowest free number. Reads and writes of a placeholder fail.
    if (is_closed(number))
      number == STDOUT_FILENO ? open("/dev/null", O_WRONLY) : open("/", posix::placeholder_flag());
  }
  return !output_was_closed;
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

Allocation attach_shared_memory(const SharedMemoryName& name, u64 bytes) {
  return name.key == -1 ? map_shared_file(name.file, bytes) : attach_segment(name.key, bytes);
}

std::optional<std::filesystem::path> cache_folder() {
  if (const char* root = std::getenv("XDG_CACHE_HOME"); root != nullptr && *root != '\0') {
    return std::filesystem::path(root) / "surewarp";
  }
  if (const char* home = std::getenv("HOME"); home != nullptr && *home != '\0') {
    return std::filesystem::path(home) / ".cache" / "surewarp";
  }
  return std::nullopt;
}

bool stderr_is_terminal() { return isatty(STDERR_FILENO) != 0; }

void install_signal_handlers() {
  struct sigaction stop = {};
  stop.sa_handler = request_stop;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &stop, nullptr);
  struct sigaction hang_up = {};
  sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) sigaction(SIGHUP, &stop, nullptr);  // honour nohup
  struct sigaction ignore = {};
  ignore.sa_handler = SIG_IGN;
  for (const int signal : {SIGPIPE, SIGXFSZ}) sigaction(signal, &ignore, nullptr);
}

bool stop_requested() { return first_signal != 0; }

std::tm local_time() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  localtime_r(&now, &parts);
  return parts;
}

void nap(std::chrono::microseconds duration) { std::this_thread::sleep_for(duration); }

GpuLibraries gpu_libraries() {
  // The last is the toolkit's own, whatever its version.
  static constexpr std::array kNvrtc{"libnvrtc.so.13", "libnvrtc.so.12",
                                     "/usr/local/cuda/lib64/libnvrtc.so"};
  return {"libcuda.so.1", "libOpenCL.so.1", "libnvidia-opencl.so.1", kNvrtc};
}

void* native::load_library(const char* name) { return dlopen(name, RTLD_LAZY | RTLD_LOCAL); }

void* native::find_symbol(void* library, const char* name) { return dlsym(library, name); }

u64 native::free_memory() {
  const u64 granted = posix::granted_memory();
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return granted;
  return std::min<u64>(granted,
                       limit.rlim_cur - std::min<u64>(limit.rlim_cur, posix::mapped_bytes()));
}

Allocation native::map_pages(u64 bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  posix::prefer_huge_pages(memory, bytes);
  return {memory, [bytes](void* mapping) { munmap(mapping, bytes); }};
}

std::string native::this_process() {
  utsname system{};
  uname(&system);
  return fmt::format("{}@{}", getpid(), &system.nodename[0]);
}

void native::on_fork(void (*in_child)()) { pthread_atfork(nullptr, nullptr, in_child); }

}  // namespace surewarp
