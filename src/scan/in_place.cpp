#include "scan/in_place.hpp"

#include "device/cpu_executor.hpp"
#include "device/cuda/gpu.hpp"
#include "scan/cpu/scan.hpp"
#include "scan/gpu/scan.hpp"

namespace surewarp::scan {
namespace {

/// Sums are exclusive, and maxima are not.
Plan plan_of(Operator op) {
  const bool is_sum = op == Operator::sum;
  return make_plan(Type::uint32, Type::uint32, {.op = op, .exclusive = is_sum, .wrap = is_sum});
}

Piece piece_in_place(const Plan& plan, u32* values, u64 count) {
  return {Layout::of_rows(plan, values, values, 1, count)};
}

}  // namespace

u32 exclusive_sum(const CpuExecutor& executor, u32* values, u64 count) {
  if (count == 0) return 0;
  const Plan plan = plan_of(Operator::sum);
  return scan_on_cpu(plan, piece_in_place(plan, values, count), executor.threads()).total.low;
}

void running_max(const CpuExecutor& executor, u32* values, u64 count) {
  if (count == 0) return;
  const Plan plan = plan_of(Operator::max);
  std::ignore = scan_on_cpu(plan, piece_in_place(plan, values, count), executor.threads());
}

void* start_in_place(cuda::Gpu& gpu, Operator op, u32* values, u64 count) {
  const Plan plan = plan_of(op);
  const Launch launch(plan, piece_in_place(plan, values, count));
  void* state = gpu.scratch(launch.grid.state_bytes());
  gpu.zero(state, launch.grid.state_bytes());
  start_launch(launch, state, nullptr);
  return state;
}

}  // namespace surewarp::scan
