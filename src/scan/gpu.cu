#include "scan/in_place.hpp"
#include "scan/kernel.cuh"

namespace surewarp::scan {

SUREWARP_EACH_SCAN(SUREWARP_INSTANTIATE_GPU_SCAN)

u32 exclusive_sum(const cuda::CudaExecutor& executor, u32* values, u64 count) {
  if (count == 0) return 0;
  const GpuScan<u32, Sum<u32>> scan(executor.gpu(), count);
  return scan.run({.input = values, .output = values, .count = count, .exclusive = true}).total;
}

void running_max(const cuda::CudaExecutor& executor, u32* values, u64 count) {
  const GpuScan<u32, Max<u32>> scan(executor.gpu(), count);
  scan.start({.input = values, .output = values, .count = count});
}

}  // namespace surewarp::scan
