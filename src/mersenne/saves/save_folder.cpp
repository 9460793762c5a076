#include "mersenne/saves/save_folder.hpp"

#include <algorithm>
#include <system_error>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace surewarp::mersenne {
namespace {

namespace fs = std::filesystem;

std::string folder_name(const TestId& test) {
  if (test.method == Method::p_minus_1) return fmt::format("pm1-{}-{}", test.exponent, test.b1);
  return fmt::format("{}{}", test.method == Method::prp ? "" : "ll-", test.exponent);
}

const char* extension(Method method) {
  if (method == Method::p_minus_1) return "pm1";
  return method == Method::prp ? "prp" : "ll";
}

constexpr const char* kStageTwoName = "stage-2.pm1";

std::string read_savefile(const fs::path& path) { return read_file(path, kMaxExponent / 8 + kKiB); }

void set_aside(const Job& job, const fs::path& path, const Error& damage) {
  job.notice(fmt::format("setting {} aside: {}", path.string(), damage.what()));
  fs::rename(path, fs::path(path) += ".bad");
}

}  // namespace

void discard(const fs::path& path) {
  std::error_code ignored;
  fs::remove(path, ignored);
}

SaveFolder::SaveFolder(u64 exponent, const Options& options)
    : test_{options.method, exponent, options.b1},
      kept_(std::max(options.savefiles_kept, 2U)),
      folder_(options.folder / folder_name(test_)) {
  make_folder(folder_);
  auto lock = try_lock_folder(folder_);
  if (!lock) throw input_error("another process is running this test in {}", folder_.string());
  lock_ = *std::move(lock);
  for (const fs::path& each : {folder_, folder_ / "proof"}) remove_unfinished_outputs(each);
}

SaveFolder::~SaveFolder() { discard(folder_); }  // only if it is empty

fs::path SaveFolder::path_of(u64 iteration) const {
  return folder_ / fmt::format("{}-{:09}.{}", test_.exponent, iteration, extension(test_.method));
}

fs::path SaveFolder::path_of(Note note) const {
  return folder_ / (note == Note::stopped_at ? "stopped-at.txt" : "checked-res64.txt");
}

std::vector<SaveFolder::Entry> SaveFolder::list() const {
  std::vector<Entry> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    const std::string stem = entry.path().stem();
    const auto iteration = parse_number<u64>(stem.substr(stem.find('-') + 1));
    if (iteration && entry.path() == path_of(*iteration))
      files.push_back({entry.path(), iteration});
  }
  std::ranges::sort(files, std::greater(), &Entry::iteration);
  if (test_.method == Method::p_minus_1) return files;
  for (const char* age : {"", "-old"}) {
    const fs::path owl =
        folder_.parent_path() / fmt::format("{0}/{0}{1}{2}.owl", test_.exponent, age,
                                            test_.method == Method::prp ? "" : ".ll");
    if (fs::exists(owl)) files.push_back({owl});
  }
  return files;
}

std::optional<Savefile> SaveFolder::load(
    const Job& job, const std::function<bool(const Savefile&)>& confirm) const {
  std::vector<std::pair<Savefile, fs::path>> whole;
  for (const auto& [path, iteration] : list()) {
    const std::string bytes = read_savefile(path);
    try {
      Savefile savefile = decode(test_, bytes);
      // The CRC does not cover the header, but the name repeats the part that matters.
      if (iteration && savefile.iteration != iteration) {
        throw input_error("its iteration is not its name's");
      }
      whole.emplace_back(std::move(savefile), path);
    } catch (const Error& damage) {
      set_aside(job, path, damage);
    }
  }
  std::ranges::stable_sort(whole, std::greater(),
                           [](const auto& each) { return each.first.iteration; });
  for (auto& [savefile, path] : whole) {
    const bool sound = confirm(savefile);
    job.notice(sound ? "resuming from " + path.string()
                     : fmt::format("passing over {}: it fails its check", path.string()));
    if (sound) return std::move(savefile);
  }
  if (whole.empty()) return std::nullopt;
  throw check_error(
      "every savefile of M{} fails its check; try another device, or remove them to start afresh",
      test_.exponent);
}

void SaveFolder::save(const Savefile& savefile) const {
  write_file(path_of(savefile.iteration), encode(test_, savefile));
  for (unsigned kept = 0; const auto& [path, iteration] : list()) {
    if (iteration && iteration <= savefile.iteration && ++kept > kept_) discard(path);
  }
}

std::optional<StageTwoState> SaveFolder::load_stage_two(const Job& job) const {
  const fs::path path = folder_ / kStageTwoName;
  if (!fs::exists(path)) return std::nullopt;
  const std::string bytes = read_savefile(path);
  try {
    StageTwoState state = decode_stage_two(test_, bytes);
    job.notice("resuming from " + path.string());
    return state;
  } catch (const Error& damage) {
    set_aside(job, path, damage);
    return std::nullopt;
  }
}

void SaveFolder::save_stage_two(const StageTwoState& state) const {
  write_file(folder_ / kStageTwoName, encode_stage_two(test_, state));
}

std::optional<u64> SaveFolder::read_note(Note note) const {
  if (!fs::exists(path_of(note))) return std::nullopt;
  return parse_number<u64>(trim(read_file(path_of(note), kKiB)));
}

void SaveFolder::write_note(Note note, u64 value) const {
  write_file(path_of(note), fmt::format("{}\n", value));
}

void SaveFolder::clear() const {
  for (const Entry& entry : list()) {
    discard(entry.path);
    if (entry.path.parent_path() != folder_) discard(entry.path.parent_path());
  }
  for (const Note note : {Note::stopped_at, Note::checked_res64}) discard(path_of(note));
  discard(folder_ / kStageTwoName);
  std::error_code absent;
  for (const auto& residue : fs::directory_iterator(folder_ / "proof", absent)) {
    if (parse_number<u64>(residue.path().filename().string())) discard(residue.path());
  }
  discard(folder_ / "proof");
}

}  // namespace surewarp::mersenne
