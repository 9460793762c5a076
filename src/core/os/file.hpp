#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "core/integers.hpp"

namespace surewarp {

/// The memory of an array of plain values.
template <class Range>
[[nodiscard]] std::string_view bytes_of(const Range& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(*values.data())};
}

template <class Range>
[[nodiscard]] std::span<char> writable_bytes_of(Range&& values) {
  return {reinterpret_cast<char*>(values.data()), values.size() * sizeof(*values.data())};
}

/// How much a read should take, to cost little beside its copying and yet stay in the cache.
[[nodiscard]] u64 preferred_read_bytes();

/// An open file, closed with its owner. Of a handle on Windows, only 32 bits count.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

/// Differs once a regular file has been written to.
struct FileStamp {
  u64 bytes = 0;
  i64 modified = 0;  ///< in the system's own ticks

  bool operator==(const FileStamp&) const = default;
};

/// Differs also once it has been replaced.
struct FileVersion : FileStamp {
  u64 inode = 0;

  bool operator==(const FileVersion&) const = default;
};

/// A file that is being written, to replace another.
struct Draft {
  std::filesystem::path path;  ///< by which this process can read it
  Descriptor file;
  bool has_name = true;  ///< in its folder, from which it must be removed if it is given up
};

/// A file or pipe to read. The path "-" is standard input. A read throws if the file has changed
/// since it was opened, or if the user asks to stop while a pipe is read.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  [[nodiscard]] const std::string& name() const { return name_; }

  /// The size of a regular file, which `read_at` can then read from any thread.
  [[nodiscard]] std::optional<u64> size() const { return size_; }

  /// Nothing for a pipe or a device.
  [[nodiscard]] std::optional<FileVersion> version() const { return version_; }
  void require_version(const std::optional<FileVersion>& expected) const;

  /// Both fill `buffer` unless the file ends first, and return the number of bytes read.
  u64 read(std::span<char> buffer);
  u64 read_at(u64 offset, std::span<char> buffer) const;

 private:
  void require_unchanged() const;
  [[noreturn]] void report_change() const;

  std::string name_;
  Descriptor descriptor_;
  std::optional<u64> size_;
  std::optional<FileVersion> version_;
  u64 position_ = 0;
  bool ended_ = false;
  std::function<bool()> wants_stop_;
};

/// A file that appears whole or not at all: it is written without a name, or else under a hidden
/// one, and `commit` puts it in place with the permissions and owner of the file that it replaces.
/// Pipes, devices, "-" and open descriptors (/dev/stdout, /dev/fd/N) are written directly; on a
/// terminal, control characters are escaped.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Refuses at once if the disk cannot take `bytes` more.
  void require_space(u64 bytes) const;

  void write(std::string_view bytes);

  /// For files whose parts are not made in order. It does not move the place where `write` goes on.
  void write_at(u64 offset, std::string_view bytes);

  /// Puts the bytes on the disk, but not yet in place.
  void finish();

  /// Where this process can read the bytes until the commit; empty when writing directly.
  [[nodiscard]] const std::filesystem::path& temporary_path() const { return draft_.path; }

  /// Refuses if another program keeps the predecessor open, which on Windows bars the commit.
  void require_replaceable() const;

  /// Removes the file that this one will replace, for a set of files that must never be mixed.
  void remove_predecessor() const;

  void commit();

 private:
  void create_draft();
  [[nodiscard]] bool is_direct() const { return draft_.path.empty(); }
  [[noreturn]] void fail(std::string_view action) const;

  std::string name_;
  std::filesystem::path target_;
  Draft draft_;  // with no path when writing directly, and after the commit
  u64 position_ = 0;
  bool terminal_ = false;
  std::function<bool()> wants_stop_;
};

/// Deletes the unfinished outputs and the locks that killed runs left in a folder, and none of a
/// living run. `OutputFile` does so for the folder that it writes to.
void remove_unfinished_outputs(const std::filesystem::path& folder);

/// Replaces a file's content durably.
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// The same, by a rename from NAME.part, for a folder that another program watches for renames.
void deliver_file(const std::filesystem::path& path, std::string_view bytes);

/// Adds to the end of a file, durably, and all of `bytes` or none.
void append_to_file(const std::filesystem::path& path, std::string_view bytes);

/// The whole of a file, unless it is longer than `max_bytes`.
[[nodiscard]] std::string read_file(const std::filesystem::path& path, u64 max_bytes);

/// Both wait a little for a program that has the file open, as virus scanners do on Windows.
/// Removing a file that is not there is no fault.
void rename_file(const std::filesystem::path& path, const std::filesystem::path& target);
void remove_file(const std::filesystem::path& path);

/// Creates the folder and its parents, unless they exist.
void make_folder(const std::filesystem::path& path);

}  // namespace surewarp
