#include <algorithm>
#include <cstddef>
#include <utility>

#include "device/cuda/executor.cuh"
#include "scan/gpu/column_operators.hpp"
#include "scan/gpu/columns.cuh"
#include "scan/gpu/kernel.cuh"
#include "scan/gpu/scan.hpp"
#include "scan/in_place.hpp"

// Starts the scan's kernels, and the small ones around them.
namespace surewarp::scan {

using detail::Control;

__device__ inline void store_output(const Plan& plan, void* place, Scalar output) {
  with_bytes(size_of(plan.output_type), [&]<class Word>(Word /*word*/) {
    *static_cast<Word*>(place) = reinterpret_bytes<Word>(output);
  });
}

__device__ inline Scalar first_value(const Plan& plan, const void* initial) {
  if (initial == nullptr) return plan.first_output;
  return output_as_value(plan, load_scalar(initial, plan.output_type));
}

__global__ void report_kernel(Plan plan, u64 count, DeviceScalars scalars, Control* control) {
  if (threadIdx.x > 0) return;
  const Scalar total =
      count > 0 ? Scalar{control->total[0], control->total[1]} : first_value(plan, scalars.initial);
  const u64 step = Fault{~control->inverted_fault}.step();
  bool fits = true;
  const Scalar output = value_as_output(plan, total, fits);
  if (scalars.total != nullptr) store_output(plan, scalars.total, output);
  if (scalars.first_overflow != nullptr)
    *scalars.first_overflow = fits || step < count ? step : count;
  control->inverted_fault = 0;
}

/// Calls `visit` with this thread's share of the indices.
template <class Visit>
__device__ void for_each_index(u64 count, Visit visit) {
  const u64 step = u64{gridDim.x} * blockDim.x;
  for (u64 i = u64{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += step) visit(i);
}

__global__ void initials_kernel(Plan plan, const GRID_CONSTANT Layout layout, u64 lines) {
  bool fits = true;
  const Scalar first = value_as_output(plan, first_value(plan, layout.arrays[kInitials]), fits);
  char* before = layout.arrays[kOutput] - layout.along.steps[kOutput];
  for_each_index(
      lines, [&](u64 line) { store_output(plan, before + layout.offset(kOutput, line), first); });
}

__global__ void check_offsets_kernel(Offsets offsets, u64 elements, Control* control) {
  for_each_index(offsets.view.count, [&](u64 i) {
    if (offsets.is_bad(i, elements)) control->offsets_are_bad = 1;
  });
}

namespace {

u32 blocks_for(u64 indices) {
  return static_cast<u32>(std::min<u64>(4096, indices / kUnitRuns + 1));
}

void start_columns(const Launch& launch, Stream stream) {
  const u32 threads = launch.columns.threads;
  const bool are_short = launch.piece.layout.along.size <= Columns::kLongestShort;
  const u64 blocks = divide_up(launch.lines, u64{threads} * (are_short ? 2 : 1));
  if (blocks > INT32_MAX) throw Error(ErrorKind::input, "the array is too large for one launch");
  with_column_operator(launch.plan, [&]<class Element, class Op>(Element, Op op) {
    detail::launch(are_short ? short_columns_kernel<Element, Op> : long_columns_kernel<Element, Op>,
                   static_cast<u32>(blocks), threads, stream, launch, op);
  });
}

}  // namespace

void start_launch(Launch launch, void* state, Stream stream) {
  detail::TileGrid& grid = launch.grid;
  grid.control = static_cast<Control*>(state);
  if (launch.columns.threads > 0) return start_columns(launch, stream);
  const auto kernel = with_run_size(launch.plan, [](auto run) { return scan_kernel<run.value>; });
  for (u32 turn = 1, done = 0; done < grid.tiles(); ++turn) {
    const u32 end = grid.tickets_before_launch(turn);
    detail::launch(kernel, end - std::exchange(done, end), kUnitRuns, stream, launch);
  }
}

void start_writing_initials(const Plan& plan, const Layout& layout, Stream stream) {
  detail::launch(initials_kernel, blocks_for(layout.lines()), kUnitRuns, stream, plan, layout,
                 layout.lines());
}

void start_offsets_check(const Piece& piece, void* state, Stream stream) {
  const View& offsets = piece.segments.marks;
  detail::launch(check_offsets_kernel, blocks_for(offsets.count), kUnitRuns, stream,
                 Offsets{offsets}, piece.layout.along.size, static_cast<Control*>(state));
}

Outcome wait_for_outcome(void* state, Stream stream) {
  Control control{};
  cuda::runtime::download_on(stream, &control, state, sizeof control);
  if (control.inverted_fault != 0 || control.offsets_are_bad != 0) {
    constexpr u64 kKept = offsetof(Control, inverted_fault);
    cuda::runtime::zero_on(stream, static_cast<char*>(state) + kKept, sizeof control - kKept);
  }
  return {reinterpret_bytes<Scalar>(control.total),
          reinterpret_bytes<Carry>(control.carry),
          {~control.inverted_fault},
          control.offsets_are_bad != 0};
}

void start_report(const Plan& plan, u64 count, const DeviceScalars& scalars, void* state,
                  Stream stream) {
  detail::launch(report_kernel, 1, kWarpSize, stream, plan, count, scalars,
                 static_cast<Control*>(state));
}

u32 exclusive_sum(const cuda::CudaExecutor& executor, u32* values, u64 count) {
  if (count == 0) return 0;
  void* state = start_in_place(executor.gpu(), Operator::sum, values, count);
  return reinterpret_bytes<u32>(wait_for_outcome(state, nullptr).total);
}

void running_max(const cuda::CudaExecutor& executor, u32* values, u64 count) {
  if (count > 0) start_in_place(executor.gpu(), Operator::max, values, count);
}

}  // namespace surewarp::scan
