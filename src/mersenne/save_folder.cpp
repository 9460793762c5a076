#include "mersenne/save_folder.hpp"

#include <system_error>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace surewarp::mersenne {
namespace {

namespace fs = std::filesystem;

constexpr int kSavefilesKept = 4;

/// What cannot be deleted only takes room.
void discard(const fs::path& path) {
  std::error_code ignored;
  fs::remove(path, ignored);
}

}  // namespace

SaveFolder::SaveFolder(const fs::path& parent, Method method, u64 exponent)
    : method_(method),
      exponent_(exponent),
      folder_(parent / fmt::format("{}{}", method == Method::prp ? "" : "ll-", exponent)) {
  make_folder(folder_);
  auto lock = try_lock_folder(folder_);
  if (!lock) throw input_error("another process is running this test in {}", folder_.string());
  lock_ = *std::move(lock);
}

SaveFolder::~SaveFolder() { discard(folder_); }  // only if it is empty

fs::path SaveFolder::path_of(u64 iteration) const {
  return folder_ /
         fmt::format("{}-{:09}.{}", exponent_, iteration, method_ == Method::prp ? "prp" : "ll");
}

fs::path SaveFolder::stop_path() const { return folder_ / "stopped-at.txt"; }

std::map<u64, fs::path, std::greater<>> SaveFolder::list() const {
  std::map<u64, fs::path, std::greater<>> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    const std::string stem = entry.path().stem();
    const auto iteration = parse_number<u64>(stem.substr(stem.find('-') + 1));
    if (iteration && entry.path() == path_of(*iteration)) files[*iteration] = entry.path();
  }
  return files;
}

std::optional<Savefile> SaveFolder::load(
    const Job& job, const std::function<bool(const Savefile&)>& confirm) const {
  bool unconfirmed = false;
  for (const auto& [iteration, path] : list()) {
    const std::string bytes = read_file(path, kMaxExponent / 8 + kKiB);
    Savefile savefile;
    try {
      savefile = decode(method_, exponent_, bytes);
      // The CRC does not cover the header, but the name repeats the part that matters.
      if (savefile.iteration != iteration) throw input_error("its iteration is not its name's");
    } catch (const Error& damage) {
      job.notice(fmt::format("setting {} aside: {}", path.string(), damage.what()));
      fs::rename(path, fs::path(path) += ".bad");
      continue;
    }
    if (confirm(savefile)) {
      job.notice(fmt::format("resuming from {}", path.string()));
      return savefile;
    }
    job.notice(fmt::format("passing over {}: it does not give its own res64", path.string()));
    unconfirmed = true;
  }
  if (!unconfirmed) return std::nullopt;
  throw check_error(
      "no savefile in {} gives its own res64; try another device, or remove them to start afresh",
      folder_.string());
}

void SaveFolder::save(const Savefile& savefile) const {
  write_file(path_of(savefile.iteration), encode(method_, exponent_, savefile));
  for (int kept = 0; const auto& [iteration, path] : list()) {
    if (iteration <= savefile.iteration && ++kept > kSavefilesKept) discard(path);
  }
}

u64 SaveFolder::last_stop() const {
  if (!fs::exists(stop_path())) return 0;
  return parse_number<u64>(trim(read_file(stop_path(), kKiB))).value_or(0);
}

void SaveFolder::note_stop(u64 iteration) const {
  write_file(stop_path(), fmt::format("{}\n", iteration));
}

void SaveFolder::clear() const {
  for (const auto& [iteration, path] : list()) discard(path);
  discard(stop_path());
}

}  // namespace surewarp::mersenne
