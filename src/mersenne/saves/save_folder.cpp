#include "mersenne/saves/save_folder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <system_error>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace surewarp::mersenne {
namespace {

namespace fs = std::filesystem;

const char* extension(Work work) {
  switch (work) {
    case Work::prp:
      return "prp";
    case Work::lucas_lehmer:
      return "ll";
    case Work::p_minus_1:
      return "pm1";
    case Work::certificate:
      break;
  }
  return "cert";
}

std::string folder_name(const TestId& test) {
  if (test.work == Work::prp) return std::to_string(test.exponent);
  const std::string name = fmt::format("{}-{}", extension(test.work), test.exponent);
  return test.work == Work::p_minus_1 ? fmt::format("{}-{}", name, test.b1) : name;
}

/// A test that has begun to keep residues beside its savefiles goes on there, or it would lose
/// them.
fs::path residue_folder_of(const TestId& test, const Options& options) {
  const fs::path beside = options.folder / folder_name(test) / "proof";
  const bool moved = test.work == Work::prp && !options.residue_folder.empty() &&
                     (!fs::exists(beside) || fs::is_empty(beside));
  return moved ? options.residue_folder / folder_name(test) / "proof" : beside;
}

std::string savefile_name(const TestId& test, u64 iteration) {
  return fmt::format("{}-{:09}.{}", test.exponent, iteration, extension(test.work));
}

/// Nothing unless it is one of the test's numbered savefiles.
std::optional<u64> iteration_in_name(const TestId& test, const fs::path& path) {
  const std::string stem = path.stem().string();
  const auto iteration = parse_number<u64>(stem.substr(stem.find('-') + 1));
  return iteration && path.filename() == savefile_name(test, *iteration) ? iteration : std::nullopt;
}

std::vector<fs::path> residues_in(const fs::path& folder) {
  std::vector<fs::path> residues;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder, absent)) {
    if (parse_number<u64>(entry.path().filename().string())) residues.push_back(entry.path());
  }
  return residues;
}

constexpr const char* kStageTwoName = "stage-2.pm1";
constexpr const char* kUncheckedName = "unchecked.span";

std::string read_savefile(const fs::path& path) { return read_file(path, kMaxExponent / 4 + kKiB); }

void set_aside(const Job& job, const fs::path& path, const Error& damage) {
  job.warn(fmt::format("setting {} aside: {}", path.string(), damage.what()));
  rename_file(path, fs::path(path) += ".bad");
}

}  // namespace

void discard(const fs::path& path) {
  std::error_code ignored;
  fs::remove(path, ignored);
}

TestId test_id(u64 exponent, const Options& options) {
  if (options.method == Method::p_minus_1) return {Work::p_minus_1, exponent, options.b1};
  return {options.method == Method::prp ? Work::prp : Work::lucas_lehmer, exponent};
}

StoredWork stored_work(u64 exponent, const Options& options) {
  const TestId test = test_id(exponent, options);
  StoredWork stored;
  std::error_code gone;
  for (const auto& entry : fs::directory_iterator(options.folder / folder_name(test), gone)) {
    stored.iteration = std::max(stored.iteration, iteration_in_name(test, entry).value_or(0));
  }
  for (const fs::path& residue : residues_in(residue_folder_of(test, options))) {
    if (const u64 bytes = fs::file_size(residue, gone); !gone) stored.residue_bytes += bytes;
  }
  return stored;
}

SaveFolder::SaveFolder(const TestId& test, const Options& options)
    : test_(test),
      kept_(std::max(options.savefiles_kept, 2U)),
      folder_(options.folder / folder_name(test_)),
      residue_folder_(residue_folder_of(test_, options)) {
  make_folder(options.folder);
  lock_ = LockFile::claim(folder_);
  make_folder(folder_);
  make_folder(residue_folder_.parent_path());
  for (const fs::path& each : {folder_, residue_folder_}) remove_unfinished_outputs(each);
}

SaveFolder::~SaveFolder() {
  for (const fs::path& each : {residue_folder_.parent_path(), folder_}) discard(each);  // if empty
}

fs::path SaveFolder::path_of(u64 iteration) const {
  return folder_ / savefile_name(test_, iteration);
}

fs::path SaveFolder::path_of(Note note) const {
  return folder_ / (note == Note::stopped_at ? "stopped-at.txt" : "checked-res64.txt");
}

std::vector<SaveFolder::Entry> SaveFolder::list() const {
  std::vector<Entry> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    if (const auto iteration = iteration_in_name(test_, entry)) files.push_back({entry, iteration});
  }
  std::ranges::sort(files, std::greater(), &Entry::iteration);
  if (test_.work != Work::prp && test_.work != Work::lucas_lehmer) return files;
  for (const char* age : {"", "-old"}) {
    const fs::path owl =
        folder_.parent_path() /
        fmt::format("{0}/{0}{1}{2}.owl", test_.exponent, age, test_.work == Work::prp ? "" : ".ll");
    if (fs::exists(owl)) files.push_back({owl});
  }
  return files;
}

std::optional<Savefile> SaveFolder::load(
    const Job& job, const std::function<bool(const Savefile&)>& confirm) const {
  std::vector<Entry> whole;  // without their residues, which would fill memory
  for (const auto& [path, iteration] : list()) {
    const std::string bytes = read_savefile(path);
    try {
      const Savefile savefile = decode(test_, bytes);
      // The CRC does not cover the header, but the name repeats the part that matters.
      if (iteration && savefile.iteration != iteration) {
        throw input_error("its iteration is not its name's");
      }
      whole.push_back({path, savefile.iteration});
    } catch (const Error& damage) {
      set_aside(job, path, damage);
    }
  }
  std::ranges::stable_sort(whole, std::greater(), &Entry::iteration);
  for (const Entry& entry : whole) {
    Savefile savefile = decode(test_, read_savefile(entry.path));
    if (confirm(savefile)) {
      job.notice("resuming from " + entry.path.string());
      return savefile;
    }
    job.warn(fmt::format("passing over {}: it fails its check", entry.path.string()));
  }
  if (whole.empty()) return std::nullopt;
  throw check_error(
      "every savefile of M{} fails its check; try another device, or remove them to start afresh",
      test_.exponent);
}

void SaveFolder::save(const Savefile& savefile) const {
  write_file(path_of(savefile.iteration), encode(test_, savefile));
  discard_unchecked();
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

std::optional<State> SaveFolder::load_unchecked(const std::string& origin) const try {
  return decode_unchecked(test_.exponent, origin, read_savefile(folder_ / kUncheckedName));
} catch (const Error& error) {
  if (error.kind() != ErrorKind::input) throw;
  return std::nullopt;
}

void SaveFolder::save_unchecked(const std::string& origin, const State& state) const {
  write_file(folder_ / kUncheckedName, encode_unchecked(test_.exponent, origin, state));
}

void SaveFolder::discard_unchecked() const {
  discard(folder_ / kUncheckedName);
  // PRPLL would prefer this one of its own to any later savefile.
  discard(folder_ / fmt::format("{}-unverified.{}", test_.exponent, extension(test_.work)));
}

std::vector<u64> SaveFolder::read_note(Note note) const {
  const std::string text = fs::exists(path_of(note)) ? read_file(path_of(note), kKiB) : "";
  std::vector<u64> values;
  for (const std::string_view word : split(text)) {
    if (const auto value = parse_number<u64>(word)) values.push_back(*value);
  }
  return values;
}

void SaveFolder::write_note(Note note, const std::vector<u64>& values) const {
  write_file(path_of(note), fmt::format("{}\n", fmt::join(values, "\n")));
}

void SaveFolder::clear() const {
  discard_unchecked();
  for (const Entry& entry : list()) {
    discard(entry.path);
    if (entry.path.parent_path() != folder_) discard(entry.path.parent_path());
  }
  for (const Note note : {Note::stopped_at, Note::checked_res64}) discard(path_of(note));
  discard(folder_ / kStageTwoName);
  for (const fs::path& residue : residues_in(residue_folder_)) discard(residue);
  for (const fs::path& each : {residue_folder_, folder_ / "proof"}) discard(each);
}

}  // namespace surewarp::mersenne
