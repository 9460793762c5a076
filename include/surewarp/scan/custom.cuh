#pragma once

#include <cstdint>
#include <iterator>
#include <type_traits>
#include <utility>

#include "surewarp/scan/basics.hpp"
#include "surewarp/scan/segments.hpp"
#include "surewarp/scan/sums.hpp"
#include "surewarp/scan/tile.cuh"

// The kernel that scan.cuh starts: one line, with any operator and iterators.
namespace surewarp::scan::detail {

template <class T>
struct Maybe {
  T value;
  bool is_real;
};

/// A caller's operator, which has no identity and sees only real elements.
template <class T, class Combine>
struct CallersOperator : OperatorBase<T, Maybe<T>, Outputs::exact> {
  mutable Combine of_caller;

  __device__ static Maybe<T> identity() { return {}; }
  __device__ static Maybe<T> lift(const T& value) { return {value, true}; }
  __device__ static T lower(const Maybe<T>& total) { return total.value; }

  __device__ Maybe<T> combine(const Maybe<T>& left, const Maybe<T>& right) const {
    if (!left.is_real || !right.is_real) return either(right.is_real, right, left);
    return {static_cast<T>(of_caller(left.value, right.value)), true};
  }
};

struct Add {
  template <class T>
  __device__ T operator()(const T& left, const T& right) const {
    return left + right;
  }
};

template <class T>
inline constexpr bool kIsInteger = std::is_integral_v<T> && !std::is_same_v<T, bool>;

/// The library's own sum, if it has one for the type.
template <class T>
using SumOf = std::conditional_t<
    kIsInteger<T>, IntegerSum<T>,
    std::conditional_t<
        std::is_same_v<T, float>, WideSum,
        std::conditional_t<std::is_same_v<T, double>, SplitSum<double>, CallersOperator<T, Add>>>>;

template <class Heads, class = void>
inline constexpr bool kTestsOneElement = false;
template <class Heads>
inline constexpr bool
    kTestsOneElement<Heads, std::void_t<decltype(std::declval<Heads&>().is_head(0))>> = true;

template <class Op, class Input, class Output, class Heads>
struct CustomProblem {
  using Operator = Op;
  using Value = typename Op::Value;
  static constexpr u32 kRun = kRunSize<Value>;

  Op op;
  Input input;
  Output output;
  Heads segments;
  u64 count;
  bool exclusive;
  bool seeded;
  Value initial;
  const Value* initial_on_device;
  Value* total;

  template <class Iterator>
  static constexpr bool kHoldsValues =
      kFillsVectors<Value> &&
      (std::is_same_v<Iterator, Value*> || std::is_same_v<Iterator, const Value*>);

  /// Neighbouring lanes move neighbouring elements, with `move(value, index)`.
  template <bool kLoads, class Iterator, class Move>
  __device__ static void exchange(TileOf<Value> tile, [[maybe_unused]] const Iterator& array,
                                  const WarpRange& range, Move move) {
    const u32 lane = threadIdx.x % kWarpSize;
    const auto move_one = [&](u32 i) {
      char* place = tile.at(threadIdx.x - lane + i / kRun, i % kRun * sizeof(Value));
      move(*reinterpret_cast<Value*>(place), range.start + i);
    };
    if (range.size < kRun * kWarpSize) {
#pragma unroll 1
      for (u32 i = lane; i < range.size; i += kWarpSize) move_one(i);
      return;
    }
    if constexpr (kHoldsValues<Iterator>) {
      char* first = reinterpret_cast<char*>(const_cast<Value*>(array + range.start));
      if (holds_vectors(first)) return move_adjacent_runs<kLoads>(tile, first);
    }
#pragma unroll 16
    for (u32 row = 0; row < kRun; ++row) move_one(row * kWarpSize + lane);
  }

  /// The library's sum also finds an integer that its type cannot hold.
  __device__ void load(TileOf<Value> tile, const WarpRange& range, Control* control) {
    exchange<true>(tile, input, range, [&](Value& value, u64 i) {
      if constexpr (std::is_same_v<Op, IntegerSum<Value>>) {
        const typename std::iterator_traits<Input>::value_type element = input[i];
        value = static_cast<Value>(element);
        using Element = decltype(element);
        if (static_cast<Element>(value) != element || (value > Value{}) != (element > Element{})) {
          note_fault(control, i);
        }
      } else {
        value = input[i];
      }
    });
  }

  __device__ HeadMask<kRun> heads([[maybe_unused]] void* scratch,
                                  [[maybe_unused]] const WarpRange& range, u64 start, u32 size) {
    if constexpr (kTestsOneElement<Heads>) {
      auto& bits = *static_cast<HeadBits<kRun>*>(scratch);
      mark_heads<8>(bits.of_warp(), range, [&](u64 i) { return segments.is_head(i); });
      return bits.of_run();
    } else {
      return listed_heads<kRun>(start, size,
                                [&](u64 first, u32 some) { return segments.heads(first, some); });
    }
  }
};

/// A large value may need all the registers that there are.
template <class Problem>
__global__ void __launch_bounds__(kUnitRuns,
                                  sizeof(typename Problem::Value) <= 8 ? kResidentTiles : 1)
    custom_kernel(Problem problem, TileGrid grid) {
  using Op = typename Problem::Operator;
  using Value = typename Op::Value;
  using Shared = Exchange<typename Op::Total>;
  constexpr u32 kRun = kRunSize<Value>;
  constexpr u64 kUnitBytes = kUnitSize<Value> * sizeof(Value);
  __shared__ __align__(128) char values[kUnitBytes];
  __shared__ __align__(128) char
      scratch[sizeof(Shared) > sizeof(HeadBits<kRun>) ? sizeof(Shared) : sizeof(HeadBits<kRun>)];
  __shared__ TilePlace place;
  __shared__ Links links;
  if (threadIdx.x == 0) {
    place = draw_place(grid);
    stagger_first_wave(grid, place);
    if constexpr (std::is_pointer_v<decltype(problem.input)>) {
      constexpr u32 kBytes = kUnitSize<Value> * sizeof *problem.input;
      prefetch_part(problem.input, problem.count * sizeof *problem.input,
                    u64{place.tile + kPrefetchAhead} * kBytes, kBytes);
    }
  }
  // Before this block publishes, and so before the total may replace it.
  const Value initial =
      problem.initial_on_device != nullptr ? *problem.initial_on_device : problem.initial;
  __syncthreads();

  const Op& op = problem.op;
  const u64 start = u64{place.tile} * kUnitSize<Value> + threadIdx.x * kRun;
  const u64 warp_start = start - threadIdx.x % kWarpSize * kRun;
  const WarpRange range{warp_start, part_before(problem.count, warp_start, kWarpSize * kRun)};
  const u32 size = part_before(problem.count, start, kRun);
  problem.load({values}, range, grid.control);
  SharedRun<Value> run{OwnRun(TileOf<Value>{values}), size, start == 0,
                       problem.heads(scratch, range, start, size)};
  const bool has_head = run.heads.keep(size);
  if (threadIdx.x == 0) links = Links::of(grid, place);
  wait_for_copies();
  __syncwarp();

  const Seed<Op> seed{problem.seeded ? op.lift(initial) : op.identity(), initial};
  const auto pass = scan_tile<false>(op, run, seed, has_head, problem.exclusive, nullptr, nullptr,
                                     links, 0, scratch);
  if (pass.overflow != kNoElement) note_fault(grid.control, start + pass.overflow);
  const bool is_last =
      start + size == problem.count && (size > 0 || (start == 0 && problem.seeded));
  if (is_last && problem.total != nullptr) *problem.total = pass.last;
  __syncwarp();
  Problem::template exchange<false>({values}, problem.output, range,
                                    [&](const Value& value, u64 i) { problem.output[i] = value; });
}

template <class Op>
TileGrid grid_for(u64 count) {
  using Value = typename Op::Value;
  static_assert(std::is_trivially_copyable_v<Value> && std::is_default_constructible_v<Value>);
  static_assert(sizeof(Value) <= 128, "a tile of such elements does not fit shared memory");
  return {1, count, kRunSize<Value>, kWordsOf<typename Op::Total>};
}

template <class Problem>
void start_kernel(const Problem& problem, TileGrid grid, void* state, Stream stream) {
  grid.control = static_cast<Control*>(state);
  launch(custom_kernel<Problem>, grid.tiles(), kUnitRuns, stream, problem, grid);
}

}  // namespace surewarp::scan::detail
