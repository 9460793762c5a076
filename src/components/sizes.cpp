#include "components/sizes.hpp"

#include <array>
#include <atomic>

#include "core/parallel.hpp"
#include "device/host_device.hpp"

namespace surewarp::components {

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

}  // namespace surewarp::components
