#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <tuple>

#include "core/os/posix/posix.hpp"

namespace surewarp {
namespace {

namespace fs = std::filesystem;

Descriptor duplicate(int number) {
  return Descriptor(fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

bool is_pipe(const fs::path& path) {
  std::error_code absent;
  return fs::is_fifo(path, absent);
}

/// Shares a descriptor of the caller's. One that was kept from being used counts as closed.
Descriptor share(int number) {
  return duplicate((fcntl(number, F_GETFL) & posix::placeholder_flag()) == 0 ? number : -1);
}

Descriptor open_descriptor_to_write(int number) {
  // A pipe is opened anew, since its other users would share the flag that keeps it from blocking.
  const fs::path path = posix::path_of(number);
  const bool reopens = is_pipe(path) && (fcntl(number, F_GETFL) & O_ACCMODE) != O_RDONLY;
  Descriptor pipe = reopens ? posix::open(path, O_WRONLY | O_NONBLOCK) : Descriptor();
  return pipe.is_open() ? std::move(pipe) : share(number);
}

Descriptor open_pipe_to_write(const fs::path& path, const std::function<bool()>& wants_stop) {
  constexpr int kMillisecondsBetweenTries = 10;
  for (;; poll(nullptr, 0, kMillisecondsBetweenTries)) {
    Descriptor pipe = posix::open(path, O_WRONLY | O_NONBLOCK);
    if (pipe.is_open() || errno != ENXIO) return pipe;  // ENXIO: it has no reader yet
    if (wants_stop()) throw Error(ErrorKind::cancelled, "interrupted");
  }
}

/// Gives the file of `create(mode)` the owner, group, permissions and ACL of its predecessor.
template <class Create>
Descriptor create_like(const fs::path& predecessor, Create create) {
  struct stat status = {};
  if (stat(predecessor.c_str(), &status) != 0) return create(DEFFILEMODE);
  Descriptor file = create(S_IRUSR | S_IWUSR);
  if (!file.is_open()) return file;
  const bool keeps_group = fchown(file.get(), status.st_uid, status.st_gid) == 0 ||
                           fchown(file.get(), static_cast<uid_t>(-1), status.st_gid) == 0;
  posix::copy_acl(predecessor, file);
  // Another group gets no more than everybody had.
  const mode_t group = keeps_group ? S_IRWXG : (status.st_mode & S_IRWXO) << 3;
  fchmod(file.get(), status.st_mode & (S_IRWXU | group | S_IRWXO));
  return file;
}

bool give_name(const Descriptor& unnamed, const fs::path& path) {
  const fs::path source = posix::path_of(unnamed.get());
  return linkat(AT_FDCWD, source.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

bool sync_folder_of(const fs::path& path) {
  const Descriptor folder = posix::open(path.parent_path() / ".", O_RDONLY | O_DIRECTORY);
  // EINVAL: this kind of file system cannot sync a folder.
  return !folder.is_open() || native::sync(folder) || errno == EINVAL;
}

struct flock locked_range() {
  struct flock range = {};
  range.l_type = F_WRLCK;
  range.l_start = native::kLockedByte;
  range.l_len = 1;
  return range;
}

}  // namespace

u64 preferred_read_bytes() { return 256 * kKiB; }

Descriptor posix::open(const fs::path& path, int flags, mode_t mode) {
  Descriptor file(::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode));
  if (file.is_open() && file.get() <= STDERR_FILENO) return duplicate(file.get());
  return file;
}

Descriptor native::open_to_read(const fs::path& path) {
  std::error_code absent;
  const auto number = descriptor_named_by(path, Direction::input);
  if (number && (path == "-" || !fs::is_regular_file(path, absent))) return share(*number);
  return posix::open(path, O_RDONLY | (is_pipe(path) ? O_NONBLOCK : 0));
}

std::optional<Descriptor> native::open_stream(const fs::path& path,
                                              const std::function<bool()>& wants_stop) {
  if (const auto number = descriptor_named_by(path, Direction::output)) {
    return open_descriptor_to_write(*number);
  }
  std::error_code absent;
  const fs::file_status status = fs::status(path, absent);
  if (fs::is_regular_file(status) || status.type() == fs::file_type::not_found) return std::nullopt;
  return fs::is_fifo(status) ? open_pipe_to_write(path, wants_stop) : posix::open(path, O_WRONLY);
}

Descriptor native::open_to_append(const fs::path& path) {
  Descriptor file = posix::open(path, O_WRONLY | O_CREAT | O_APPEND);
  if (file.is_open()) flock(file.get(), LOCK_EX);
  return file;
}

Descriptor native::create_new(const fs::path& path, const fs::path& predecessor) {
  return create_like(
      predecessor, [&](mode_t mode) { return posix::open(path, O_RDWR | O_CREAT | O_EXCL, mode); });
}

bool native::close(int number) { return ::close(number) == 0; }

u64 native::inode_of(const Descriptor& file) {
  struct stat status = {};
  fstat(file.get(), &status);
  return status.st_ino;
}

std::optional<FileStamp> native::stamp_of(const Descriptor& file, std::string_view name) {
  struct stat status = {};
  if (fstat(file.get(), &status) != 0) throw file_error("read", name, errno);
  if (S_ISDIR(status.st_mode)) throw file_error("read", name, EISDIR);
  if (!S_ISREG(status.st_mode)) return std::nullopt;
  const timespec modified = posix::modified_at(status);
  const u64 nanoseconds = u64{1'000'000'000} * modified.tv_sec + modified.tv_nsec;
  return FileStamp{static_cast<u64>(status.st_size), static_cast<i64>(nanoseconds)};
}

bool native::is_at_start(const Descriptor& file) { return lseek(file.get(), 0, SEEK_CUR) == 0; }

bool native::is_terminal(const Descriptor& file) { return isatty(file.get()) != 0; }

i64 native::read(const Descriptor& file, std::span<char> buffer) {
  return ::read(file.get(), buffer.data(), buffer.size());
}

i64 native::read_at(const Descriptor& file, u64 offset, std::span<char> buffer) {
  return pread(file.get(), buffer.data(), buffer.size(), static_cast<off_t>(offset));
}

i64 native::write(const Descriptor& file, std::string_view bytes) {
  return ::write(file.get(), bytes.data(), bytes.size());
}

i64 native::write_at(const Descriptor& file, u64 offset, std::string_view bytes) {
  return pwrite(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
}

void native::truncate(const Descriptor& file, u64 bytes) {
  std::ignore = ftruncate(file.get(), static_cast<off_t>(bytes));
}

Draft native::create_draft(const fs::path& target) {
  const fs::path folder = target.parent_path();
  Descriptor unnamed =
      create_like(target, [&](mode_t mode) { return posix::create_unnamed(folder, mode); });
  if (unnamed.is_open()) return {posix::path_of(unnamed.get()), std::move(unnamed), false};
  const fs::path path = unfinished_name(folder);
  return {path, create_held(path, target)};
}

std::optional<u64> native::room_for(const Draft& draft) {
  struct statvfs disk = {};
  if (fstatvfs(draft.file.get(), &disk) != 0 || disk.f_blocks == 0) return std::nullopt;
  return u64{geteuid() == 0 ? disk.f_bfree : disk.f_bavail} * disk.f_frsize;
}

bool native::can_replace(const fs::path& /*path*/) { return true; }

bool native::put_in_place(Draft& draft, const fs::path& target) {
  // A link cannot replace a file, so that takes a name for a moment.
  if (!draft.has_name && !give_name(draft.file, target)) {
    fs::path path = unfinished_name(target.parent_path());
    hold(draft.file);
    if (!give_name(draft.file, path)) return false;
    draft.path = std::move(path);
    draft.has_name = true;
  }
  const auto move = [&] { return std::rename(draft.path.c_str(), target.c_str()) == 0; };
  const bool in_place = !draft.has_name || move();
  draft.file = Descriptor();
  // A virtual machine's shared folder may refuse to rename an open file.
  if (!in_place && !move()) return false;
  draft.path.clear();
  return sync_folder_of(target);
}

bool native::rename(const fs::path& path, const fs::path& target) {
  return std::rename(path.c_str(), target.c_str()) == 0 && sync_folder_of(target);
}

bool native::remove(const fs::path& path) { return unlink(path.c_str()) == 0; }

void native::hold(const Descriptor& file) {
  struct flock range = locked_range();
  fcntl(file.get(), F_OFD_SETLKW, &range);
}

bool native::try_to_hold(const Descriptor& file) {
  struct flock range = locked_range();
  if (fcntl(file.get(), F_OFD_SETLK, &range) == 0) return true;
  if (errno == EACCES) errno = EAGAIN;
  return false;
}

bool native::is_held(const Descriptor& file) {
  struct flock range = locked_range();
  return fcntl(file.get(), F_OFD_GETLK, &range) != 0 || range.l_type != F_UNLCK;
}

Descriptor native::create_lock(const fs::path& path, std::string_view text) {
  if (Descriptor file = posix::create_unnamed(path.parent_path()); file.is_open()) {
    hold(file);
    std::ignore = write(file, text);
    if (give_name(file, path)) return file;
  }
  Descriptor file = create_held(path);
  if (file.is_open()) std::ignore = write(file, text);
  return file;
}

Descriptor native::open_lock(const fs::path& path, Direction direction) {
  const int access = direction == Direction::input ? O_RDONLY : O_RDWR;
  return posix::open(path, access | O_NOFOLLOW | O_NONBLOCK);
}

bool native::is_at(const Descriptor& file, const fs::path& path) {
  struct stat opened = {};
  struct stat named = {};
  return fstat(file.get(), &opened) == 0 && lstat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

}  // namespace surewarp
