#pragma once

#include "core/integers.hpp"

// What `Gpu` needs of the CUDA runtime. The tests' emulator has its own version.
namespace surewarp::cuda::runtime {

/// Makes the card current on this thread, and returns its free memory.
u64 open(int ordinal);

[[nodiscard]] void* allocate(u64 bytes);
void free(void* memory) noexcept;
void copy(void* to, const void* from, u64 bytes);
void zero(void* memory, u64 bytes);

/// Throws unless `status`, a cudaError_t from the call that was to `purpose`, is success.
void check(int status, const char* purpose);

}  // namespace surewarp::cuda::runtime
