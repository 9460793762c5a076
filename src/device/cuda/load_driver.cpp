#include "device/cuda/backend.hpp"

namespace surewarp::cuda {

std::optional<SharedLibrary> load_driver() {
  return SharedLibrary::load(gpu_libraries().cuda_driver);
}

}  // namespace surewarp::cuda
