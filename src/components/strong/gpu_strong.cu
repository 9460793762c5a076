#include "components/graph/gpu_arcs.cuh"
#include "components/strong/strong.hpp"
#include "components/weak/gpu_forest.hpp"

namespace surewarp::components {
namespace {

void check_ends(const cuda::CudaExecutor& executor, Arcs arcs, u32* fault) {
  executor.for_each("check the indices", arcs.count, [=] HOST_DEVICE(u64 arc) {
    if (!arcs.has_valid_ends(arc)) raise_flag(fault);
  });
}

}  // namespace

bool GpuForest::find_strong(const Job& job, const Arcs& arcs) {
  const cuda::CudaExecutor executor(*gpu_);
  gpu_->zero(flags(), sizeof(Flags));
  const Arcs indexed = index_rows(executor, arcs, tile_rows_, flags());
  check_ends(executor, arcs, flags());
  if (read_flags().fault != 0) return false;
  find_strong_roots(job, executor, indexed, parents_);
  return true;
}

}  // namespace surewarp::components
