#pragma once

#include "scan/gpu/heads.cuh"
#include "scan/gpu/movers.cuh"
#include "scan/plan/casts.hpp"
#include "scan/plan/operators.hpp"

// The kernel for tiles, which takes any scan. There is one for each size of run. It chooses the
// operator, the casts and the movers at run time, so that each is compiled once and not for every
// combination.
namespace surewarp::scan {

using detail::kNoElement;

/// The terms of a recurrence lie in the first half of the run, and its factors in the second.
template <class Real>
struct SharedAffineRun : detail::SharedRun<Affine<Real>> {
  static constexpr u32 kPack = kVectorBytes / sizeof(Real);

  template <u32 kCount>
  [[nodiscard]] __device__ Pack<Real, kCount>& half(u32 first, u32 which) const {
    return this->memory.template pack<Real, kCount>(first + which * kRunSize<Affine<Real>>);
  }

  template <u32 kCount>
  __device__ auto load(u32 first) const {
    const auto terms = half<kCount>(first, 0);
    const auto factors = half<kCount>(first, 1);
    Pack<Affine<Real>, kCount> pack{};
    UNROLLED for (u32 i = 0; i < kCount; ++i) pack.at[i] = {terms.at[i], factors.at[i]};
    return pack;
  }

  template <u32 kCount>
  __device__ void store(u32 first, const Pack<Affine<Real>, kCount>& pack) const {
    Pack<Real, kCount> outputs{};
    UNROLLED for (u32 i = 0; i < kCount; ++i) outputs.at[i] = pack.at[i].b;
    half<kCount>(first, 0) = outputs;
  }
};

__device__ inline detail::TileMemory<> factors_of(detail::TileMemory<> tile) {
  return {tile.first + detail::kRunBytes / 2};
}

/// Casts this thread's run where it lies. Returns the first element that does not fit.
template <class From, class To, class Cast>
__device__ u32 cast_run(const detail::OwnRun& run, u32 size, Cast cast) {
  constexpr bool kWidens = sizeof(To) > sizeof(From);
  constexpr u32 kPack = kVectorBytes / (kWidens ? sizeof(To) : sizeof(From));
  const u32 packs = (size + kPack - 1) / kPack;
  u32 misfit = kNoElement;
  SUREWARP_UNROLL(1)
  for (u32 turn = 0; turn < packs; ++turn) {
    const u32 first = (kWidens ? packs - 1 - turn : turn) * kPack;
    const auto from = run.pack<From, kPack>(first);
    Pack<To, kPack> to{};
    UNROLLED for (u32 i = 0; i < kPack; ++i) {
      bool fits = true;
      to.at[i] = cast(from.at[i], fits);
      if (!fits && first + i < misfit) misfit = first + i;
    }
    run.pack<To, kPack>(first) = to;
  }
  return misfit < size ? misfit : kNoElement;
}

__device__ inline void prefetch_later_tile(const Launch& launch, const TilePlace& place) {
  UNROLLED for (const Prefetch& array : launch.prefetches) {
    const u64 start = u64{place.ticket + detail::kPrefetchAhead} * array.bytes_of_a_tile;
    detail::prefetch_part(array.first, array.bytes,
                          array.backwards ? array.bytes - start - array.bytes_of_a_tile : start,
                          array.bytes_of_a_tile);
  }
}

/// The first of each kind in this thread's run.
struct Misfits {
  u32 input = kNoElement;
  u32 overflow = kNoElement;
  u32 output = kNoElement;
};

/// Called by a whole warp, as soon as they are known, so that they hold no registers.
__device__ inline void note_misfits(const Launch& launch, const TilePlace& place, u32 run_size,
                                    const Misfits& misfits) {
  const bool all_fit = (misfits.input & misfits.overflow & misfits.output) == kNoElement;
  if (__ballot_sync(detail::kFullWarp, !all_fit) == 0) return;
  const Stretch own(launch, place, run_size, kOrder);
  const u64 length = launch.piece.layout.along.size;
  const auto note = [&](u32 element, auto fault_at) {
    if (element == kNoElement) return;
    const u32 packed = element * launch.packing.reciprocal >> 16;
    const Fault fault = fault_at(own.offset + packed * launch.packing.order_step,
                                 own.position + element - packed * length);
    if (fault.key == Fault::kNone) return;
    if (launch.first_overflow == nullptr) return detail::note_fault(launch.grid.control, fault.key);
    __threadfence();
    atomicMin(launch.first_overflow, static_cast<unsigned long long>(fault.step()));
  };
  note(misfits.input, [&](u64 order, u64 at) { return Fault::of_input(order * length + at); });
  note(misfits.output, [&](u64 order, u64 at) { return Fault::of_output(order * length + at); });
  note(misfits.overflow, [&](u64 order, u64 at) {
    return launch.piece.fault_of_overflow(launch.plan, launch.callers_lines, order, at);
  });
}

/// The size of the largest total among the operators of each kernel.
template <u32 kRun>
inline constexpr u32 kTotalBytes = kRun == 128  ? 8
                                   : kRun == 64 ? 16
                                   : kRun == 32 ? 24
                                                : 32;

template <u32 kRun>
__global__ void __launch_bounds__(kUnitRuns, detail::kResidentTiles - (kRun == 16 ? 1 : 0))
    scan_kernel(const GRID_CONSTANT Launch launch) {
  using Scratch = detail::Exchange<std::array<u64, kTotalBytes<kRun> / 8>>;
  __shared__ __align__(16) char scratch[std::max(sizeof(Scratch), sizeof(detail::HeadBits<kRun>))];
  // Copies into shared memory that straddle its 128-byte rows cost 9 % on an H200.
  __shared__ __align__(128) char values[kUnitRuns * detail::kRunBytes];
  __shared__ detail::Links links;
  __shared__ TilePlace place;
  if (threadIdx.x == 0) {
    place = draw_place(launch.grid);
    stagger_first_wave(launch.grid, place);
    if (launch.first_overflow != nullptr && place.ticket == 0) {
      *launch.first_overflow = kNoOverflow;
      __threadfence();
    }
  }
  __syncthreads();

  const Plan& plan = launch.plan;
  const detail::TileMemory<> tile{values};
  // Not a loop, whose invariants would be spilled, at 6 % of the rate.
  move_runs<kRun, true>(launch, place, kInput, tile);
  if constexpr (kRun <= kRunSize<double>) {
    if (plan.recurs) move_runs<kRun, true>(launch, place, kFactors, factors_of(tile));
  }
  const Stretch own(launch, place, kRun, kInitials);
  auto heads = heads_of_run<kRun>(launch, own, scratch);
  const bool has_head = heads.keep(own.size);
  Scalar seed = plan.seed;
  Scalar first_output = plan.first_output;
  if (const char* initials = launch.piece.layout.arrays[kInitials];
      initials != nullptr && own.size > 0) {
    seed = first_output =
        output_as_value<kRun>(plan, load_scalar(initials + own.offset, plan.output_type));
  }
  if (threadIdx.x == 2 * kWarpSize) prefetch_later_tile(launch, place);
  if (threadIdx.x == 3 * kWarpSize) links = detail::Links::of(launch.grid, place);
  detail::wait_for_copies();
  __syncwarp();

  const detail::OwnRun memory(tile);
  Misfits misfits;
  with_input_cast<kRun>(plan, plan.input_type, [&]<class Element, class Value>(Element, Value) {
    const Casts casts(plan);
    const auto cast = [&](Element element, bool& fits) {
      return casts.to_value<Value>(element, fits);
    };
    if constexpr (kRunSize<Value> == kRun) {
      misfits.input = cast_run<Element, Value>(memory, own.size, cast);
    } else if constexpr (kIsHalf<Element>) {
      cast_run<Element, Value>(memory, own.size, cast);
      cast_run<Element, Value>(detail::OwnRun(factors_of(tile)), own.size, cast);
    }
  });
  note_misfits(launch, place, kRun, misfits);
  misfits = {};

  const bool starts_line = own.position == 0 && launch.piece.starts_line;
  const bool has_total = own.line == launch.last_line && own.size > 0 &&
                         own.position + kRun >= launch.piece.layout.along.size;
  with_operator<kRun>(plan, [&]<class Op>(const Op& op) {
    using Value = typename Op::Value;
    static_assert(sizeof(typename Op::Total) <= kTotalBytes<kRun> && kRunSize<Value> == kRun);
    const auto run = [&] {
      const detail::SharedRun<Value> whole{memory, own.size, starts_line, heads};
      if constexpr (kIsAffine<Value>) {
        return SharedAffineRun<decltype(Value::a)>{whole};
      } else {
        return whole;
      }
    }();
    const auto pass =
        detail::scan_tile<true>(op, run, seed_of(op, seed, first_output), has_head, plan.exclusive,
                                launch.piece.starts_line ? nullptr : launch.piece.carry.data(),
                                launch.lines == 1 ? launch.grid.control->carry : nullptr, links,
                                launch.grid.log_lines, scratch);
    if (plan.finds_overflow) misfits.overflow = pass.overflow;
    if (has_total) *reinterpret_cast<Value*>(launch.grid.control->total) = pass.last;
  });

  with_output_cast<kRun>(plan, [&]<class Value, class Output>(Value, Output) {
    const Casts casts(plan);
    misfits.output = cast_run<Value, Output>(memory, own.size, [&](Value value, bool& fits) {
      return casts.to_output<Output>(value, fits);
    });
  });
  note_misfits(launch, place, kRun, misfits);
  __syncwarp();
  move_runs<kRun, false>(launch, place, kOutput, tile);
}

}  // namespace surewarp::scan
