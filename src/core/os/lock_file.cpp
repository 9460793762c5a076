// Locks, and unfinished outputs, must outlast nothing but their maker. Each such file names its
// process and host, and the maker holds a kernel lock on it. When that lock is free, the maker is
// dead, provided that it ran on this host or that the file system shares locks between hosts.

#include "core/os/lock_file.hpp"

#include <algorithm>
#include <cerrno>
#include <random>
#include <system_error>

#include "core/errors.hpp"
#include "core/hash.hpp"
#include "core/os/native.hpp"
#include "core/os/process.hpp"
#include "core/text.hpp"

namespace surewarp {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHidden = ".surewarp-";
constexpr std::string_view kLockMark = "surewarp ";

/// The process that a lock file names; nothing if another program made it.
std::optional<std::string> holder_of(const Descriptor& file) {
  std::string text(128, '\0');
  text.resize(std::max<i64>(native::read_at(file, 0, text), 0));
  if (!text.starts_with(kLockMark)) return std::nullopt;
  return std::string(trim(text.substr(kLockMark.size())));
}

/// Removes a lock or an unfinished output if its maker is dead. A file under one of our hidden
/// names is ours whatever it holds; any other lock must name a process of this host.
bool remove_if_abandoned(const fs::path& path) {
  const Descriptor file = native::open_lock(path, Direction::output);
  if (!file.is_open()) return errno == ENOENT;
  const bool hidden = path.filename().string().starts_with(kHidden);
  const std::string maker = path.extension() == ".tmp" ? path.stem().string().substr(kHidden.size())
                                                       : holder_of(file).value_or("");
  const std::string self = native::this_process();
  const bool here = maker.ends_with(self.substr(self.find('@')));
  bool dead = false;
  if (native::try_to_hold(file)) {
    dead = here || (hidden && !native::has_local_locks(file));
  } else if (errno != EAGAIN && here) {  // a file system without locks
    dead =
        !process_exists(parse_number<int>(maker.substr(0, maker.find_first_of("@-"))).value_or(1));
  }
  return dead && (!native::is_at(file, path) || native::remove(path));
}

fs::path claim_of(const fs::path& place) {
  return place.parent_path() /
         fmt::format("{}{:08x}.lock", kHidden, crc32(native::comparable_name(place)));
}

}  // namespace

Descriptor create_held(const fs::path& path, const fs::path& predecessor) {
  for (;;) {
    Descriptor file = native::create_new(path, predecessor);
    if (!file.is_open()) return file;
    native::hold(file);
    // Until it was held, another run could take it for abandoned.
    if (native::is_at(file, path)) return file;
  }
}

fs::path unfinished_name(const fs::path& folder) {
  std::string maker = native::this_process();
  maker.insert(maker.find('@'), fmt::format("-{:08x}", std::random_device()()));
  return folder / fmt::format("{}{}.tmp", kHidden, maker);
}

void remove_unfinished_outputs(const fs::path& folder) {
  std::error_code fault;
  for (fs::directory_iterator entry(folder, fault), end; entry != end; entry.increment(fault)) {
    const fs::path& path = entry->path();
    if (path.filename().string().starts_with(kHidden) &&
        (path.extension() == ".tmp" || path.extension() == ".lock")) {
      remove_if_abandoned(path);
    }
  }
}

std::unique_ptr<LockFile> LockFile::try_acquire(const fs::path& path) {
  const fs::path place = fs::absolute(path);
  do {
    Descriptor file =
        native::create_lock(place, fmt::format("{}{}\n", kLockMark, native::this_process()));
    if (file.is_open()) return std::make_unique<LockFile>(place, std::move(file));
    if (const int cause = errno; cause != EEXIST) {
      throw file_error("create a file in", place.parent_path().string(), cause);
    }
  } while (remove_if_abandoned(place));
  return nullptr;
}

std::unique_ptr<LockFile> LockFile::claim(const fs::path& place) {
  const fs::path path = claim_of(place);
  if (auto lock = try_acquire(path)) return lock;
  const auto holder = holder_of(native::open_lock(path, Direction::input));
  throw input_error("another process{} is working on {}; wait for it, or remove {} if it has ended",
                    holder ? " (" + *holder + ")" : "", place.string(), path.string());
}

bool LockFile::is_claimed(const fs::path& place) {
  const Descriptor file = native::open_lock(claim_of(place), Direction::input);
  return file.is_open() ? native::is_held(file) : errno == EACCES;
}

LockFile::~LockFile() {
  if (native::is_at(descriptor_, path_)) native::remove(path_);
}

}  // namespace surewarp
