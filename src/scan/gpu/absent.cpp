#include "device/cuda/absent.hpp"
#include "scan/gpu/scan.hpp"
#include "scan/in_place.hpp"

namespace surewarp::scan {

// NOLINTNEXTLINE(performance-unnecessary-value-param)
void start_launch(Launch /*launch*/, void* /*state*/, Stream /*stream*/) { cuda::absent(); }

void start_writing_initials(const Plan& /*plan*/, const Layout& /*layout*/, Stream /*stream*/) {
  cuda::absent();
}

void start_offsets_check(const Piece& /*piece*/, void* /*state*/, Stream /*stream*/) {
  cuda::absent();
}

Outcome wait_for_outcome(void* /*state*/, Stream /*stream*/) { cuda::absent(); }

void start_report(const Plan& /*plan*/, u64 /*count*/, const DeviceScalars& /*scalars*/,
                  void* /*state*/, Stream /*stream*/) {
  cuda::absent();
}

u32 exclusive_sum(const cuda::CudaExecutor& /*executor*/, u32* /*values*/, u64 /*count*/) {
  cuda::absent();
}

void running_max(const cuda::CudaExecutor& /*executor*/, u32* /*values*/, u64 /*count*/) {
  cuda::absent();
}

}  // namespace surewarp::scan
