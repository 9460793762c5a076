#include "core/os/cgroup.hpp"

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

#include "core/text.hpp"

namespace surewarp {
namespace {

namespace fs = std::filesystem;

/// The folders of this process's groups under a controller, and of their ancestors. A container
/// that sees only its own group finds it at the top.
std::vector<fs::path> group_folders(const fs::path& root, std::string_view controller) {
  std::vector<fs::path> folders;
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is "id:controllers:path", and version 2 names no controllers.
  for (std::string id, names, path; std::getline(groups, id, ':') &&
                                    std::getline(groups, names, ':') &&
                                    std::getline(groups, path);) {
    if (!names.empty() && std::ranges::count(split(names, ","), controller) == 0) continue;
    folders.push_back(root / "sys/fs/cgroup" / (names.empty() ? "" : controller));
    for (const std::string_view part : split(path, "/")) folders.push_back(folders.back() / part);
  }
  return folders;
}

}  // namespace

std::optional<u64> kernel_figure(const fs::path& path, std::string_view key) {
  std::ifstream file(path);
  std::string word;
  while (!key.empty() && file >> word && word != key) {
  }
  return file >> word ? parse_number<u64>(word) : std::nullopt;
}

u64 cgroup_memory_room(const fs::path& root) {
  u64 room = kUnlimited;
  for (const fs::path& folder : group_folders(root, "memory")) {
    // The rest of a group's use is file cache, which the kernel gives up on demand.
    const auto apply = [&](const char* limit_file, const char* anonymous, const char* shared) {
      const auto limit = kernel_figure(folder / limit_file);
      if (!limit || *limit >> 62 != 0) return;  // version 1 writes "none" as nearly 2^63
      const u64 held = kernel_figure(folder / "memory.stat", anonymous).value_or(0) +
                       kernel_figure(folder / "memory.stat", shared).value_or(0);
      room = std::min(room, *limit - std::min(*limit, held));
    };
    apply("memory.max", "anon", "shmem");
    apply("memory.limit_in_bytes", "total_rss", "total_shmem");
  }
  return room;
}

u64 cgroup_cores(const fs::path& root) {
  u64 cores = kUnlimited;
  for (const fs::path& folder : group_folders(root, "cpu")) {
    i64 quota = 0;  // "max" and -1 mean none
    i64 period = 0;
    std::ifstream(folder / "cpu.max") >> quota >> period;
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
    if (quota > 0 && period > 0) cores = std::min(cores, divide_up(quota, period));
  }
  return cores;
}

}  // namespace surewarp
