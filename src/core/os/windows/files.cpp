#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <tuple>
#include <utility>
#include <vector>

#include "core/os/windows/win32.hpp"
#include "core/stopwatch.hpp"

namespace surewarp {
namespace {

namespace fs = std::filesystem;
using win32::check;
using win32::handle_of;
using win32::has_attribute;
using win32::names_a_device;

/// So that a fault reads the same as on other systems, and leads to the same exit status.
int errno_of(DWORD code) {
  constexpr auto kMeanings = std::to_array<std::pair<DWORD, int>>({
      {ERROR_FILE_NOT_FOUND, ENOENT},
      {ERROR_PATH_NOT_FOUND, ENOENT},
      {ERROR_INVALID_DRIVE, ENOENT},
      {ERROR_BAD_NETPATH, ENOENT},
      {ERROR_BAD_NET_NAME, ENOENT},
      {ERROR_INVALID_NAME, ENOENT},
      {ERROR_DIRECTORY, ENOTDIR},
      {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG},
      {ERROR_ACCESS_DENIED, EACCES},
      {ERROR_WRITE_PROTECT, EROFS},
      {ERROR_FILE_EXISTS, EEXIST},
      {ERROR_ALREADY_EXISTS, EEXIST},
      {ERROR_SHARING_VIOLATION, ETXTBSY},
      {ERROR_USER_MAPPED_FILE, ETXTBSY},
      {ERROR_LOCK_VIOLATION, ETXTBSY},
      {ERROR_DISK_FULL, ENOSPC},
      {ERROR_HANDLE_DISK_FULL, ENOSPC},
      {ERROR_BROKEN_PIPE, EPIPE},
      {ERROR_NO_DATA, EPIPE},
      {ERROR_PIPE_NOT_CONNECTED, EPIPE},
      {ERROR_OPERATION_ABORTED, EINTR},
      {ERROR_INVALID_HANDLE, EBADF},
  });
  const auto* meaning = std::ranges::find(kMeanings, code, &std::pair<DWORD, int>::first);
  return meaning != kMeanings.end() ? meaning->second : -static_cast<int>(code);
}

/// Repeats `attempt` for some seconds while another program has the file open, as virus scanners
/// and indexers do with every new file. Replacing an open file is refused as if for lack of rights,
/// and so is any use of a name whose file was removed while it was open.
template <class Attempt>
bool with_patience(const fs::path& path, Attempt attempt) {
  constexpr double kPatienceSeconds = 5;
  for (const Stopwatch waited; !attempt(); Sleep(10)) {
    int cause = errno;
    bool may_pass = cause == ETXTBSY;
    if (cause == EACCES && has_attribute(path, FILE_ATTRIBUTE_DIRECTORY)) {
      cause = EISDIR;
    } else if (cause == EACCES && !has_attribute(path, FILE_ATTRIBUTE_READONLY)) {
      const Descriptor alone = win32::own(
          CreateFileW(path.c_str(), GENERIC_READ, 0, nullptr, OPEN_EXISTING, 0, nullptr));
      if (!alone.is_open() && errno == ETXTBSY) cause = ETXTBSY;
      may_pass = cause == ETXTBSY || waited.seconds() < kPatienceSeconds / 20;
    }
    errno = cause;
    if (!may_pass || waited.seconds() > kPatienceSeconds) return false;
  }
  return true;
}

template <class... How>
Descriptor open_patiently(const fs::path& path, How... how) {
  Descriptor file;
  with_patience(path, [&] { return (file = win32::open(path, how...)).is_open(); });
  return file;
}

/// An event of this thread's, since making one for every read would take longer than a short read.
/// Not thread_local, whose destructors mingw-w64 runs on freed memory.
HANDLE own_event() {
  static const DWORD slot = FlsAlloc([](void* event) { CloseHandle(event); });
  if (FlsGetValue(slot) == nullptr) FlsSetValue(slot, CreateEventW(nullptr, TRUE, FALSE, nullptr));
  return FlsGetValue(slot);
}

/// Makes `call(place)` for the file at `offset`, and waits for it. Without FILE_FLAG_OVERLAPPED,
/// which calls for this, Windows lets only one thread at a time use a handle.
template <class Call>
i64 at_offset(const Descriptor& file, u64 offset, Call call) {
  HANDLE event = own_event();
  if (!check(event != nullptr)) return -1;
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  place.hEvent = LongToHandle(HandleToLong(event) | 1);  // the bit: no completion port is told
  DWORD moved = 0;
  const bool done = (call(&place) != 0 || GetLastError() == ERROR_IO_PENDING) &&
                    GetOverlappedResult(handle_of(file), &place, &moved, TRUE) != 0;
  return check(done || GetLastError() == ERROR_HANDLE_EOF) ? i64{moved} : -1;
}

bool lock(const Descriptor& file, DWORD flags) {
  return at_offset(file, native::kLockedByte, [&](OVERLAPPED* place) {
           return LockFileEx(handle_of(file), flags, 0, 1, 0, place);
         }) >= 0;
}

}  // namespace

/// Each read signals an event, and is followed by three queries of the file.
u64 preferred_read_bytes() { return kMiB; }

bool win32::check(BOOL succeeded) {
  if (succeeded == 0) errno = errno_of(GetLastError());
  return succeeded != 0;
}

bool win32::has_attribute(const fs::path& path, DWORD attributes) {
  const DWORD all = GetFileAttributesW(path.c_str());
  return all != INVALID_FILE_ATTRIBUTES && (all & attributes) != 0;
}

bool win32::names_a_device(const fs::path& path) {
  std::error_code invalid;
  return fs::absolute(path, invalid).native().starts_with(LR"(\\.\)");
}

Descriptor win32::own(HANDLE handle) {
  const bool valid = handle != nullptr && handle != INVALID_HANDLE_VALUE;
  return check(valid) ? Descriptor(HandleToLong(handle)) : Descriptor();
}

Descriptor win32::open(const fs::path& path, DWORD access, DWORD disposition, DWORD flags,
                       SECURITY_ATTRIBUTES* security) {
  return own(CreateFileW(path.c_str(), access, kShareAll, security, disposition, flags, nullptr));
}

Descriptor win32::share(Direction stream) {
  HANDLE standard = GetStdHandle(stream == Direction::input ? STD_INPUT_HANDLE : STD_OUTPUT_HANDLE);
  HANDLE copy = nullptr;
  SetLastError(ERROR_INVALID_HANDLE);
  if (standard != INVALID_HANDLE_VALUE) {  // which also stands for this process
    DuplicateHandle(GetCurrentProcess(), standard, GetCurrentProcess(), &copy, 0, FALSE,
                    DUPLICATE_SAME_ACCESS);
  }
  return own(copy);
}

std::optional<BY_HANDLE_FILE_INFORMATION> win32::facts_of(const Descriptor& file) {
  BY_HANDLE_FILE_INFORMATION facts{};
  const bool known = file.is_open() && GetFileType(handle_of(file)) == FILE_TYPE_DISK &&
                     check(GetFileInformationByHandle(handle_of(file), &facts));
  return known ? std::optional(facts) : std::nullopt;
}

Descriptor native::open_to_read(const fs::path& path) {
  if (path == "-") return win32::share(Direction::input);
  if (names_a_device(path)) return win32::open(path, GENERIC_READ);
  return open_patiently(path, GENERIC_READ, OPEN_EXISTING, FILE_FLAG_OVERLAPPED);
}

std::optional<Descriptor> native::open_stream(const fs::path& path,
                                              const std::function<bool()>& /*wants_stop*/) {
  if (path == "-") return win32::share(Direction::output);
  if (names_a_device(path)) return win32::open(path, GENERIC_WRITE);
  if (!has_attribute(path, FILE_ATTRIBUTE_DIRECTORY)) return std::nullopt;
  errno = EISDIR;
  return Descriptor();
}

Descriptor native::open_to_append(const fs::path& path) {
  Descriptor file = open_patiently(path, GENERIC_WRITE, OPEN_ALWAYS);
  if (!file.is_open()) return file;
  hold(file);
  return check(SetFilePointerEx(handle_of(file), {}, nullptr, FILE_END)) ? std::move(file)
                                                                         : Descriptor();
}

Descriptor native::create_new(const fs::path& path, const fs::path& predecessor) {
  DWORD size = 0;
  GetFileSecurityW(predecessor.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
  std::vector<char> rights(size);
  const bool has_rights =
      size > 0 && GetFileSecurityW(predecessor.c_str(), DACL_SECURITY_INFORMATION, rights.data(),
                                   size, &size) != 0;
  SECURITY_ATTRIBUTES security{sizeof security, has_rights ? rights.data() : nullptr, FALSE};
  return open_patiently(path, GENERIC_READ | GENERIC_WRITE | DELETE, CREATE_NEW,
                        FILE_FLAG_OVERLAPPED, &security);
}

bool native::close(int number) { return check(CloseHandle(LongToHandle(number))); }

u64 native::inode_of(const Descriptor& file) {
  const auto facts = win32::facts_of(file);
  return facts ? win32::join(facts->nFileIndexHigh, facts->nFileIndexLow) : 0;
}

std::optional<FileStamp> native::stamp_of(const Descriptor& file, std::string_view name) {
  if (GetFileType(handle_of(file)) != FILE_TYPE_DISK) return std::nullopt;
  FILE_BASIC_INFO times{};
  LARGE_INTEGER size{};
  if (!check(GetFileInformationByHandleEx(handle_of(file), FileBasicInfo, &times, sizeof times)) ||
      !check(GetFileSizeEx(handle_of(file), &size))) {
    throw file_error("read", name, errno);
  }
  return FileStamp{static_cast<u64>(size.QuadPart), times.LastWriteTime.QuadPart};
}

bool native::is_at_start(const Descriptor& file) {
  LARGE_INTEGER position{};
  return SetFilePointerEx(handle_of(file), {}, &position, FILE_CURRENT) != 0 &&
         position.QuadPart == 0;
}

bool native::is_terminal(const Descriptor& file) {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(file), &mode) != 0;
}

i64 native::read(const Descriptor& file, std::span<char> buffer) {
  // A console takes its buffer from a small heap.
  const auto size =
      static_cast<DWORD>(std::min(buffer.size(), is_terminal(file) ? 16 * kKiB : kMiB));
  DWORD moved = 0;
  SetLastError(ERROR_SUCCESS);
  const bool done = ReadFile(handle_of(file), buffer.data(), size, &moved, nullptr) != 0;
  // Ctrl-C ends a console's read as a success.
  if (check(done && (moved > 0 || GetLastError() != ERROR_OPERATION_ABORTED))) return moved;
  if (errno != EPIPE) return -1;
  Sleep(20);  // a Ctrl-C that ended the pipe's writer reaches us on a thread of its own
  return 0;
}

i64 native::read_at(const Descriptor& file, u64 offset, std::span<char> buffer) {
  return at_offset(file, offset, [&](OVERLAPPED* place) {
    return ReadFile(handle_of(file), buffer.data(), buffer.size(), nullptr, place);
  });
}

i64 native::write(const Descriptor& file, std::string_view bytes) {
  DWORD moved = 0;
  return check(WriteFile(handle_of(file), bytes.data(), bytes.size(), &moved, nullptr)) ? i64{moved}
                                                                                        : -1;
}

i64 native::write_at(const Descriptor& file, u64 offset, std::string_view bytes) {
  return at_offset(file, offset, [&](OVERLAPPED* place) {
    return WriteFile(handle_of(file), bytes.data(), bytes.size(), nullptr, place);
  });
}

/// A pipe cannot be waited for. The transfer itself waits, and a request to stop cancels it.
bool native::becomes_ready(const Descriptor& /*file*/, Direction /*direction*/,
                           int /*milliseconds*/) {
  return true;
}

bool native::sync(const Descriptor& file) { return check(FlushFileBuffers(handle_of(file))); }

void native::truncate(const Descriptor& file, u64 bytes) {
  FILE_END_OF_FILE_INFO end{};
  end.EndOfFile.QuadPart = static_cast<i64>(bytes);
  SetFileInformationByHandle(handle_of(file), FileEndOfFileInfo, &end, sizeof end);
}

Draft native::create_draft(const fs::path& target) {
  const fs::path path = unfinished_name(target.parent_path());
  return {path, create_held(path, target)};
}

std::optional<u64> native::room_for(const Draft& draft) {
  ULARGE_INTEGER room{};
  const fs::path folder = draft.path.parent_path() / "";
  if (GetDiskFreeSpaceExW(folder.c_str(), &room, nullptr, nullptr) == 0) return std::nullopt;
  return room.QuadPart;
}

bool native::can_replace(const fs::path& path) {
  return with_patience(path,
                       [&] { return win32::open(path, DELETE).is_open() || errno != ETXTBSY; });
}

/// By its handle, so that it stays held for as long as it has its hidden name.
bool native::put_in_place(Draft& draft, const fs::path& target) {
  const DWORD name_bytes = target.native().size() * sizeof(wchar_t);
  std::vector<char> request(sizeof(FILE_RENAME_INFO) + name_bytes);
  auto* renaming = reinterpret_cast<FILE_RENAME_INFO*>(request.data());
  renaming->ReplaceIfExists = TRUE;
  renaming->FileNameLength = name_bytes;
  std::memcpy(request.data() + offsetof(FILE_RENAME_INFO, FileName), target.c_str(), name_bytes);
  const auto move = [&] {
    return check(SetFileInformationByHandle(handle_of(draft.file), FileRenameInfo, request.data(),
                                            request.size()));
  };
  if (!with_patience(target, move)) return false;
  draft.path.clear();
  return sync(std::exchange(draft.file, Descriptor()));
}

bool native::rename(const fs::path& path, const fs::path& target) {
  return with_patience(target, [&] {
    return check(MoveFileExW(path.c_str(), target.c_str(),
                             MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH));
  });
}

bool native::remove(const fs::path& path) {
  return with_patience(path, [&] { return check(DeleteFileW(path.c_str())); });
}

void native::hold(const Descriptor& file) { lock(file, LOCKFILE_EXCLUSIVE_LOCK); }

bool native::try_to_hold(const Descriptor& file) {
  if (lock(file, LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY)) return true;
  if (errno == ETXTBSY) errno = EAGAIN;
  return false;
}

/// Windows cannot ask without trying. The lock ends when the file is closed.
bool native::is_held(const Descriptor& file) { return !lock(file, LOCKFILE_FAIL_IMMEDIATELY); }

/// SMB's server keeps the locks.
bool native::has_local_locks(const Descriptor& /*file*/) { return false; }

Descriptor native::create_lock(const fs::path& path, std::string_view text) {
  Descriptor file = create_held(path);
  if (file.is_open()) std::ignore = write_at(file, 0, text);
  return file;
}

Descriptor native::open_lock(const fs::path& path, Direction /*direction*/) {
  return win32::open(path, GENERIC_READ, OPEN_EXISTING, FILE_FLAG_OPEN_REPARSE_POINT);
}

bool native::is_at(const Descriptor& file, const fs::path& path) {
  const Descriptor named = win32::look_at(path);
  return named.is_open() && inode_of(named) == inode_of(file);
}

}  // namespace surewarp
