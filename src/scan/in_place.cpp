#include "scan/in_place.hpp"

#include "device/cpu_executor.hpp"
#include "scan/cpu.hpp"

namespace surewarp::scan {

u32 exclusive_sum(const CpuExecutor& executor, u32* values, u64 count) {
  if (count == 0) return 0;
  CpuScan<u32, Sum<u32>> scan(
      {.input = values, .output = values, .count = count, .exclusive = true});
  return scan.run(executor.threads()).total;
}

void running_max(const CpuExecutor& executor, u32* values, u64 count) {
  CpuScan<u32, Max<u32>>({.input = values, .output = values, .count = count})
      .run(executor.threads());
}

}  // namespace surewarp::scan
