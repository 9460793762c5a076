#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <mutex>

#include "components/solve/solve.hpp"
#include "core/parallel.hpp"
#include "device/host_device.hpp"

namespace surewarp::components {
namespace {

Array<u32> count_sizes(unsigned threads, std::span<const u32> labels, u64 components) {
  struct Tally {
    u32 label;
    u32 count;
  };
  auto sizes = host_array<u32>(components);
  const auto hand_in = [&](Tally tally) {
    if (tally.count == 0) return;
    std::atomic_ref(sizes[tally.label]).fetch_add(tally.count, std::memory_order_relaxed);
  };
  parallel_ranges(threads, labels.size(), 128 * kKiB, [&](u64 begin, u64 end) {
    // A small cache keeps threads from fighting over a large component's counter, and gives the
    // other counters time to arrive from memory.
    std::array<Tally, 256> recent{};
    for (const u32 label : labels.subspan(begin, end - begin)) {
      Tally& tally = recent[label % recent.size()];
      if (tally.label != label) {
        prefetch(&sizes[label]);
        hand_in(std::exchange(tally, {label, 0}));
      }
      ++tally.count;
    }
    for (const Tally tally : recent) hand_in(tally);
  });
  return sizes;
}

}  // namespace

u32 measure_sizes(unsigned threads, Result& result) {
  const auto sizes =
      count_sizes(threads, {result.labels.get(), result.vertices}, result.components);
  std::mutex mutex;
  std::map<u64, u64, std::greater<>> counts;
  parallel_ranges(threads, sizes.size(), 128 * kKiB, [&](u64 begin, u64 end) {
    std::array<u32, 256> small{};
    std::vector<u32> large;
    for (const u32 size : sizes.span().subspan(begin, end - begin)) {
      if (size < small.size()) {
        ++small[size];
      } else {
        large.push_back(size);
      }
    }
    const std::scoped_lock lock(mutex);
    for (const u32 size : large) ++counts[size];
    for (u64 size = 0; size < small.size(); ++size) {
      if (small[size] > 0) counts[size] += small[size];
    }
  });
  for (const auto& [size, count] : counts) result.sizes.push_back({size, count});
  result.largest = counts.empty() ? 0 : counts.begin()->first;
  result.singletons = counts[1];
  return static_cast<u32>(std::ranges::find(sizes.span(), result.largest) - sizes.span().begin());
}

}  // namespace surewarp::components
