#include "device/cuda/executor.cuh"
#include "scan/gpu/scan.hpp"
#include "scan/gpu/warp_exchange.cuh"
#include "scan/in_place.hpp"
#include "scan/plan/operators.hpp"

// The kernel for the commonest scans: no segments, and an operator with an identity. It takes the
// general kernel's steps in the same order, but pads with the identity where that one has to test.
namespace surewarp::scan {

using detail::Control;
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

template <class Op>
__device__ typename Op::Accumulator reduce_run(const Vector<typename Op::Value>* run) {
  typename Op::Accumulator total = Op::kIdentity;
  UNROLLED for (u32 i = 0; i < kRunVectors; ++i) {
    const auto vector = run[i];
    UNROLLED for (const auto element : vector.at) total = Op::combine(total, element);
  }
  return total;
}

/// Replaces a run by its outputs. Returns the first element to overflow, or the run's size.
template <class Op, bool kExclusive, class Value, class Accumulator>
__device__ u32 scan_run(Vector<Value>* run, Accumulator value, Accumulator next_prefix) {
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

template <class In, class Op>
__device__ u64 start_tile(const QuickPiece<In, Op>& piece, Control* control, u32 tiles) {
  const u64 ticket = draw_ticket(control, tiles);
  stagger_first_wave(reinterpret_cast<Status<typename Op::Accumulator>*>(control + 1), ticket);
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
  const T through_lane = detail::kogge_stone_scan(run_total, lane, combine);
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
    if (ends_group) publish(groups + group, tags.aggregate, through);
    const T before = detail::shuffle_up(through, 1);
    if (lane == place) within_group = {place > 0 ? before : T{Op::kIdentity}, through};
  } else if (warp == 1) {
    const T prefix = look_back(groups, group, carry, tags, lane, combine);
    if (lane == 0) group_prefix = prefix;
  }
  __syncthreads();
  const Prefixes<T> of_tile{Op::combine(group_prefix, within_group.own),
                            Op::combine(group_prefix, within_group.next)};
  if (ends_group) publish(groups + group, tags.inclusive, of_tile.next);

  const T through_run = Op::combine(before_warp, through_lane);
  const T before_run = detail::shuffle_up(through_run, 1);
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
  const auto own_range = [&] {
    const u64 first_run = u64{static_cast<u32>(ticket)} * kTileRuns + threadIdx.x - lane;
    return WarpExchange<In, Op>{run - lane * kRunVectors, first_run * kRun, lane};
  };
  own_range().start_load(piece.input, piece.count);
  cuda::wait_for_copies();
  __syncwarp();
  const auto prefixes =
      find_prefixes<Op>(reduce_run<Op>(run), piece.carry,
                        reinterpret_cast<Status<Accumulator>*>(control + 1), ticket, tiles);

  const WarpExchange<In, Op> range = own_range();
  const u64 start = range.start + lane * kRun;
  if (start < piece.count && piece.count <= start + kRun) {
    const auto size = static_cast<u32>(piece.count - start);
    auto total = prefixes.own;
    for (u32 i = 0; i < size; ++i) total = Op::combine(total, range.element(lane * kRun + i));
    *reinterpret_cast<Accumulator*>(control->total) = size < kRun ? total : prefixes.next;
  }
  const u32 overflow = piece.exclusive ? scan_run<Op, true>(run, prefixes.own, prefixes.next)
                                       : scan_run<Op, false>(run, prefixes.own, prefixes.next);
  if (piece.find_overflow && overflow < kRun) {
    atomicMax(&control->inverted_overflow, ~static_cast<unsigned long long>(start + overflow));
  }
  if (start == 0 && piece.exclusive && piece.starts_from_nothing) run->at[0] = Op::kEmptyResult;
  range.store(piece.output, piece.count);
}

template <class In, class Op>
void start_quick_kernel(const QuickPiece<In, Op>& piece, void* state, Stream stream) {
  const auto tiles = static_cast<u32>(divide_up(piece.count, kTileSize<typename Op::Value>));
  detail::launch(quick_kernel<In, Op>, tiles, kTileRuns, stream, piece,
                 static_cast<Control*>(state), tiles);
}

namespace {

template <class In, class Op>
bool start_as(const Plan& plan, const Piece& piece, void* state, Stream stream) {
  using Value = typename Op::Value;
  if (plan.input_type != type_of<In>() || plan.output_type != type_of<Value>()) return false;
  start_quick_kernel<In, Op>(
      {.input = static_cast<const In*>(piece.input),
       .output = static_cast<Value*>(piece.output),
       .count = piece.count,
       .exclusive = plan.exclusive,
       .find_overflow = plan.find_overflow,
       .carry = piece.starts_array ? Op::lift(reinterpret_bytes<Value>(plan.seed))
                                   : reinterpret_bytes<typename Op::Accumulator>(piece.carry),
       .starts_from_nothing = piece.starts_array && !plan.has_initial},
      state, stream);
  return true;
}

void* cleared_scratch(cuda::Gpu& gpu, u64 count) {
  const u64 bytes = detail::state_bytes<u32, u32>(count);
  void* state = gpu.scratch(bytes);
  gpu.zero(state, bytes);
  return state;
}

}  // namespace

bool start_quickly(const Plan& plan, const Piece& piece, void* state, Stream stream) {
  const auto one_of = [&](auto... ops) {
    return (start_as<typename decltype(ops)::Value, decltype(ops)>(plan, piece, state, stream) ||
            ...);
  };
  switch (plan.op) {
    case Operator::sum:
      return one_of(Sum<i32>{}, Sum<u32>{}, Sum<i64>{}, Sum<float>{}, Sum<double>{}) ||
             start_as<i32, Sum<i64>>(plan, piece, state, stream);
    case Operator::min:
      return one_of(Min<i32>{}, Min<i64>{}, Min<float>{}, Min<double>{});
    case Operator::max:
      return one_of(Max<i32>{}, Max<u32>{}, Max<i64>{}, Max<float>{}, Max<double>{});
    case Operator::product:
    case Operator::bit_and:
    case Operator::bit_or:
    case Operator::bit_xor:
      break;
  }
  return false;
}

u32 exclusive_sum(const cuda::CudaExecutor& executor, u32* values, u64 count) {
  if (count == 0) return 0;
  void* state = cleared_scratch(executor.gpu(), count);
  start_quick_kernel<u32, Sum<u32>>(
      {.input = values, .output = values, .count = count, .exclusive = true}, state, nullptr);
  return reinterpret_bytes<u32>(wait_for_outcome(state, nullptr).total);
}

void running_max(const cuda::CudaExecutor& executor, u32* values, u64 count) {
  if (count == 0) return;
  start_quick_kernel<u32, Max<u32>>({.input = values, .output = values, .count = count},
                                    cleared_scratch(executor.gpu(), count), nullptr);
}

}  // namespace surewarp::scan
