#include <algorithm>
#include <cstddef>

#include "device/cuda/runtime.hpp"
#include "scan/gpu/heads.cuh"
#include "scan/gpu/scan.hpp"
#include "scan/gpu/warp_exchange.cuh"
#include "scan/plan/operators.hpp"

// The general kernel for the library's own operators, and the small kernels that follow a scan.
namespace surewarp::scan {

using detail::Control;

/// Our own operators for the general kernel, with types and segments chosen at run time.
template <class Op>
struct PlannedProblem : Op {
  using Value = typename Op::Value;
  using Accumulator = typename Op::Accumulator;
  static constexpr u32 kResidentTiles = sizeof(Accumulator) > 8 ? 3 : 4;  // 5 are slower on an H100
  static constexpr u32 kRun = kRunSize<Value>;

  Plan plan;
  Conversion<Value> conversion;
  Piece piece;
  const void* initial;
  Control* control;

  __device__ Value lower(Accumulator value) const { return Op::output(value); }
  __device__ bool has_seed() const { return true; }

  __device__ detail::Seed<Value, Accumulator> seed() const {
    if (initial == nullptr) {
      return {Op::lift(conversion.from_scalar(plan.seed)),
              conversion.from_scalar(plan.first_output)};
    }
    Scalar given = with_word(size_of(plan.output_type), [&](auto word) -> Scalar {
      return *static_cast<const decltype(word)*>(initial);
    });
    if (plan.output_type == Type::boolean) given = given != 0;
    const Accumulator value = Op::lift(conversion.from_scalar(given));
    return {value, lower(value)};
  }

  __device__ void prefetch(u32 tile, u32 size) const {
    const auto ahead = [=](const void* array, u64 count, u64 bytes) {
      constexpr u32 kAhead = 16;  // with keys, 64 cost up to 7 % on an H100
      prefetch_tile(static_cast<const char*>(array), count * bytes, tile + kAhead, size * bytes);
    };
    ahead(piece.input, piece.count, size_of(plan.input_type));
    if (const View& marks = piece.segments.marks; marks_each_element(piece.segments)) {
      ahead(marks.data, marks.count, size_of(marks.type));
    }
  }

  __device__ u64 heads(const WarpRange& range) const {
    if (marks_each_element(piece.segments))
      return marked_heads<detail::kPackSize<Value>>(piece.segments, range);
    const u32 size = detail::part_before(range.size, range.lane * kRun, kRun);
    return size > 0 ? listed_heads(piece.segments, range.start + range.lane * kRun, size) : 0;
  }

  __device__ static WarpExchange<Value, Sum<Value>> in_vectors(Value* values,
                                                               const WarpRange& range) {
    return {reinterpret_cast<Vector<Value>*>(values), range.start, range.lane};
  }

  __device__ void start_load(Value* values, const WarpRange& range) const {
    if (conversion.input_is_values()) {
      in_vectors(values, range).start_load(static_cast<const Value*>(piece.input), piece.count);
      return;
    }
    with_type(plan.input_type, [&](auto stored) {
      using In = decltype(stored);
      if constexpr (Conversion<Value>::template kConverts<In>) {
        const In* from = static_cast<const In*>(piece.input) + range.start;
        detail::for_each_striped<kRun>(range,
                                       [&](u32 i) { values[i] = conversion.from_input(from[i]); });
      }
    });
  }

  __device__ void finish_load() const { cuda::wait_for_copies(); }

  __device__ void store(Value* values, const WarpRange& range) const {
    if (std::is_floating_point_v<Value> || sizeof(Value) == 8 || conversion.unused_bits == 0) {
      in_vectors(values, range).store(static_cast<Value*>(piece.output), piece.count);
    } else if (conversion.unused_bits == 16) {
      store_narrow(static_cast<std::uint16_t*>(piece.output) + range.start, values, range);
    } else {
      store_narrow(static_cast<u8*>(piece.output) + range.start, values, range);
    }
  }

  template <class Word>
  __device__ void store_narrow(Word* to, const Value* values, const WarpRange& range) const {
    detail::for_each_striped<kRun>(range, [&](u32 i) { to[i] = conversion.to_scalar(values[i]); });
  }

  __device__ void note_overflows(u64 start, u64 mask) const {
    if (!plan.find_overflow) return;
    const u64 index = start + 63 - leading_zeros(mask & (~mask + 1));
    const bool ends_run = index + 1 == start + kRun && index + 1 < piece.count;
    if (plan.exclusive && ends_run && is_head(piece.segments, index + 1)) return;
    atomicMax(&control->inverted_overflow, ~static_cast<unsigned long long>(index));
  }

  __device__ void note_total(Accumulator value) const {
    *reinterpret_cast<Accumulator*>(control->total) = value;
  }
};

template <class Value>
__device__ void store_output(Conversion<Value> conversion, void* output, Value value) {
  with_word(sizeof(Value) - conversion.unused_bits / 8, [&](auto word) {
    *static_cast<decltype(word)*>(output) = conversion.to_scalar(value);
  });
}

template <class Op>
__global__ void report_kernel(Plan plan, DeviceScalars scalars, Control* control) {
  if (threadIdx.x > 0) return;
  if (scalars.total != nullptr) {
    store_output(Conversion<typename Op::Value>(plan), scalars.total,
                 Op::output(*reinterpret_cast<const typename Op::Accumulator*>(control->total)));
  }
  if (scalars.first_overflow != nullptr) {
    const u64 element = ~control->inverted_overflow;
    *scalars.first_overflow = element + (plan.exclusive && element != kNoOverflow ? 1 : 0);
  }
  control->inverted_overflow = 0;
}

__global__ void check_offsets_kernel(Offsets offsets, u64 elements, Control* control) {
  const u64 step = u64{gridDim.x} * blockDim.x;
  for (u64 i = u64{blockIdx.x} * blockDim.x + threadIdx.x; i < offsets.view.count; i += step) {
    if (offsets.is_bad(i, elements)) control->offsets_are_bad = 1;
  }
}

u64 state_bytes(const Plan& plan, u64 count) {
  return with_operator(plan, [&]<class Op>(Op /*op*/) {
    return detail::state_bytes<typename Op::Value, typename Op::Accumulator>(count);
  });
}

void start_piece(const Plan& plan, const Piece& piece, const void* initial, void* state,
                 Stream stream) {
  const bool plain = piece.segments.kind == Segments::Kind::none && initial == nullptr;
  if (plain && piece.count > 0 && start_quickly(plan, piece, state, stream)) return;
  with_operator(plan, [&]<class Op>(Op op) {
    const PlannedProblem<Op> problem{op,    plan,    Conversion<typename Op::Value>(plan),
                                     piece, initial, static_cast<Control*>(state)};
    detail::start_kernel(problem,
                         {piece.count, plan.exclusive, piece.starts_array,
                          reinterpret_bytes<typename Op::Accumulator>(piece.carry)},
                         state, stream);
  });
}

void start_offsets_check(const Piece& piece, void* state, Stream stream) {
  constexpr u64 kMaxBlocks = 1024;
  const View& offsets = piece.segments.marks;
  const auto blocks = static_cast<u32>(std::min(kMaxBlocks, offsets.count / kTileRuns + 1));
  detail::launch(check_offsets_kernel, blocks, kTileRuns, stream, Offsets{offsets}, piece.count,
                 static_cast<Control*>(state));
}

Outcome wait_for_outcome(void* state, Stream stream) {
  Control control{};
  cuda::runtime::download_on(stream, &control, state, sizeof control);
  if (control.inverted_overflow != 0 || control.offsets_are_bad != 0) {
    constexpr u64 kKept = offsetof(Control, inverted_overflow);
    cuda::runtime::zero_on(stream, static_cast<char*>(state) + kKept, sizeof control - kKept);
  }
  return {{control.total[0], control.total[1]},
          ~control.inverted_overflow,
          control.offsets_are_bad != 0};
}

void start_report(const Plan& plan, const DeviceScalars& scalars, void* state, Stream stream) {
  with_operator(plan, [&]<class Op>(Op /*op*/) {
    detail::launch(report_kernel<Op>, 1, kWarpSize, stream, plan, scalars,
                   static_cast<Control*>(state));
  });
}

}  // namespace surewarp::scan
