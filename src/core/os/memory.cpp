#include "core/os/memory.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/errors.hpp"
#include "core/os/cgroup.hpp"
#include "core/os/native.hpp"
#include "core/text.hpp"

namespace surewarp {
namespace {

thread_local MemoryCap::Limit thread_limit;

u64 held_under_cap() {
  const native::Resident resident = native::resident_bytes();
  const bool is_growth = thread_limit.counts == MemoryCap::Counts::growth;
  const u64 held = is_growth ? resident.anonymous : resident.all;
  return held - std::min(held, thread_limit.held_before);
}

/// No plan counts stacks, small buffers, or what the allocator and huge pages round up.
u64 unplanned_bytes(u64 cap) { return std::min(cap / 8, 32 * kMiB + cap / 64); }

u64 room_under_cap() {
  const u64 cap = thread_limit.bytes;
  return cap == 0 ? kUnlimited : cap - std::min(cap, held_under_cap() + unplanned_bytes(cap));
}

}  // namespace

MemoryCap::MemoryCap(u64 bytes, Counts counts)
    : MemoryCap(
          Limit{bytes, counts,
                bytes > 0 && counts == Counts::growth ? native::resident_bytes().anonymous : 0}) {}

MemoryCap::MemoryCap(const Limit& limit) : binds_(limit.bytes > 0 && thread_limit.bytes == 0) {
  if (binds_) thread_limit = limit;
}

MemoryCap::~MemoryCap() {
  if (binds_) thread_limit = {};
}

MemoryCap::Limit MemoryCap::current() { return thread_limit; }

u64 available_host_memory() {
  if (thread_limit.bytes > 0) native::return_freed_memory();  // or a plan would count it as held
  return std::min(native::free_memory(), room_under_cap());
}

void require_host_memory(u64 bytes, std::string_view purpose) {
  if (bytes > room_under_cap()) native::return_freed_memory();
  if (const u64 room = room_under_cap(); bytes > room) {
    const u64 planned = held_under_cap() + bytes;
    throw resource_error(
        "{} needs {} of memory, but only {} is available of the {} of --memory; raise that to {} "
        "or more",
        purpose, format_bytes(bytes), format_bytes(room), format_bytes(thread_limit.bytes),
        format_bytes(planned + unplanned_bytes(planned + planned / 6)));
  }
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
  } else if (Allocation pages = native::map_pages(bytes)) {
    return pages;
  }
  throw resource_error("out of memory: {} was needed at once, and {} is available",
                       format_bytes(bytes), format_bytes(available_host_memory()));
}

}  // namespace surewarp
