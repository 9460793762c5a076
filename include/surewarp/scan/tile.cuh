#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "surewarp/scan/look_back.cuh"
#include "surewarp/scan/run.hpp"

// What every kernel does with its tile in shared memory. Each thread reduces one run, the block
// finds the prefixes, and each thread then scans its run. A warp moves its own 32 runs in and out.
namespace surewarp::scan::detail {

/// The vectors of a run are permuted by this, so that threads reach their own runs, and the runs of
/// neighbouring lines, through different banks. Padding instead would cost 9 % on an H200.
__device__ inline u32 swizzle_of(u32 run) { return ((run ^ run >> 3) & 7) * kVectorBytes; }

template <u32 kBytes = kRunBytes, bool kSwizzled = true>
struct TileMemory {
  char* first;

  [[nodiscard]] __device__ char* at(u32 run, u32 byte) const {
    return first + run * kBytes + (kSwizzled ? byte ^ swizzle_of(run) : byte);
  }
};

template <class Value>
using TileOf = TileMemory<kRunSize<Value> * sizeof(Value), kFillsVectors<Value>>;

/// A bit for each element of a run.
template <u32 kRun>
struct HeadMask {
  static constexpr u32 kWords = (kRun + 31) / 32;
  u32 words[kWords] = {};

  /// A bit for each 8 elements, set if any run of the warp has a head among them or right after.
  u32 warps_bytes = 0;

  struct Bits {
    u32 word;

    __device__ bool operator[](u32 i) const { return (word >> i & 1) != 0; }
  };

  [[nodiscard]] __device__ Bits from(u32 first) const {
    u64 pair = 0;
#pragma unroll
    for (u32 i = 0; i < kWords; ++i) {
      if (i == 0 || first >= 32 * i)
        pair = words[i] | (i + 1 < kWords ? u64{words[(i + 1) % kWords]} << 32 : 0);
    }
    return {static_cast<u32>(pair >> first % 32)};
  }

  /// The lanes of a warp give one answer, or they would take both ways in turn.
  [[nodiscard]] __device__ bool may_be_near(u32 first, u32 count) const {
    return (warps_bytes >> first / 8 & ((1U << (count + 7) / 8) - 1)) != 0;
  }

  /// Called by a whole warp before the mask is used. Clears all from `size` on, and tells whether
  /// any is left.
  __device__ bool keep(u32 size) {
    u32 any = 0;
#pragma unroll
    for (u32 i = 0; i < kWords; ++i) {
      if (size < 32 * (i + 1)) words[i] &= size > 32 * i ? (1U << size % 32) - 1 : 0;
      any |= words[i];
    }
    if (__ballot_sync(kFullWarp, any != 0) == 0) return false;
#pragma unroll
    for (u32 first = 0; first < kRun; first += 8) {
      if (__ballot_sync(kFullWarp, (from(first).word & 0x1FF) != 0) != 0)
        warps_bytes |= 1U << first / 8;
    }
    return any != 0;
  }
};

/// The memory of this thread's run.
struct OwnRun {
  char* first;
  u32 swizzle;

  /// Called by a whole warp.
  template <u32 kBytes, bool kSwizzled>
  __device__ explicit OwnRun(TileMemory<kBytes, kSwizzled> tile)
      : first(held_in_shared(tile.first + threadIdx.x * kBytes)),
        swizzle(kSwizzled ? held(swizzle_of(threadIdx.x)) : 0) {}

  template <class T, u32 kCount>
  [[nodiscard]] __device__ Pack<T, kCount>& pack(u32 element) const {
    return *reinterpret_cast<Pack<T, kCount>*>(first + (element * u32{sizeof(T)} ^ swizzle));
  }
};

template <class Value>
struct SharedRun {
  static constexpr u32 kPack = kFillsVectors<Value> ? kVectorBytes / sizeof(Value) : 1;

  OwnRun memory;
  u32 size;
  bool starts_line;
  HeadMask<kRunSize<Value>> heads;

  /// Or another run of the warp has one.
  [[nodiscard]] __device__ bool has_head() const { return heads.warps_bytes != 0; }

  template <u32 kCount>
  [[nodiscard]] __device__ Pack<Value, kCount> load(u32 first) const {
    return memory.pack<Value, kCount>(first);
  }

  template <u32 kCount>
  __device__ void store(u32 first, const Pack<Value, kCount>& pack) const {
    memory.pack<Value, kCount>(first) = pack;
  }
};

/// Called by the whole block, once the values are in. Returns this thread's `Pass`.
template <bool kHasPanels, class Op, class Run>
__device__ auto scan_tile(const Op& op, const Run& run, const Seed<Op>& seed, bool has_head,
                          bool exclusive, const void* carry, void* carry_after, const Links& links,
                          u32 log_lines, void* scratch) {
  using Total = typename Op::Total;
  const bool has_prefixes = kUnitRuns >> log_lines > 1;
  const u32 warp = shuffle_from(threadIdx.x / kWarpSize, 0);  // which shows that its lanes agree
  bool quick = false;
  Chain<Total> own{op.identity(), has_head};
  if (kHasQuickForm<Op> || has_prefixes) own.total = reduce_run(op, run, seed, quick);
  Prefixes<Total> prefixes{op.identity(), op.identity(), op.identity(), op.identity()};
  if (has_prefixes) {
    prefixes = find_prefixes<kHasPanels>(op, own, carry, carry_after, links, log_lines, warp,
                                         *static_cast<Exchange<Total>*>(scratch));
  }
  return scan_run(op, run, seed, has_head, exclusive, prefixes, quick);
}

/// How much of the `size` elements from `start` on lies before `end`.
__device__ inline u32 part_before(u64 end, u64 start, u32 size) {
  if (start >= end) return 0;
  return end - start < size ? static_cast<u32>(end - start) : size;
}

__device__ inline bool holds_vectors(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) % kVectorBytes == 0;
}

/// Loads wait for `wait_for_copies`.
template <bool kLoads>
__device__ void move_vector(char* shared, char* global) {
  using Vector = Pack<u32, kVectorBytes / sizeof(u32)>;
  if (kLoads) return copy_to_shared<kVectorBytes>(shared, global);
  *reinterpret_cast<Vector*>(global) = *reinterpret_cast<const Vector*>(shared);
}

/// For a warp whose whole runs follow one another in aligned memory, from `first` on.
template <bool kLoads, u32 kBytes>
__device__ void move_adjacent_runs(TileMemory<kBytes> tile, char* first) {
  const u32 thread = threadIdx.x;
  const u32 lane = thread % kWarpSize;
  char* warps_runs = tile.first + (thread - lane) * kBytes;
  const u32 swizzle = swizzle_of(thread - lane);
#pragma unroll
  for (u32 row = 0; row < kBytes / kVectorBytes; ++row) {
    const u32 byte = (row * kWarpSize + lane) * kVectorBytes;
    const u32 run = byte / kBytes;  // whose swizzle differs from the first's by its own
    move_vector<kLoads>(warps_runs + run * kBytes + (byte % kBytes ^ swizzle_of(run) ^ swizzle),
                        first + byte);
  }
}

/// Starts fetching the bytes from `start` on, if all lie within an array's first `end`.
__device__ inline void prefetch_part(const void* array, u64 end, u64 start, u32 bytes) {
  if (start >= end || end - start < bytes + kVectorBytes) return;
  const char* first = static_cast<const char*>(array) + start;
  prefetch_to_l2(first + -reinterpret_cast<std::uintptr_t>(first) % kVectorBytes, bytes);
}

/// The elements of a warp's runs, in a tile of one line.
struct WarpRange {
  u64 start;
  u32 size;
};

/// Shared memory for a bit for each element of a tile.
template <u32 kRun>
struct HeadBits {
  u32 words[kUnitRuns / kWarpSize * kRun + 1];

  [[nodiscard]] __device__ u32* of_warp() { return words + threadIdx.x / kWarpSize * kRun; }

  /// Called by the whole block, after which the memory is free for other use.
  [[nodiscard]] __device__ HeadMask<kRun> of_run() const {
    __syncthreads();
    HeadMask<kRun> mask;
#pragma unroll
    for (u32 i = 0; i < HeadMask<kRun>::kWords; ++i) {
      const u32 bit = threadIdx.x * kRun + 32 * i;
      const u64 next = kRun % 32 != 0 ? words[bit / 32 + 1] : 0;
      mask.words[i] = static_cast<u32>((words[bit / 32] | next << 32) >> bit % 32);
    }
    __syncthreads();
    return mask;
  }
};

/// Neighbouring lanes test neighbouring elements.
template <u32 kAtOnce, class IsHead>
__device__ void mark_heads(u32* words, const WarpRange& range, IsHead is_head) {
  const u32 lane = threadIdx.x % kWarpSize;
#pragma unroll 1
  for (u32 first = 0; first * kWarpSize < range.size; first += kAtOnce) {
    bool heads[kAtOnce];
#pragma unroll
    for (u32 word = 0; word < kAtOnce; ++word) {
      const u32 i = (first + word) * kWarpSize + lane;
      heads[word] = is_head(range.start + (i < range.size ? i : 0));
    }
#pragma unroll
    for (u32 word = 0; word < kAtOnce; ++word) {
      const u32 bits = __ballot_sync(kFullWarp, heads[word]);
      if (lane == 0 && (first + word) * kWarpSize < range.size) words[first + word] = bits;
    }
  }
}

/// `heads(start, size)` gives the mask of up to 64 elements.
template <u32 kRun, class Heads>
__device__ HeadMask<kRun> listed_heads(u64 start, u32 size, Heads heads) {
  HeadMask<kRun> mask;
#pragma unroll
  for (u32 i = 0; i < HeadMask<kRun>::kWords; i += 2) {
    const u64 bits = size > 32 * i ? heads(start + 32 * i, part_before(size, 32 * i, 64)) : 0;
    mask.words[i] = static_cast<u32>(bits);
    if (i + 1 < HeadMask<kRun>::kWords) mask.words[i + 1] = static_cast<u32>(bits >> 32);
  }
  return mask;
}

/// Keeps the least of the faults that it is given.
__device__ inline void note_fault(Control* control, u64 fault) {
  atomicMax(&control->inverted_fault, ~static_cast<unsigned long long>(fault));
}

/// As many as shared memory holds, so that registers are not the limit.
#if __CUDA_ARCH__ >= 900 && __CUDA_ARCH__ < 1200
inline constexpr u32 kResidentTiles = 6;
#else
inline constexpr u32 kResidentTiles = 4;
#endif

/// In tiles; 96 to 160 are equally good on an H200.
inline constexpr u32 kPrefetchAhead = 112;

}  // namespace surewarp::scan::detail
