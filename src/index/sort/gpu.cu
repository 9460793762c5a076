#include "device/cuda/executor.cuh"
#include "device/cuda/merge_sort.cuh"
#include "index/sort/algorithm.hpp"

namespace surewarp::index {

void transform_on_gpu(const Job& job, cuda::Gpu& gpu, const TransformTask& task) {
  sort_claims(job, cuda::CudaExecutor(gpu), task);
}

}  // namespace surewarp::index
