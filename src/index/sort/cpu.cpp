#include "device/cpu_executor.hpp"
#include "index/sort/algorithm.hpp"

namespace surewarp::index {

void transform_on_cpu(const Job& job, const TransformTask& task) {
  sort_claims(job, CpuExecutor(job.threads(), [&] { job.poll(); }), task);
}

}  // namespace surewarp::index
