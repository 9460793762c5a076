#include "core/os/file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>
#include <system_error>

#include "core/errors.hpp"
#include "core/os/system.hpp"
#include "core/text.hpp"

namespace surewarp {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kUnfinished = ".surewarp-";

Error system_error(std::string_view action, std::string_view name, int code) {
  const bool bad_path = code == ENOENT || code == ENOTDIR || code == EISDIR || code == EACCES ||
                        code == ENAMETOOLONG || code == EEXIST || code == ELOOP;
  return {bad_path ? ErrorKind::input : ErrorKind::resource,
          fmt::format("cannot {} {}: {}", action, name, std::generic_category().message(code))};
}

/// Repeats `transfer(bytes done so far)`, a read or a write, until `size` bytes or the end.
template <class Transfer>
u64 transfer_all(u64 size, std::string_view action, std::string_view name, Transfer transfer) {
  u64 done = 0;
  while (done < size) {
    const auto moved = transfer(done);
    if (moved == 0) break;
    if (moved > 0) {
      done += moved;
    } else if (errno != EINTR) {
      throw system_error(action, name, errno);
    } else if (stop_requested()) {
      throw Error(ErrorKind::cancelled, "interrupted");
    }
  }
  return done;
}

void write_all(const Descriptor& file, std::string_view name, std::string_view bytes) {
  const u64 written = transfer_all(bytes.size(), "write", name, [&](u64 done) {
    return ::write(file.get(), bytes.data() + done, bytes.size() - done);
  });
  if (written != bytes.size()) throw system_error("write", name, EIO);
}

Descriptor open_folder(const fs::path& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

/// Where a write to `path` lands, also through a link to a file that does not exist yet.
fs::path follow_links(fs::path path, std::error_code& fault) {
  constexpr int kMaxLinks = 40;
  for (int links = 0; links < kMaxLinks && fs::is_symlink(path, fault); ++links) {
    path = path.parent_path() / fs::read_symlink(path, fault);
  }
  return fs::weakly_canonical(fs::absolute(path, fault), fault);
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

InputFile::InputFile(const fs::path& path)
    : name_(path == "-" ? "standard input" : path.string()),
      descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  struct stat status = {};
  if (descriptor_.get() < 0 || fstat(descriptor_.get(), &status) != 0) {
    throw system_error("open", name_, errno);
  }
  if (S_ISDIR(status.st_mode)) throw system_error("read", name_, EISDIR);
  if (S_ISREG(status.st_mode) && lseek(descriptor_.get(), 0, SEEK_CUR) == 0) size_ = status.st_size;
}

u64 InputFile::read(std::span<char> buffer) {
  return transfer_all(buffer.size(), "read", name_, [&](u64 done) {
    return ::read(descriptor_.get(), buffer.data() + done, buffer.size() - done);
  });
}

u64 InputFile::read_at(u64 offset, std::span<char> buffer) const {
  return transfer_all(buffer.size(), "read", name_, [&](u64 done) {
    return pread(descriptor_.get(), buffer.data() + done, buffer.size() - done,
                 static_cast<off_t>(offset + done));
  });
}

OutputFile::OutputFile(const fs::path& path) : name_(path == "-" ? "standard output" : path) {
  struct stat status = {};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (path == "-") {
    descriptor_ = Descriptor(dup(STDOUT_FILENO));
  } else if (exists && !S_ISREG(status.st_mode)) {
    descriptor_ = Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  } else {
    std::error_code fault;
    target_ = follow_links(path, fault);
    if (!target_.has_filename())
      throw system_error("create", name_, fault ? fault.value() : EISDIR);
    const auto temporary =
        target_.parent_path() / fmt::format("{}{:08x}.tmp", kUnfinished, std::random_device()());
    const mode_t mode = exists ? status.st_mode & ACCESSPERMS : DEFFILEMODE;
    descriptor_ =
        Descriptor(open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (descriptor_.get() >= 0) temporary_ = temporary;
  }
  if (descriptor_.get() < 0) fail("create");
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::require_space(u64 bytes) const {
  struct statvfs disk = {};
  if (temporary_.empty() || fstatvfs(descriptor_.get(), &disk) != 0 || disk.f_blocks == 0) return;
  const u64 available = u64{geteuid() == 0 ? disk.f_bfree : disk.f_bavail} * disk.f_frsize;
  if (bytes > available) {
    throw resource_error("cannot write {}: {} of disk space is needed, but only {} is free", name_,
                         format_bytes(bytes), format_bytes(available));
  }
}

void OutputFile::write(std::string_view bytes) { write_all(descriptor_, name_, bytes); }

void OutputFile::write_at(u64 offset, std::string_view bytes) {
  const u64 written = transfer_all(bytes.size(), "write", name_, [&](u64 done) {
    return pwrite(descriptor_.get(), bytes.data() + done, bytes.size() - done,
                  static_cast<off_t>(offset + done));
  });
  if (written != bytes.size()) throw system_error("write", name_, EIO);
}

void OutputFile::finish() {
  if (descriptor_.get() < 0) return;
  if (!temporary_.empty() && fsync(descriptor_.get()) != 0) fail("write");
  if (close(descriptor_.release()) != 0) fail("write");
}

void OutputFile::remove_predecessor() const {
  if (!temporary_.empty() && unlink(target_.c_str()) != 0 && errno != ENOENT) fail("replace");
}

void OutputFile::commit() {
  finish();
  if (temporary_.empty()) return;
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail("replace");
  temporary_.clear();
  const Descriptor folder = open_folder(target_.parent_path());
  // EINVAL: this kind of file system cannot sync a folder.
  if (folder.get() >= 0 && fsync(folder.get()) != 0 && errno != EINVAL) fail("write");
}

void OutputFile::fail(std::string_view action) const { throw system_error(action, name_, errno); }

void remove_unfinished_outputs(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().filename().string().starts_with(kUnfinished)) fs::remove(entry, ignored);
  }
}

void write_file(const fs::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

void append_to_file(const fs::path& path, std::string_view bytes) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, DEFFILEMODE));
  if (file.get() < 0) throw system_error("open", path.string(), errno);
  flock(file.get(), LOCK_EX);  // so that undoing a failed write cannot cut another process's
  const off_t size_before = lseek(file.get(), 0, SEEK_END);
  try {
    write_all(file, path.string(), bytes);
    if (fsync(file.get()) != 0) throw system_error("write", path.string(), errno);
  } catch (const Error&) {
    std::error_code ignored;
    fs::resize_file(path, size_before, ignored);
    throw;
  }
}

std::string read_file(const fs::path& path, u64 max_bytes) {
  InputFile file(path);
  std::string bytes(std::min(file.size().value_or(max_bytes), max_bytes) + 1, '\0');
  bytes.resize(file.read(bytes));
  if (bytes.size() > max_bytes) {
    throw input_error("{} is longer than the limit of {} for such a file", file.name(),
                      format_bytes(max_bytes));
  }
  return bytes;
}

void make_folder(const fs::path& path) {
  std::error_code fault;
  fs::create_directories(path, fault);
  if (fault) throw system_error("create the folder", path.string(), fault.value());
}

std::optional<Descriptor> try_lock_folder(const fs::path& path) {
  Descriptor folder = open_folder(path);
  if (folder.get() < 0) throw system_error("open", path.string(), errno);
  // Other failures mean a file system without locks, which is no reason to refuse the work.
  if (flock(folder.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return std::nullopt;
  return folder;
}

}  // namespace surewarp
