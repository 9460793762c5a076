#include "device/cuda/absent.hpp"
#include "scan/gpu.hpp"
#include "scan/in_place.hpp"

namespace surewarp::scan {

template <class In, class Op>
void GpuScan<In, Op>::start(const Piece<In, Op>& /*piece*/) const {
  cuda::absent();
}

template <class In, class Op>
Outcome<Op> GpuScan<In, Op>::finish() const {
  cuda::absent();
}

SUREWARP_EACH_SCAN(SUREWARP_INSTANTIATE_GPU_SCAN)

u32 exclusive_sum(const cuda::CudaExecutor& /*executor*/, u32* /*values*/, u64 /*count*/) {
  cuda::absent();
}

void running_max(const cuda::CudaExecutor& /*executor*/, u32* /*values*/, u64 /*count*/) {
  cuda::absent();
}

}  // namespace surewarp::scan
