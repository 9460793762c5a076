#pragma once

#include <cstdint>
#include <type_traits>

#include "device/cuda/hardware.cuh"
#include "scan/plan/operators.hpp"
#include "scan/plan/piece.hpp"
#include "surewarp/scan/look_back.cuh"

// The kernel for the commonest scans: no segments, and an operator with an identity. A block scans
// one tile in shared memory and a thread one run, so each element is read once and written once.
namespace surewarp::scan {

using detail::Control;
using detail::kVectorBytes;
using detail::kWarpSize;
using detail::Prefixes;
using detail::Status;

/// A `Piece` in its own types.
template <class In, class Op>
struct QuickPiece {
  const In* input;
  typename Op::Value* output;
  u64 count;
  bool exclusive = false;
  bool find_overflow = false;
  typename Op::Accumulator carry = Op::kIdentity;
  bool starts_from_nothing = true;  ///< the carry is no initial value, and no earlier piece's
};

/// As many as shared memory holds, so that registers are not the limit.
#if __CUDA_ARCH__ >= 900
inline constexpr u32 kResidentTiles = 5;
#else
inline constexpr u32 kResidentTiles = 3;
#endif

template <class T>
struct alignas(kVectorBytes) Vector {
  static constexpr u32 kSize = kVectorBytes / sizeof(T);
  T at[kSize];
};

__device__ inline bool holds_vectors(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) % kVectorBytes == 0;
}

/// The 32 runs of a warp, which moves them between global and shared memory as one.
template <class In, class Op>
struct WarpShare {
  using Value = typename Op::Value;
  static constexpr u32 kSize = kWarpRuns * kRunSize<Value>;

  Vector<Value>* vectors;
  u64 start;
  u32 lane;

  [[nodiscard]] __device__ Value& element(u32 i) const {
    return vectors[i / Vector<Value>::kSize].at[i % Vector<Value>::kSize];
  }

  /// Places past the end of the piece get the identity.
  __device__ void start_load(const In* input, u64 count) const {
    const bool whole = start + kSize <= count;
    if (std::is_same_v<In, Value> && whole && holds_vectors(input)) {
      const auto* from = reinterpret_cast<const Vector<In>*>(input + start) + lane;
      UNROLLED for (u32 i = 0; i < kRunVectors; ++i) {
        cuda::copy_16_to_shared(vectors + lane + i * kWarpSize, from + i * kWarpSize);
      }
    } else if (whole) {
      const In* from = input + start + lane;
      UNROLLED for (u32 i = 0; i < kSize; i += kWarpSize) element(lane + i) = from[i];
    } else {
      for (u32 i = lane; i < kSize; i += kWarpSize) {
        element(i) = start + i < count ? input[start + i] : static_cast<Value>(Op::kIdentity);
      }
    }
  }

  __device__ void store(Value* output, u64 count) const {
    __syncwarp();
    if (start + kSize > count) {
      for (u32 i = lane; start + i < count; i += kWarpSize) output[start + i] = element(i);
    } else if (holds_vectors(output)) {
      if (cuda::store_in_bulk(output + start, vectors, kSize * sizeof(Value))) return;
      auto* to = reinterpret_cast<Vector<Value>*>(output + start);
      for (u32 i = lane; i < kWarpRuns * kRunVectors; i += kWarpSize) to[i] = vectors[i];
    } else {
      Value* to = output + start + lane;
      UNROLLED for (u32 i = 0; i < kSize; i += kWarpSize) to[i] = element(lane + i);
    }
  }
};

template <class Op>
__device__ typename Op::Accumulator total_run(const Vector<typename Op::Value>* run) {
  typename Op::Accumulator total = Op::kIdentity;
  UNROLLED for (u32 i = 0; i < kRunVectors; ++i) {
    const auto vector = run[i];
    UNROLLED for (const auto element : vector.at) total = Op::combine(total, element);
  }
  return total;
}

/// Replaces a run by its outputs. Returns the first element to overflow, or the run's size.
template <class Op, bool kExclusive, class Value, class Accumulator>
__device__ u32 rescan_run(Vector<Value>* run, Accumulator value, Accumulator next_prefix) {
  // Testing each output for NaN would cost an f32 sum 2.5 %. It cannot overflow in f64, so in any
  // order of addition a NaN within the run is one at its end.
  constexpr bool kMendsLater = !std::is_same_v<Value, Accumulator>;
  u32 overflow = kRunSize<Value>;
  UNROLLED for (u32 i = 0; i < kRunVectors; ++i) {
    Vector<Value> vector = run[i];
    UNROLLED for (u32 j = 0; j < Vector<Value>::kSize; ++j) {
      const u32 index = i * Vector<Value>::kSize + j;
      const bool is_last = index + 1 == kRunSize<Value>;
      if (Op::overflows(value, vector.at[j]) && index < overflow) overflow = index;
      const Accumulator next = is_last ? next_prefix : Op::combine(value, vector.at[j]);
      const Accumulator shown = kExclusive ? value : next;
      vector.at[j] = kMendsLater ? static_cast<Value>(shown) : Op::output(shown);
      value = next;
    }
    run[i] = vector;
  }
  for (u32 i = 0; kMendsLater && is_nan(next_prefix) && i < kRunVectors; ++i) {
    UNROLLED for (Value& output : run[i].at) output = Op::output(output);
  }
  return overflow;
}

/// Starts fetching a tile's share of an array.
template <class T>
__device__ void prefetch_tile(const T* array, u64 count, u32 tile, u64 tile_size) {
  if (const u64 start = tile * tile_size; start + tile_size <= count) {
    const T* first = array + start;
    const u32 excess = reinterpret_cast<std::uintptr_t>(first) % kVectorBytes;
    cuda::prefetch_to_l2(reinterpret_cast<const char*>(first) - excess, tile_size * sizeof(T));
  }
}

template <class In, class Op>
__device__ u64 start_tile(const QuickPiece<In, Op>& piece, Control* control, u32 tiles) {
  const u64 ticket = draw_ticket(control, tiles);
  wait_to_load(reinterpret_cast<Status<typename Op::Accumulator>*>(control + 1), ticket);
  constexpr u32 kAhead = 40;  // 24 to 64 are equally good on an H100 and an H200
  prefetch_tile(piece.input, piece.count, static_cast<u32>(ticket) + kAhead,
                kTileSize<typename Op::Value>);
  return ticket;
}

template <class Op>
struct CombineBy {
  template <class T>
  __device__ T operator()(T left, T right) const {
    return Op::combine(left, right);
  }
};

/// From the totals of a tile's runs, gives each thread the prefixes of its run and of the next.
template <class Op, class T>
__device__ Prefixes<T> find_prefixes(T run_total, T carry, Status<T>* statuses, u64 ticket,
                                     u32 tiles) {
  __shared__ T warp_totals[kTileWarps];
  __shared__ T group_prefix;
  __shared__ Prefixes<T> within_group;
  const u32 lane = threadIdx.x % kWarpSize;
  const u32 warp = threadIdx.x / kWarpSize;
  const auto tile = static_cast<u32>(ticket);
  const u32 group = tile / kGroupTiles;
  const u32 place = tile % kGroupTiles;
  const bool ends_group = place == kGroupTiles - 1 && threadIdx.x == place;
  const detail::Tags tags(static_cast<u32>(ticket >> 32));
  Status<T>* groups = statuses + tiles;

  const CombineBy<Op> combine;
  const T through_lane = detail::scan_by_doubling(run_total, lane, combine);
  if (lane == kWarpSize - 1) warp_totals[warp] = through_lane;
  __syncthreads();
  T before_warp = Op::kIdentity;
  T tile_total = Op::kIdentity;
  UNROLLED for (u32 other = 0; other < kTileWarps; ++other) {
    if (other == warp) before_warp = tile_total;
    tile_total = Op::combine(tile_total, warp_totals[other]);
  }

  if (warp == 0) {
    const T through = scan_group(statuses + (tile - place), place, tile_total, tags, lane, combine);
    if (ends_group) publish(groups + group, tags.total, through);
    const T before = detail::from_below(through, 1);
    if (lane == place) within_group = {place > 0 ? before : T{Op::kIdentity}, through};
  } else if (warp == 1) {
    const T prefix = look_back(groups, group, carry, tags, lane, combine);
    if (lane == 0) group_prefix = prefix;
  }
  __syncthreads();
  const Prefixes<T> of_tile{Op::combine(group_prefix, within_group.own),
                            Op::combine(group_prefix, within_group.next)};
  if (ends_group) publish(groups + group, tags.prefix, of_tile.next);

  const T through_run = Op::combine(before_warp, through_lane);
  const T before_run = detail::from_below(through_run, 1);
  return {Op::combine(of_tile.own, lane > 0 ? before_run : before_warp),
          threadIdx.x + 1 < kTileRuns ? Op::combine(of_tile.own, through_run) : of_tile.next};
}

template <class In, class Op>
__global__ void __launch_bounds__(kTileRuns, kResidentTiles)
    quick_kernel(QuickPiece<In, Op> piece, Control* control, u32 tiles) {
  using Value = typename Op::Value;
  using Accumulator = typename Op::Accumulator;
  constexpr u32 kRun = kRunSize<Value>;
  // Copies into shared memory that straddle its 128-byte rows cost 9 % on an H200.
  __shared__ __align__(128) Vector<Value> vectors[kTileRuns * kRunVectors];
  __shared__ u64 ticket;
  if (threadIdx.x == 0) ticket = start_tile(piece, control, tiles);
  __syncthreads();

  const u32 lane = threadIdx.x % kWarpSize;
  Vector<Value>* run = vectors + threadIdx.x * kRunVectors;
  // Worked out anew after the wait, since one register too many costs 2 % in spills.
  const auto own_share = [&] {
    const u64 first_run = u64{static_cast<u32>(ticket)} * kTileRuns + threadIdx.x - lane;
    return WarpShare<In, Op>{run - lane * kRunVectors, first_run * kRun, lane};
  };
  own_share().start_load(piece.input, piece.count);
  cuda::wait_for_copies();
  __syncwarp();
  const auto prefixes =
      find_prefixes<Op>(total_run<Op>(run), piece.carry,
                        reinterpret_cast<Status<Accumulator>*>(control + 1), ticket, tiles);

  const WarpShare<In, Op> share = own_share();
  const u64 start = share.start + lane * kRun;
  if (start < piece.count && piece.count <= start + kRun) {
    const auto size = static_cast<u32>(piece.count - start);
    auto total = prefixes.own;
    for (u32 i = 0; i < size; ++i) total = Op::combine(total, share.element(lane * kRun + i));
    *reinterpret_cast<Accumulator*>(control->total) = size < kRun ? total : prefixes.next;
  }
  const u32 overflow = piece.exclusive ? rescan_run<Op, true>(run, prefixes.own, prefixes.next)
                                       : rescan_run<Op, false>(run, prefixes.own, prefixes.next);
  if (piece.find_overflow && overflow < kRun) {
    atomicMax(&control->inverted_overflow, ~static_cast<unsigned long long>(start + overflow));
  }
  if (start == 0 && piece.exclusive && piece.starts_from_nothing) run->at[0] = Op::kOfNothing;
  share.store(piece.output, piece.count);
}

template <class In, class Op>
void start_quick_kernel(const QuickPiece<In, Op>& piece, void* state, Stream stream) {
  const auto tiles = static_cast<u32>(divide_up(piece.count, kTileSize<typename Op::Value>));
  detail::launch(quick_kernel<In, Op>, tiles, kTileRuns, stream, piece,
                 static_cast<Control*>(state), tiles);
}

}  // namespace surewarp::scan
