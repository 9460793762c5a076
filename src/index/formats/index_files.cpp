#include "index/formats/index_files.hpp"

#include <algorithm>
#include <ranges>
#include <system_error>
#include <utility>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "index/formats/samtools.hpp"
#include "io/output.hpp"

namespace surewarp::index {
namespace {

namespace fs = std::filesystem;

bool same_content(const fs::path& first, const fs::path& second) {
  std::array files{InputFile(first), InputFile(second)};
  std::array parts{std::string(kMiB, '\0'), std::string(kMiB, '\0')};
  while (!parts[0].empty() && parts[0] == parts[1]) {
    for (const u64 i : {0, 1}) parts[i].resize(files[i].read(parts[i]));
  }
  return parts[0] == parts[1];
}

}  // namespace

fs::path Stems::path_of(const FileSpec& file) const {
  fs::path path = file.stem == Stem::prefix ? prefix : fasta;
  if (file.stem == Stem::fasta_without_extension) path = without_fasta_extension(path);
  return path += file.extension;
}

IndexPaths Stems::paths_of(const Formats& formats) const {
  IndexPaths paths;
  for (const FileSpec& file : files_of(formats)) paths[file.extension] = path_of(file);
  return paths;
}

bool Stems::has(const FileSpec& file) const {
  std::error_code unreadable;
  return fs::exists(path_of(file), unreadable);
}

bool Stems::has(const IndexFormat& format) const {
  if (format.told_by.empty()) {
    return std::ranges::any_of(format.files, [&](const FileSpec& file) { return has(file); });
  }
  return std::ranges::all_of(split(format.told_by), [&](std::string_view extension) {
    return has(FileSpec{.extension = extension, .stem = format.files[0].stem});
  });
}

Formats formats_under(const Stems& stems, const Options& options, u64 fasta_files) {
  Formats found;
  const Formats all = all_formats(options);
  for (const IndexFormat& format : std::views::reverse(all)) {
    if (format.id == Format::fai ? fasta_files != 1 : format.id == Format::dict && fasta_files == 0)
      continue;
    if (stems.has(format) && !clashes(format, found)) found.insert(found.begin(), format);
  }
  if (!std::ranges::all_of(found, describes_fasta, &IndexFormat::id)) return found;
  const IndexFormat bwa = bwa_format();
  const bool is_named = stems.prefix != stems.fasta || stems.has(bwa.files[0]);
  if (found.empty() || (is_named && !std::ranges::all_of(options.formats, describes_fasta))) {
    found.insert(found.begin(), bwa);
  }
  return found;
}

IndexFiles::IndexFiles(const Job& job, Stems stems, Formats formats,
                       const std::vector<fs::path>& inputs)
    : job_(job), stems_(std::move(stems)), formats_(std::move(formats)) {
  const fs::path& prefix = stems_.prefix;
  if (const fs::path name = prefix.filename(); name.empty() || name == "." || name == "..") {
    throw input_error(
        "the prefix {} is a folder, where the files would be hidden; add a name, as in -p {}",
        prefix.string(), (prefix / "genome").string());
  }
  if (prefix == "-")
    throw input_error("an index is several files, so it cannot go to standard output");
  const IndexPaths paths = stems_.paths_of(formats_);
  std::vector<fs::path> at_stake = leftovers([&](const IndexFormat& other) {
    return clashes(other, formats_) || paths.contains(other.files.front().extension);
  });
  for (const auto& [extension, path] : paths) at_stake.push_back(path);
  io::check_outputs(inputs, at_stake);
  change_to(formats_);
  lock_ = LockFile::claim(prefix);
}

void IndexFiles::change_to(Formats formats) {
  formats_ = std::move(formats);
  const IndexPaths paths = stems_.paths_of(formats_);
  std::erase_if(files_, [&](const auto& file) { return !paths.contains(file.first); });
  for (const FileSpec& file : files_of(formats_))
    files_.try_emplace(file.extension, paths.at(file.extension));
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
  const IndexPaths replaced = stems_.paths_of(formats_);
  Formats lost;
  for (const IndexFormat& other : all_formats({})) {
    const auto any_written = [&](auto test) { return std::ranges::any_of(formats_, test); };
    if (any_written([&](const IndexFormat& format) { return format.is(other); })) continue;
    // An aligner reads whichever variant of its format it finds, even a part of one.
    const bool is_variant = any_written([&](const IndexFormat& format) {
      return format.id == other.id && format.is_other_variant != other.is_other_variant;
    });
    if ((is_variant || stems_.has(other)) && is_lost(other)) lost.push_back(other);
  }
  std::vector<fs::path> paths;
  for (const FileSpec& file : files_of(lost)) {
    if (!replaced.contains(file.extension) && stems_.has(file)) {
      paths.push_back(stems_.path_of(file));
    }
  }
  return paths;
}

bool IndexFiles::changes_bases_of(const IndexFormat& other) const {
  const auto bases = files_.find(other.files.front().extension);
  if (bases == files_.end()) return false;
  std::error_code unreadable;
  const fs::path earlier = stems_.path_of(other.files.front());
  return !fs::is_regular_file(earlier, unreadable) ||
         !same_content(earlier, bases->second.temporary_path());
}

/// A run may be asked for only some of a format's files, to go with those of another run.
void IndexFiles::warn_of_kept_parts() const {
  for (const IndexFormat& whole : all_formats({})) {
    if (std::ranges::none_of(formats_, [&](const IndexFormat& part) { return part.is(whole); })) {
      continue;
    }
    const auto kept = std::ranges::find_if(whole.files, [&](const FileSpec& file) {
      return !files_.contains(file.extension) && stems_.has(file);
    });
    if (kept == whole.files.end()) continue;
    job_.warn(fmt::format("{} is from an earlier run, and fits only if that had the same input",
                          stems_.path_of(*kept).string()));
  }
}

std::vector<fs::path> IndexFiles::install() {
  const std::vector<fs::path> stale = leftovers([&](const IndexFormat& other) {
    return clashes(other, formats_) || changes_bases_of(other);
  });
  for (const auto& [extension, file] : files_) file.require_replaceable();
  job_.progress("writing", 1, 1);  // the last chance to cancel
  for (const IndexFormat& format : formats_) at(format.files.back().extension).remove_predecessor();
  std::string removed;
  for (const fs::path& path : std::views::reverse(stale)) {
    remove_file(path);
    removed += (removed.empty() ? "" : ", ") + path.string();
  }
  std::vector<fs::path> paths;
  for (const FileSpec& file : files_of(formats_)) {
    at(file.extension).commit();
    paths.push_back(stems_.path_of(file));
  }
  if (!stale.empty()) job_.warn(fmt::format("removed {} of the index that was replaced", removed));
  warn_of_kept_parts();
  return paths;
}

}  // namespace surewarp::index
