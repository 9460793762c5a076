#include "core/os/process.hpp"

#include "core/os/windows/win32.hpp"
// The others need windows.h first.
#include <fcntl.h>
#include <io.h>
#include <malloc.h>
#include <psapi.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "core/errors.hpp"
#include "core/os/clock.hpp"
#include "core/os/shared_library.hpp"
#include "core/os/system.hpp"

// No shell expands * and ? on Windows, so mingw-w64 is asked to.
int _dowildcard = -1;  // NOLINT(*-reserved-identifier, *-identifier-naming)

namespace surewarp {
namespace {

namespace fs = std::filesystem;
using win32::handle_of;

std::atomic<bool> asked_to_stop{false};

/// Runs on a thread of its own, which the end of the process ends.
BOOL WINAPI request_stop(DWORD event) {
  const bool by_key = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
  if (asked_to_stop.exchange(true) && by_key) return FALSE;  // Windows then ends the process
  // To return would let a console that is closing end the process before its work is saved.
  for (;; Sleep(100)) {
    for (const DWORD stream : {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE}) {
      HANDLE handle = GetStdHandle(stream);
      if (GetFileType(handle) != FILE_TYPE_DISK) CancelIoEx(handle, nullptr);
    }
  }
}

/// The console belongs to the user's shell, so it gets its code page back.
void show_utf8() {
  static const UINT earlier = GetConsoleOutputCP();
  if (earlier == 0 || SetConsoleOutputCP(CP_UTF8) == 0) return;
  static_cast<void>(std::atexit([] { SetConsoleOutputCP(earlier); }));
}

PROCESS_MEMORY_COUNTERS memory_counters() {
  PROCESS_MEMORY_COUNTERS counters{};
  GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
  return counters;
}

[[noreturn]] void fail_to_open(const fs::path& path) {
  const int cause = errno;
  throw Error(ErrorKind::resource, file_error("open", path.string(), cause).what());
}

}  // namespace

std::string_view system_name() { return "Windows"; }

bool reserve_standard_descriptors() {
  for (FILE* stream : {stdin, stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
  static_cast<void>(std::setvbuf(stderr, nullptr, _IONBF, 0));  // as on other systems
  return win32::share(Direction::output).is_open();
}

double cpu_seconds_used() {
  constexpr double kSecondsPerTick = 1e-7;
  FILETIME unused{};
  FILETIME kernel{};
  FILETIME user{};
  GetProcessTimes(GetCurrentProcess(), &unused, &unused, &kernel, &user);
  return kSecondsPerTick *
         static_cast<double>(win32::join(kernel.dwHighDateTime, kernel.dwLowDateTime) +
                             win32::join(user.dwHighDateTime, user.dwLowDateTime));
}

u64 peak_memory_used() { return memory_counters().PeakWorkingSetSize; }

bool process_exists(int id) {
  const Descriptor process = win32::own(OpenProcess(SYNCHRONIZE, FALSE, id));
  // A service, such as BOINC's client, may not be looked at.
  return process.is_open() ? WaitForSingleObject(handle_of(process), 0) == WAIT_TIMEOUT
                           : errno == EACCES;
}

void divert_stderr(const fs::path& path) {
  Descriptor file = win32::open(path, FILE_APPEND_DATA, OPEN_ALWAYS);
  if (!file.is_open()) fail_to_open(path);
  // Without a console the stream has no descriptor, until it is opened on something.
  const bool diverted = std::freopen("NUL", "wb", stderr) != nullptr &&
                        std::setvbuf(stderr, nullptr, _IONBF, 0) == 0 &&
                        _dup2(_open_osfhandle(file.get(), _O_BINARY), _fileno(stderr)) == 0;
  if (!diverted) throw resource_error("cannot send standard error to {}", path.string());
  SetStdHandle(STD_ERROR_HANDLE, LongToHandle(file.release()));
}

std::optional<Descriptor> try_lock_file(const fs::path& path) {
  Descriptor file =
      win32::own(CreateFileW(path.c_str(), GENERIC_WRITE, 0, nullptr, OPEN_ALWAYS, 0, nullptr));
  if (file.is_open()) return file;
  if (errno != ETXTBSY) fail_to_open(path);
  return std::nullopt;
}

Allocation attach_shared_memory(const SharedMemoryName& name, u64 bytes) {
  for (const char* session : {"Global\\", ""}) {
    const Descriptor mapping = win32::own(
        OpenFileMappingA(FILE_MAP_READ | FILE_MAP_WRITE, FALSE, (session + name.mapping).c_str()));
    if (!mapping.is_open()) continue;
    return {MapViewOfFile(handle_of(mapping), FILE_MAP_WRITE, 0, 0, bytes), UnmapViewOfFile};
  }
  return nullptr;
}

std::optional<fs::path> cache_folder() {
  const wchar_t* root = _wgetenv(L"LOCALAPPDATA");
  if (root == nullptr || *root == L'\0') return std::nullopt;
  return fs::path(root) / "surewarp";
}

/// A console counts only if it can be made to obey escape codes.
bool stderr_is_terminal() {
  HANDLE console = GetStdHandle(STD_ERROR_HANDLE);
  DWORD mode = 0;
  return GetConsoleMode(console, &mode) != 0 &&
         SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

void install_signal_handlers() {
  SetConsoleCtrlHandler(request_stop, TRUE);
  // Or a fault would wait in a dialogue box, on a machine that nobody watches.
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  show_utf8();
}

bool stop_requested() { return asked_to_stop; }

std::tm local_time() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  localtime_s(&parts, &now);
  return parts;
}

/// `Sleep` takes 16 ms or nothing at all.
void nap(std::chrono::microseconds duration) {
  constexpr DWORD kHighResolution = 2;
  const Descriptor timer =
      win32::own(CreateWaitableTimerExW(nullptr, nullptr, kHighResolution, TIMER_ALL_ACCESS));
  LARGE_INTEGER due{};
  due.QuadPart = -10 * duration.count();
  if (timer.is_open() &&
      SetWaitableTimer(handle_of(timer), &due, 0, nullptr, nullptr, FALSE) != 0) {
    WaitForSingleObject(handle_of(timer), INFINITE);
  } else {
    Sleep(1);
  }
}

GpuLibraries gpu_libraries() {
  static constexpr std::array kNvrtc{"nvrtc64_130_0.dll", "nvrtc64_120_0.dll"};
  return {"nvcuda.dll", "OpenCL.dll", "nvopencl64.dll", kNvrtc};
}

/// From beside the program or from Windows, and never from the working folder.
void* native::load_library(const char* name) {
  return LoadLibraryExA(name, nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
}

void* native::find_symbol(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

/// The mask tells of only one group of 64 processors.
u64 native::granted_cores() {
  DWORD_PTR granted = 0;
  DWORD_PTR all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &granted, &all);
  return granted == all ? GetActiveProcessorCount(ALL_PROCESSOR_GROUPS) : std::popcount(granted);
}

/// Windows promises no more than its memory and its paging file can hold.
u64 native::free_memory() {
  MEMORYSTATUSEX status{sizeof status};
  GlobalMemoryStatusEx(&status);
  return std::min(status.ullAvailPhys, status.ullAvailPageFile);
}

native::Resident native::resident_bytes() {
  const u64 bytes = memory_counters().WorkingSetSize;
  return {bytes, bytes};
}

void native::return_freed_memory() { _heapmin(); }

Allocation native::map_pages(u64 bytes) {
  return {VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE),
          [](void* pages) { VirtualFree(pages, 0, MEM_RELEASE); }};
}

std::string native::this_process() {
  std::array<char, 256> host{};
  DWORD size = host.size();
  GetComputerNameExA(ComputerNameDnsHostname, host.data(), &size);
  return fmt::format("{}@{}", GetCurrentProcessId(), host.data());
}

void native::on_fork(void (* /*in_child*/)()) {}

}  // namespace surewarp
