#pragma once

// What the sources of this folder ask of the system. The folders posix/ and windows/ each define
// all of it. A failed call gives a closed descriptor, false or -1, and leaves its cause in errno.

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

#include "core/os/file.hpp"
#include "core/os/memory.hpp"
#include "core/os/paths.hpp"
#include "surewarp/error.hpp"

namespace surewarp {

/// "cannot {action} {name}: {cause}". A bad path is the user's fault, and the rest the machine's.
[[nodiscard]] Error file_error(std::string_view action, std::string_view name,
                               std::error_code cause);

/// The same for an errno, or for the negative of a code of the system's that has no errno.
[[nodiscard]] Error file_error(std::string_view action, std::string_view name, int cause);

/// Creates a file that must not exist yet, as `native::create_new` does, and holds it.
[[nodiscard]] Descriptor create_held(const std::filesystem::path& path,
                                     const std::filesystem::path& predecessor = {});

/// A fresh hidden name in the folder, by which `remove_unfinished_outputs` knows the file's maker.
[[nodiscard]] std::filesystem::path unfinished_name(const std::filesystem::path& folder);

}  // namespace surewarp

namespace surewarp::native {

// The process.

/// The cores and the memory that the machine and its scheduler leave to this process.
[[nodiscard]] u64 granted_cores();
[[nodiscard]] u64 free_memory();

/// The memory that this process fills now, with and without the pages of mapped files.
struct Resident {
  u64 all = 0;
  u64 anonymous = 0;
};
[[nodiscard]] Resident resident_bytes();

/// Hands back to the system what the allocator has kept for later.
void return_freed_memory();

/// Zeroed pages, huge ones if there are any. Null if the system refuses.
[[nodiscard]] Allocation map_pages(u64 bytes);

/// "PID@HOST".
[[nodiscard]] std::string this_process();

/// `in_child` will run in every child that this process forks.
void on_fork(void (*in_child)());

/// Null if there is none.
[[nodiscard]] void* load_library(const char* name);
[[nodiscard]] void* find_symbol(void* library, const char* name);

// Opening files.

[[nodiscard]] Descriptor open_to_read(const std::filesystem::path& path);

/// Opens a pipe, a device or "-" to write to. Nothing if the path is that of a file, present or
/// not.
[[nodiscard]] std::optional<Descriptor> open_stream(const std::filesystem::path& path,
                                                    const std::function<bool()>& wants_stop);

/// Creates the file if need be, and waits until other processes have ended their appending.
[[nodiscard]] Descriptor open_to_append(const std::filesystem::path& path);

/// Creates a file that must not exist yet. As far as this user may, it gets the owner and the
/// permissions of `predecessor`, if that exists.
[[nodiscard]] Descriptor create_new(const std::filesystem::path& path,
                                    const std::filesystem::path& predecessor);

bool close(int number);

// Open files.

/// Nothing for a pipe or a device. It throws for a folder.
[[nodiscard]] std::optional<FileStamp> stamp_of(const Descriptor& file, std::string_view name);
[[nodiscard]] u64 inode_of(const Descriptor& file);
[[nodiscard]] bool is_at_start(const Descriptor& file);
[[nodiscard]] bool is_terminal(const Descriptor& file);

/// These move at most a GiB, and give the number of bytes. They are to be repeated after EINTR and
/// EAGAIN. A file is used either with offsets or without.
[[nodiscard]] i64 read(const Descriptor& file, std::span<char> buffer);
[[nodiscard]] i64 read_at(const Descriptor& file, u64 offset, std::span<char> buffer);
[[nodiscard]] i64 write(const Descriptor& file, std::string_view bytes);
[[nodiscard]] i64 write_at(const Descriptor& file, u64 offset, std::string_view bytes);

/// Waits at most so long for data, room or the other end's closing.
[[nodiscard]] bool becomes_ready(const Descriptor& file, Direction direction, int milliseconds);

/// Returns once the file would survive a power cut.
[[nodiscard]] bool sync(const Descriptor& file);

void truncate(const Descriptor& file, u64 bytes);

// Replacing files.

/// The file that will replace `target`, in the same folder and held.
[[nodiscard]] Draft create_draft(const std::filesystem::path& target);

/// What this user can still write to the draft's disk; nothing if that does not tell.
[[nodiscard]] std::optional<u64> room_for(const Draft& draft);

/// False if another program keeps the file from being replaced.
[[nodiscard]] bool can_replace(const std::filesystem::path& path);

/// Both replace the target at once and durably. A draft that is in place has no path any more.
[[nodiscard]] bool put_in_place(Draft& draft, const std::filesystem::path& target);
[[nodiscard]] bool rename(const std::filesystem::path& path, const std::filesystem::path& target);

bool remove(const std::filesystem::path& path);

/// A file's name, made equal to the other spellings that its folder takes for the same.
[[nodiscard]] std::string comparable_name(const std::filesystem::path& path);

// Locks, which belong to the open file, so that threads exclude one another too.

/// They cover a byte that no file has, since Windows and SMB bar other readers from locked bytes.
inline constexpr u64 kLockedByte = (u64{1} << 62) - 1;

/// Tells other runs that the file's maker lives, until the file is closed.
void hold(const Descriptor& file);

/// The same without waiting, for a file opened for `Direction::output`. EAGAIN: another holds it.
[[nodiscard]] bool try_to_hold(const Descriptor& file);

/// True also where the file system cannot tell.
[[nodiscard]] bool is_held(const Descriptor& file);

/// Whether another host's lock on the file might not show here.
[[nodiscard]] bool has_local_locks(const Descriptor& file);

/// Creates a file that must not exist yet, and holds it. Where the system can, it has its text from
/// the moment that it exists. On a full disk it may lack the text.
[[nodiscard]] Descriptor create_lock(const std::filesystem::path& path, std::string_view text);

/// Opens a lock or an unfinished output to read, and for `Direction::output` to hold too.
[[nodiscard]] Descriptor open_lock(const std::filesystem::path& path, Direction direction);

/// Whether the path still leads to the open file.
[[nodiscard]] bool is_at(const Descriptor& file, const std::filesystem::path& path);

}  // namespace surewarp::native
