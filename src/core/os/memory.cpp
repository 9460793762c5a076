#include "core/os/memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace surewarp {
namespace {

constexpr u64 kUnlimited = std::numeric_limits<u64>::max();

/// The number that follows `key` in one of the kernel's files; with no key, its first word.
std::optional<u64> kernel_figure(const std::filesystem::path& path, std::string_view key = {}) {
  std::ifstream file(path);
  std::string word;
  while (!key.empty() && file >> word && word != key) {
  }
  return file >> word ? parse_number<u64>(word) : std::nullopt;
}

u64 room_under(u64 limit, u64 used) { return limit - std::min(limit, used); }

/// Schedulers and containers limit memory by cgroup, which /proc/meminfo does not show.
u64 room_in_cgroup() {
  std::ifstream groups("/proc/self/cgroup");
  u64 room = kUnlimited;
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    for (std::filesystem::path group = line.substr(4);; group = group.parent_path()) {
      const auto folder = "/sys/fs/cgroup" / group;
      if (const auto limit = kernel_figure(folder / "memory.max")) {
        // The rest of its use is file cache, which the kernel gives up on demand.
        const u64 held = kernel_figure(folder / "memory.stat", "anon").value_or(0) +
                         kernel_figure(folder / "memory.stat", "shmem").value_or(0);
        room = std::min(room, room_under(*limit, held));
      }
      if (group.empty()) break;
    }
  }
  return room;
}

u64 room_in_address_space() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return kUnlimited;
  const u64 mapped = kernel_figure("/proc/self/statm").value_or(0) * getpagesize();
  return room_under(limit.rlim_cur, mapped);
}

}  // namespace

u64 available_host_memory() {
  const auto free_kib = kernel_figure("/proc/meminfo", "MemAvailable:");
  return std::min(
      {free_kib ? *free_kib * kKiB : kUnlimited, room_in_cgroup(), room_in_address_space()});
}

void require_host_memory(u64 bytes, std::string_view purpose) {
  if (bytes < 16 * kMiB) return;  // asking the kernel would cost more than such a job
  if (const u64 available = available_host_memory(); bytes > available) {
    throw resource_error("{} needs {} of memory, but only {} is available", purpose,
                         format_bytes(bytes), format_bytes(available));
  }
}

Allocation allocate_host(u64 bytes) {
  constexpr u64 kHugePage = 2 * kMiB;
  if (bytes < kHugePage) {
    // NOLINTNEXTLINE(*-no-malloc): zeroed, and visible to AddressSanitizer
    if (void* memory = std::calloc(std::max<u64>(bytes, 1), 1)) return {memory, std::free};
  } else {
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory != MAP_FAILED) {
      madvise(memory, bytes, MADV_HUGEPAGE);  // only a hint
      return {memory, [bytes](void* mapping) { munmap(mapping, bytes); }};
    }
  }
  throw resource_error("out of memory: {} was needed at once, and {} is available",
                       format_bytes(bytes), format_bytes(available_host_memory()));
}

}  // namespace surewarp
