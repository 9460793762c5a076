#include "core/os/paths.hpp"

#include <shlwapi.h>

#include <system_error>

#include "core/os/shared_library.hpp"
#include "core/os/windows/win32.hpp"
#include "core/text.hpp"

namespace surewarp {

namespace fs = std::filesystem;

std::optional<int> descriptor_named_by(const fs::path& path, Direction direction) {
  return path == "-" ? std::optional(static_cast<int>(direction)) : std::nullopt;
}

fs::path follow_links(const fs::path& path) {
  std::error_code fault;
  fs::path place = fs::absolute(path, fault);
  if (!win32::has_attribute(place, FILE_ATTRIBUTE_REPARSE_POINT)) return place;
  std::wstring name(UNICODE_STRING_MAX_CHARS, L'\0');
  name.resize(GetFinalPathNameByHandleW(win32::handle_of(win32::look_at(place)), name.data(),
                                        name.size(), 0));
  // std::filesystem does not know the prefixes of such names.
  if (name.starts_with(LR"(\\?\UNC\)")) return L'\\' + name.substr(7);
  return name.starts_with(LR"(\\?\)") ? fs::path(name.substr(4)) : place;
}

std::optional<FileIdentity> identity_of(const fs::path& path, Direction direction) {
  const fs::path place = follow_links(path);
  if (win32::names_a_device(place)) return std::nullopt;  // a look would use up a pipe
  const Descriptor file = path == "-" ? win32::share(direction) : win32::look_at(place);
  const bool is_future = !file.is_open() && path != "-";
  const auto facts =
      is_future ? win32::facts_of(win32::look_at(place.parent_path())) : win32::facts_of(file);
  if (!facts) return std::nullopt;
  return FileIdentity{facts->dwVolumeSerialNumber,
                      win32::join(facts->nFileIndexHigh, facts->nFileIndexLow),
                      is_future ? native::comparable_name(place) : ""};
}

bool is_write_protected(const fs::path& path) {
  if (win32::has_attribute(path, FILE_ATTRIBUTE_DIRECTORY)) return false;
  return win32::has_attribute(path, FILE_ATTRIBUTE_READONLY) ||
         (!win32::open(path, GENERIC_WRITE).is_open() && errno == EACCES);
}

std::string program_name(const fs::path& path) {
  const bool has_ending = is_same_name(path.extension().string(), ".exe");
  return (has_ending ? path.stem() : path.filename()).string();
}

bool is_same_name(std::string_view name, std::string_view other) {
  return to_lower(name) == to_lower(other);
}

/// Not by FindFirstFile, which also matches the files' short names. Only the last part of the
/// path may be a pattern, as elsewhere on Windows.
std::vector<fs::path> paths_matching(const fs::path& pattern) {
  // Loaded only here, since it brings the libraries of windows and fonts along.
  decltype(PathMatchSpecW)* matches = nullptr;
  SharedLibrary::load("shlwapi.dll").value().bind(matches, "PathMatchSpecW");
  const fs::path folder = pattern.parent_path();
  std::vector<fs::path> paths;
  std::error_code fault;
  for (fs::directory_iterator entry(folder / ".", fault), end; entry != end;
       entry.increment(fault)) {
    const fs::path name = entry->path().filename();
    const bool hidden =
        name.native().starts_with('.') && !pattern.filename().native().starts_with('.');
    if (!hidden && matches(name.c_str(), pattern.filename().c_str()) != 0) {
      paths.push_back(folder / name);
    }
  }
  return paths;
}

std::string native::comparable_name(const fs::path& path) {
  std::wstring name = path.filename().native();
  const auto size = static_cast<int>(name.size());
  LCMapStringW(LOCALE_INVARIANT, LCMAP_LOWERCASE, name.data(), size, name.data(), size);
  return fs::path(name).string();
}

}  // namespace surewarp
