#pragma once

#include <cstring>

#include "device/cuda/executor.cuh"
#include "scan/piece.hpp"

// How the blocks of one launch pass totals to one another. Each function is called by a whole warp.
namespace surewarp::scan {

using cuda::kFullWarp;
using cuda::kWarpSize;

/// A polled value has a memory sector to itself, so that polls do not queue. Each word holds
/// half of the value and a tag, so a value is whole when its tags agree, and needs no fence.
struct alignas(32) Status {
  cuda::WordPair words;
};

/// Tags differ from launch to launch, so that nothing has to be cleared in between.
struct Tags {
  u32 total;   ///< the value covers one tile or one group
  u32 prefix;  ///< it covers a group and all before it

  __device__ explicit Tags(u32 launch) : total(2 * launch + 1), prefix(2 * launch + 2) {}
};

template <class T>
__device__ void publish(Status* status, u32 tag, T value) {
  u64 bits = 0;
  memcpy(&bits, &value, sizeof value);
  const u64 high = u64{tag} << 32;
  cuda::store_coherent(&status->words, {high | (bits & 0xFFFFFFFF), high | (bits >> 32)});
}

/// Returns the value's tag, or 0 while it is half written.
template <class T>
__device__ u32 poll(const Status* status, T& value) {
  const cuda::WordPair words = cuda::load_coherent(&status->words);
  const u64 bits = (words.first & 0xFFFFFFFF) | (words.second << 32);
  memcpy(&value, &bits, sizeof value);
  return words.first >> 32 == words.second >> 32 ? static_cast<u32>(words.first >> 32) : 0;
}

template <class Op, class T>
__device__ T scan_by_doubling(T value, u32 lane) {
  UNROLLED for (u32 step = 1; step < kWarpSize; step *= 2) {
    const T before = __shfl_up_sync(kFullWarp, value, step);
    if (lane >= step) value = Op::combine(before, value);
  }
  return value;
}

/// Publishes a tile's total, and gives each lane up to `place` the total of the group's tiles up
/// to that one.
template <class Op, class T>
__device__ T scan_group(Status* group_tiles, u32 place, T total, Tags tags, u32 lane) {
  if (lane == place) publish(group_tiles + place, tags.total, total);
  bool ready = lane >= place;
  for (;; cuda::pause_polling()) {
    if (!ready) ready = poll(group_tiles + lane, total) == tags.total;
    if (__ballot_sync(kFullWarp, ready) == kFullWarp) return scan_by_doubling<Op>(total, lane);
  }
}

/// The total of all before `group`. It adds the totals after the nearest finished prefix one by
/// one from the left, which gives the same bits wherever that prefix is found.
template <class Op, class T>
__device__ T look_back(const Status* groups, u32 group, T carry, Tags tags, u32 lane) {
  T value = carry;
  u32 tag = lane < group ? 0 : tags.prefix;
  for (;; cuda::pause_polling()) {
    if (tag != tags.prefix) tag = poll(groups + (group - 1 - lane), value);
    const u32 totals = __ballot_sync(kFullWarp, tag == tags.total);
    const u32 prefixes = __ballot_sync(kFullWarp, tag == tags.prefix);
    const u32 first_not_total = ~totals & (totals + 1);
    if ((first_not_total & prefixes) == 0) continue;
    int nearest = trailing_zeros(first_not_total);
    T prefix = __shfl_sync(kFullWarp, value, nearest);
    while (nearest > 0) prefix = Op::combine(prefix, __shfl_sync(kFullWarp, value, --nearest));
    return prefix;
  }
}

}  // namespace surewarp::scan
