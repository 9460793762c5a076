#include "index/formats/index_files.hpp"

#include <algorithm>
#include <ranges>
#include <system_error>
#include <utility>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "io/output.hpp"

namespace surewarp::index {
namespace {

namespace fs = std::filesystem;

fs::path path_of(fs::path prefix, std::string_view extension) { return prefix += extension; }

bool is_there(const fs::path& prefix, std::string_view extension) {
  std::error_code unreadable;
  return fs::exists(path_of(prefix, extension), unreadable);
}

bool is_there(const fs::path& prefix, const IndexFormat& format) {
  return std::ranges::all_of(split(format.told_by), [&](std::string_view extension) {
    return is_there(prefix, extension);
  });
}

bool same_content(const fs::path& first, const fs::path& second) {
  std::array files{InputFile(first), InputFile(second)};
  std::array parts{std::string(kMiB, '\0'), std::string(kMiB, '\0')};
  while (!parts[0].empty() && parts[0] == parts[1]) {
    for (const u64 i : {0, 1}) parts[i].resize(files[i].read(parts[i]));
  }
  return parts[0] == parts[1];
}

}  // namespace

Formats formats_under(const fs::path& prefix) {
  Formats found;
  for (const IndexFormat* format : std::views::reverse(kAllFormats)) {
    if (is_there(prefix, *format) && !clashes(*format, found)) found.push_back(format);
  }
  return found.empty() ? Formats{&bwa_format} : found;
}

IndexPaths paths_of(const fs::path& prefix, const Formats& formats) {
  IndexPaths paths;
  for (const FileSpec& file : files_of(formats))
    paths[file.extension] = path_of(prefix, file.extension);
  return paths;
}

IndexFiles::IndexFiles(const Job& job, fs::path prefix, Formats formats,
                       const std::vector<fs::path>& inputs)
    : job_(job), prefix_(std::move(prefix)), formats_(std::move(formats)) {
  if (const fs::path name = prefix_.filename(); name.empty() || name == "." || name == "..") {
    throw input_error(
        "the prefix {} is a folder, where the files would be hidden; add a name, as in -p {}",
        prefix_.string(), (prefix_ / "genome").string());
  }
  if (prefix_ == "-")
    throw input_error("an index is several files, so it cannot go to standard output");
  const IndexPaths paths = paths_of(prefix_, formats_);
  std::vector<fs::path> at_stake = leftovers([](const IndexFormat& /*other*/) { return true; });
  for (const auto& [extension, path] : paths) at_stake.push_back(path);
  io::check_outputs(inputs, at_stake);
  for (const FileSpec& file : files_of(formats_))
    files_.try_emplace(file.extension, paths.at(file.extension));
  lock_ = LockFile::claim(prefix_);
}

IndexPaths IndexFiles::finish() {
  IndexPaths paths;
  for (auto& [extension, file] : files_) {
    file.finish();
    paths[extension] = file.temporary_path();
  }
  return paths;
}

std::vector<fs::path> IndexFiles::leftovers(
    const std::function<bool(const IndexFormat&)>& is_lost) const {
  const IndexPaths replaced = paths_of(prefix_, formats_);
  Formats lost;
  for (const IndexFormat* other : kAllFormats) {
    if (std::ranges::count(formats_, other) > 0) continue;
    // An aligner reads whichever variant of its format it finds, even a part of one.
    const bool is_variant = std::ranges::count(formats_, other->id, &IndexFormat::id) > 0;
    if ((is_variant || is_there(prefix_, *other)) && is_lost(*other)) lost.push_back(other);
  }
  std::vector<fs::path> paths;
  for (const FileSpec& file : files_of(lost)) {
    if (!replaced.contains(file.extension) && is_there(prefix_, file.extension)) {
      paths.push_back(path_of(prefix_, file.extension));
    }
  }
  return paths;
}

bool IndexFiles::changes_bases_of(const IndexFormat& other) const {
  const auto bases = files_.find(other.files.front().extension);
  if (bases == files_.end()) return false;
  std::error_code unreadable;
  const fs::path earlier = path_of(prefix_, bases->first);
  return !fs::is_regular_file(earlier, unreadable) ||
         !same_content(earlier, bases->second.temporary_path());
}

std::vector<fs::path> IndexFiles::install() {
  const std::vector<fs::path> stale = leftovers([&](const IndexFormat& other) {
    return clashes(other, formats_) || changes_bases_of(other);
  });
  job_.progress("writing", 1, 1);  // the last chance to cancel
  for (const IndexFormat* format : formats_)
    at(format->files.back().extension).remove_predecessor();
  std::string removed;
  for (const fs::path& path : std::views::reverse(stale)) {
    std::error_code fault;
    fs::remove(path, fault);
    if (fault) throw resource_error("cannot remove {}: {}", path.string(), fault.message());
    removed += (removed.empty() ? "" : ", ") + path.string();
  }
  std::vector<fs::path> paths;
  for (const FileSpec& file : files_of(formats_)) {
    at(file.extension).commit();
    paths.push_back(path_of(prefix_, file.extension));
  }
  if (!stale.empty()) job_.warn(fmt::format("removed {} of the index that was replaced", removed));
  return paths;
}

}  // namespace surewarp::index
