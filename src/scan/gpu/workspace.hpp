#pragma once

#include "device/cuda/runtime.hpp"
#include "surewarp/scan/workspace.hpp"

namespace surewarp::scan {

/// The library reaches CUDA through its device layer, so that plain C++ can hold a workspace.
struct LibraryRuntime {
  static auto stream_identity(Stream stream) { return cuda::runtime::stream_identity(stream); }
  static void* allocate_on(Stream on, u64 bytes) { return cuda::runtime::allocate_on(on, bytes); }
  static void free_on(Stream on, void* memory) noexcept { cuda::runtime::free_on(on, memory); }
  static void zero_on(Stream on, void* at, u64 bytes) { cuda::runtime::zero_on(on, at, bytes); }
};

using Workspace = detail::Workspace<LibraryRuntime>;

}  // namespace surewarp::scan
