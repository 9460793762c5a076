#include "scan/in_place.hpp"

#include "device/cpu_executor.hpp"
#include "scan/cpu/scan.hpp"

namespace surewarp::scan {

u32 exclusive_sum(const CpuExecutor& executor, u32* values, u64 count) {
  if (count == 0) return 0;
  const Plan plan = make_plan(Type::uint32, Type::uint32, {.exclusive = true, .wrap = true});
  return reinterpret_bytes<u32>(
      scan_on_cpu(plan, {values, values, count}, executor.threads()).total);
}

void running_max(const CpuExecutor& executor, u32* values, u64 count) {
  if (count == 0) return;
  const Plan plan = make_plan(Type::uint32, Type::uint32, {.op = Operator::max});
  static_cast<void>(scan_on_cpu(plan, {values, values, count}, executor.threads()));
}

}  // namespace surewarp::scan
