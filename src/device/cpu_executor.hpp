#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "core/os/memory.hpp"
#include "core/parallel.hpp"
#include "device/host_device.hpp"
#include "device/sort_buffers.hpp"

namespace surewarp {

/// Runs write-once algorithms on the host's cores. `CudaExecutor` has the same members, and this
/// class documents them.
class CpuExecutor {
 public:
  /// All threads call `poll` every few milliseconds of work. It may throw, to stop a long step.
  explicit CpuExecutor(
      unsigned threads, std::function<void()> poll = [] {})
      : threads_(threads), poll_(std::move(poll)) {}

  [[nodiscard]] unsigned threads() const { return threads_; }

  /// The content is unspecified.
  template <class T>
  [[nodiscard]] Array<T> allocate(u64 size) const {
    return host_array<T>(size);
  }

  /// Host values as items can read them: the very memory here, a copy in `storage` on a GPU.
  template <class T>
  const T* share(const T* values, u64 /*size*/, Array<T>& /*storage*/) const {
    return values;
  }

  template <class T>
  void download(T* host, const T* values, u64 size) const {
    parallel_ranges(threads_, size, kMiB, [&](u64 begin, u64 end) {
      std::copy(values + begin, values + end, host + begin);
    });
  }

  /// Calls `item(0)` to `item(count - 1)` in any order. `what` names the step in errors.
  template <class Item>
  void for_each(const char* /*what*/, u64 count, Item item) const {
    parallel_ranges(threads_, count, kGrain, [&](u64 begin, u64 end) {
      poll_();
      const Item local = item;  // its captures can then stay in registers
      for (u64 i = begin; i < end; ++i) local(i);
    });
  }

  /// Gathers members of a set, in any order. Bit b of `mask(w)` says whether 32 w + b is one, and
  /// `emit(slot, member)` stores it. Returns their number; beyond `capacity` none is emitted.
  template <class Mask, class Emit>
  u64 collect(const char* /*what*/, u64 words, u64 capacity, Mask mask, Emit emit) const {
    std::atomic<u64> total{0};
    parallel_ranges(threads_, words, kGrain, [&](u64 begin, u64 end) {
      poll_();
      std::vector<u32> masks(end - begin);
      u64 count = 0;
      for (u64 word = begin; word < end; ++word)
        count += count_ones(masks[word - begin] = mask(word));
      u64 slot = total.fetch_add(count);
      if (slot + count > capacity) return;
      for (u64 word = begin; word < end; ++word) {
        for (u32 bits = masks[word - begin]; bits != 0; bits &= bits - 1) {
          emit(slot++, word * 32 + trailing_zeros(bits));
        }
      }
    });
    return total;
  }

  /// Writes the positions of the non-zero flags in ascending order, and returns their number.
  u64 select_flagged(const u8* flags, u64 count, u32* positions) const;

  /// Sorts by the keys' bits [low_bit, high_bit), leaving equal keys in any order.
  void sort_pairs(SortBuffers& buffers, u64 count, int low_bit, int high_bit) const;

  /// Sorts within each run of items that have the same `group`. The groups ascend, and `less`
  /// orders by group first. `spare` has room for each item and a byte more.
  template <class Item, class Less>
  void sort_groups(Item* items, u64 count, Less less, void* spare) const {
    std::mutex mutex;
    std::vector<std::pair<Item*, Item*>> shares;
    parallel_ranges(threads_, count, kGrain / 4, [&](u64 begin, u64 end) {
      // All shares are cut, at the ends of groups, before any thread moves an item.
      const auto by_group = [](const Item& a, const Item& b) { return a.group < b.group; };
      const auto cut = [&](u64 i) {
        return i == 0 ? items : std::upper_bound(items + i, items + count, items[i - 1], by_group);
      };
      const std::pair share{cut(begin), cut(end)};
      const std::scoped_lock lock(mutex);
      if (share.first != share.second) shares.push_back(share);
    });
    const auto is_small = [](const auto& share) {
      return static_cast<u64>(share.second - share.first) < 16 * kGrain;
    };
    parallel_tasks(threads_, shares.size(), [&](u64 i) {
      poll_();
      if (is_small(shares[i])) sort_each_group(shares[i], less);
    });
    const auto polling_less = [&](const Item& a, const Item& b) {
      thread_local u32 comparisons = 0;
      if (++comparisons % kGrain == 0) poll_();
      return less(a, b);
    };
    for (const auto& share : shares) {
      if (is_small(share)) continue;
      merge_sort(share.first, share.second - share.first, polling_less, static_cast<Item*>(spare));
    }
  }

 private:
  static constexpr u64 kGrain = 16 * kKiB;

  template <class Item, class Less>
  static void sort_each_group(std::pair<Item*, Item*> share, Less less) {
    for (Item* first = share.first; first != share.second;) {
      Item* last = std::find_if(first, share.second,
                                [&](const Item& item) { return item.group != first->group; });
      std::sort(first, last, less);
      first = last;
    }
  }

  /// For groups too large to leave to one thread.
  template <class Item, class Less>
  void merge_sort(Item* items, u64 count, Less less, Item* spare) const {
    u64 run = divide_up(count, threads_);
    parallel_ranges(threads_, count, run, [&](u64 begin, u64 end) {
      sort_each_group<Item>({items + begin, items + end}, less);
    });
    for (; run < count; run *= 2) {
      parallel_ranges(threads_, count, 2 * run, [&](u64 begin, u64 end) {
        Item* middle = items + std::min(begin + run, end);
        Item* merged = std::merge(items + begin, middle, middle, items + end, spare + begin, less);
        std::copy(spare + begin, merged, items + begin);
      });
    }
  }

  unsigned threads_;
  std::function<void()> poll_;
};

}  // namespace surewarp
