#include "core/os/file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "core/errors.hpp"
#include "core/os/native.hpp"
#include "core/os/paths.hpp"
#include "core/os/system.hpp"
#include "core/stopwatch.hpp"
#include "core/text.hpp"

namespace surewarp {
namespace {

namespace fs = std::filesystem;

using StopCheck = std::function<bool()>;

/// A signal interrupts only one thread, so none may wait for a pipe for longer than this.
constexpr int kNapMilliseconds = 100;

void throw_if(const StopCheck& wants_stop) {
  if (wants_stop && wants_stop()) throw Error(ErrorKind::cancelled, "interrupted");
}

/// `asked` counts from the last question, since a pipe that trickles never lets the wait time out.
void wait_for(const Descriptor& file, Direction direction, const StopCheck& wants_stop,
              Stopwatch& asked) {
  do {
    if (1000 * asked.seconds() >= kNapMilliseconds) {
      throw_if(wants_stop);
      asked = {};
    }
  } while (!native::becomes_ready(file, direction, kNapMilliseconds));
}

/// Repeats `transfer(bytes done so far, bytes to move)`, a read or a write, until `size` bytes or
/// the end.
template <class Transfer>
u64 transfer_all(u64 size, std::string_view action, std::string_view name, Transfer transfer) {
  u64 done = 0;
  while (done < size) {
    const auto moved = transfer(done, std::min(size - done, kGiB));  // macOS refuses 2 GiB at once
    if (moved == 0) break;
    if (moved > 0) {
      done += moved;
    } else if (errno != EINTR && errno != EAGAIN) {
      throw file_error(action, name, errno);
    }
  }
  return done;
}

void write_all(const Descriptor& file, std::string_view name, std::string_view bytes,
               const StopCheck& wants_stop = {}) {
  Stopwatch asked;
  bool is_full = false;  // the first try fell short
  const u64 written = transfer_all(bytes.size(), "write", name, [&](u64 done, u64 count) {
    if (std::exchange(is_full, true)) wait_for(file, Direction::output, wants_stop, asked);
    return native::write(file, bytes.substr(done, count));
  });
  if (written != bytes.size()) throw file_error("write", name, EIO);
}

}  // namespace

Error file_error(std::string_view action, std::string_view name, std::error_code cause) {
  using enum std::errc;
  constexpr std::array kBadPath{no_such_file_or_directory,
                                not_a_directory,
                                is_a_directory,
                                permission_denied,
                                filename_too_long,
                                file_exists,
                                too_many_symbolic_link_levels};
  const bool bad_path =
      std::ranges::any_of(kBadPath, [&](std::errc kind) { return cause == kind; });
  return {bad_path ? ErrorKind::input : ErrorKind::resource,
          fmt::format("cannot {} {}: {}", action, name,
                      cause == text_file_busy ? "another program has it open" : cause.message())};
}

Error file_error(std::string_view action, std::string_view name, int cause) {
  return file_error(
      action, name,
      {std::abs(cause), cause < 0 ? std::system_category() : std::generic_category()});
}

Descriptor::~Descriptor() {
  const int cause = errno;  // of a failure that is yet to be reported
  if (is_open()) native::close(number_);
  errno = cause;
}

InputFile::InputFile(const fs::path& path)
    : name_(path == "-" ? "standard input" : path.string()), wants_stop_(StopScope::current()) {
  // NOLINTNEXTLINE(*-prefer-member-initializer): errno is read next
  descriptor_ = native::open_to_read(path);
  if (!descriptor_.is_open()) throw file_error("open", name_, errno);
  if (const auto stamp = native::stamp_of(descriptor_, name_)) {
    version_ = FileVersion{*stamp, native::inode_of(descriptor_)};
  }
  if (version_ && native::is_at_start(descriptor_)) size_ = version_->bytes;
}

void InputFile::require_version(const std::optional<FileVersion>& expected) const {
  if (expected && version_ != expected) report_change();
  require_unchanged();
}

void InputFile::require_unchanged() const {
  if (version_ && native::stamp_of(descriptor_, name_) != FileStamp(*version_)) report_change();
}

void InputFile::report_change() const {
  throw input_error("{} changed while it was read; run again when nothing is writing to it", name_);
}

u64 InputFile::read(std::span<char> buffer) {
  if (size_) {
    const u64 size = read_at(position_, buffer);
    position_ += size;
    return size;
  }
  if (ended_) return 0;  // macOS shows the end of a named pipe only once
  Stopwatch asked;
  const u64 size = transfer_all(buffer.size(), "read", name_, [&](u64 done, u64 count) {
    if (!version_) wait_for(descriptor_, Direction::input, wants_stop_, asked);
    return native::read(descriptor_, buffer.subspan(done, count));
  });
  if (!version_ && size < buffer.size()) {
    throw_if(wants_stop_);  // Ctrl-C ends a pipe's writer too, which would pass for the end
    ended_ = true;
  }
  require_unchanged();
  return size;
}

u64 InputFile::read_at(u64 offset, std::span<char> buffer) const {
  const u64 size = transfer_all(buffer.size(), "read", name_, [&](u64 done, u64 count) {
    return native::read_at(descriptor_, offset + done, buffer.subspan(done, count));
  });
  require_unchanged();
  return size;
}

OutputFile::OutputFile(const fs::path& path)
    : name_(path == "-" ? "standard output" : path.string()), wants_stop_(StopScope::current()) {
  if (auto stream = native::open_stream(path, wants_stop_)) {
    if (!stream->is_open()) fail("create");
    terminal_ = native::is_terminal(*stream);
    draft_.file = *std::move(stream);
  } else {
    target_ = follow_links(path);
    create_draft();
  }
}

void OutputFile::create_draft() {
  if (!target_.has_filename()) throw file_error("create", name_, EISDIR);
  require_replaceable();
  const fs::path folder = target_.parent_path();
  thread_local std::size_t swept = 0;  // a folder may hold many files, and get many more
  if (std::exchange(swept, hash_value(folder)) != hash_value(folder)) {
    remove_unfinished_outputs(folder);
  }
  Draft draft = native::create_draft(target_);
  if (!draft.file.is_open()) fail("create");
  draft_ = std::move(draft);
}

OutputFile::~OutputFile() {
  if (!is_direct() && draft_.has_name) native::remove(draft_.path);
}

void OutputFile::require_space(u64 bytes) const {
  if (const auto room = is_direct() ? std::nullopt : native::room_for(draft_);
      room && bytes > *room) {
    throw resource_error("cannot write {}: {} of disk space is needed, but only {} is free", name_,
                         format_bytes(bytes), format_bytes(*room));
  }
}

void OutputFile::write(std::string_view bytes) {
  if (is_direct()) {
    const std::string shown = terminal_ ? escape_controls(bytes, "\t\n") : "";
    write_all(draft_.file, name_, terminal_ ? shown : bytes, wants_stop_);
  } else {
    write_at(position_, bytes);
    position_ += bytes.size();
  }
}

void OutputFile::write_at(u64 offset, std::string_view bytes) {
  const u64 written = transfer_all(bytes.size(), "write", name_, [&](u64 done, u64 count) {
    return native::write_at(draft_.file, offset + done, bytes.substr(done, count));
  });
  if (written != bytes.size()) throw file_error("write", name_, EIO);
}

void OutputFile::finish() {
  if (is_direct()) {
    if (draft_.file.is_open() && !native::close(draft_.file.release())) fail("write");
  } else if (!native::sync(draft_.file)) {
    fail("write");
  }
}

void OutputFile::require_replaceable() const {
  if (!target_.empty() && !native::can_replace(target_)) fail("replace");
}

void OutputFile::remove_predecessor() const {
  if (!is_direct() && !native::remove(target_) && errno != ENOENT) fail("replace");
}

void OutputFile::commit() {
  finish();
  if (!is_direct() && !native::put_in_place(draft_, target_)) fail("replace");
}

void OutputFile::fail(std::string_view action) const { throw file_error(action, name_, errno); }

void write_file(const fs::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

void deliver_file(const fs::path& path, std::string_view bytes) {
  const fs::path part = fs::absolute(path) += ".part";
  write_file(part, bytes);
  if (!native::rename(part, path)) {
    const int cause = errno;
    native::remove(part);
    throw file_error("write", path.string(), cause);
  }
}

void append_to_file(const fs::path& path, std::string_view bytes) {
  const std::string name = path.string();
  const Descriptor file = native::open_to_append(path);
  if (!file.is_open()) throw file_error("open", name, errno);
  const auto before = native::stamp_of(file, name);
  try {
    write_all(file, name, bytes);
    if (!native::sync(file)) throw file_error("write", name, errno);
  } catch (const Error&) {
    if (before) native::truncate(file, before->bytes);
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

void rename_file(const fs::path& path, const fs::path& target) {
  if (!native::rename(path, target)) {
    const int cause = errno;
    throw file_error("rename", fmt::format("{} to {}", path.string(), target.string()), cause);
  }
}

void remove_file(const fs::path& path) {
  if (native::remove(path)) return;
  if (const int cause = errno; cause != ENOENT) throw file_error("remove", path.string(), cause);
}

void make_folder(const fs::path& path) {
  std::error_code fault;
  fs::create_directories(path, fault);
  if (fault) throw file_error("create the folder", path.string(), fault);
}

}  // namespace surewarp
