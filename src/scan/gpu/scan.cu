#include <cstddef>

#include "device/cuda/executor.cuh"
#include "device/cuda/runtime.hpp"
#include "scan/gpu/heads.cuh"
#include "scan/gpu/quick_kernel.cuh"
#include "scan/gpu/scan.hpp"
#include "scan/in_place.hpp"
#include "surewarp/scan/kernel.cuh"

namespace surewarp::scan {

template <class Value>
__device__ void store_output(Conversion<Value> conversion, void* output, Value value) {
  with_word(sizeof(Value) - conversion.unused_bits / 8, [&](auto word) {
    *static_cast<decltype(word)*>(output) = conversion.to_scalar(value);
  });
}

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

  __device__ u64 heads(const Share& share) const {
    if (marks_each_element(piece.segments))
      return marked_heads<detail::kPackSize<Value>>(piece.segments, share);
    const u32 size = detail::part_before(share.size, share.lane * kRun, kRun);
    return size > 0 ? listed_heads(piece.segments, share.start + share.lane * kRun, size) : 0;
  }

  __device__ static WarpShare<Value, Sum<Value>> in_vectors(Value* values, const Share& share) {
    return {reinterpret_cast<Vector<Value>*>(values), share.start, share.lane};
  }

  __device__ void start_load(Value* values, const Share& share) const {
    if (conversion.input_is_values()) {
      in_vectors(values, share).start_load(static_cast<const Value*>(piece.input), piece.count);
      return;
    }
    with_type(plan.input_type, [&](auto stored) {
      using In = decltype(stored);
      if constexpr (Conversion<Value>::template kConverts<In>) {
        const In* from = static_cast<const In*>(piece.input) + share.start;
        detail::for_each_in<kRun>(share,
                                  [&](u32 i) { values[i] = conversion.from_input(from[i]); });
      }
    });
  }

  __device__ void finish_load() const { cuda::wait_for_copies(); }

  __device__ void store(Value* values, const Share& share) const {
    if (std::is_floating_point_v<Value> || sizeof(Value) == 8 || conversion.unused_bits == 0) {
      in_vectors(values, share).store(static_cast<Value*>(piece.output), piece.count);
    } else if (conversion.unused_bits == 16) {
      store_narrow(static_cast<std::uint16_t*>(piece.output) + share.start, values, share);
    } else {
      store_narrow(static_cast<u8*>(piece.output) + share.start, values, share);
    }
  }

  template <class Word>
  __device__ void store_narrow(Word* to, const Value* values, const Share& share) const {
    detail::for_each_in<kRun>(share, [&](u32 i) { to[i] = conversion.to_scalar(values[i]); });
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

/// False if the quick kernel is not compiled for the plan.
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
    default:
      return false;
  }
}

void* cleared_scratch(cuda::Gpu& gpu, u64 count) {
  const u64 bytes = detail::state_bytes<u32, u32>(count);
  void* state = gpu.scratch(bytes);
  gpu.zero(state, bytes);
  return state;
}

}  // namespace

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
