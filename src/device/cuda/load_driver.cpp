#include "device/cuda/backend.hpp"

namespace surewarp::cuda {

std::optional<SharedLibrary> load_driver() { return SharedLibrary::load(kCudaDriverLibrary); }

}  // namespace surewarp::cuda
