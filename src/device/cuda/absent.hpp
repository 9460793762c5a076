#pragma once

namespace surewarp::cuda {

/// The body of every GPU entry point in a build without a CUDA toolkit. The choice rule never
/// picks CUDA for such a build, so this is a fault of ours.
[[noreturn]] void absent();

}  // namespace surewarp::cuda
