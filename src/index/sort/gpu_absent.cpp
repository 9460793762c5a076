#include "device/cuda/absent.hpp"
#include "index/sort/transform.hpp"

namespace surewarp::index {

void transform_on_gpu(const Job& /*job*/, cuda::Gpu& /*gpu*/, const TransformTask& /*task*/) {
  cuda::absent();
}

}  // namespace surewarp::index
