#pragma once

#include <optional>

#include "core/integers.hpp"

struct CUstream_st;  // NOLINT(readability-identifier-naming): CUDA's name

// What we need of the CUDA runtime, all within the thread's current context (see context.hpp). The
// tests' emulator has its own version.
namespace surewarp::cuda::runtime {

[[nodiscard]] void* allocate(u64 bytes);
void free(void* memory) noexcept;
void copy(void* to, const void* from, u64 bytes);

/// Goes on beside the kernels that have been launched, so those that write `memory` must have
/// ended.
void download_beside(void* host, const void* memory, u64 bytes);

/// Host memory that the card copies several times faster than any other.
[[nodiscard]] void* allocate_pinned(u64 bytes);
void free_pinned(void* memory) noexcept;

/// A number that no other stream of the process ever has; nothing while a graph captures it.
[[nodiscard]] std::optional<u64> stream_identity(CUstream_st* stream);

/// In the stream's order; on a card without memory pools, freeing waits for the stream instead.
[[nodiscard]] void* allocate_on(CUstream_st* stream, u64 bytes);
void free_on(CUstream_st* stream, void* memory) noexcept;
void zero_on(CUstream_st* stream, void* memory, u64 bytes);

/// Waits for the stream, and so for the copy.
void download_on(CUstream_st* stream, void* host, const void* memory, u64 bytes);

/// Throws unless `status`, a cudaError_t from the call that was to `purpose`, is success.
void check(int status, const char* purpose);

}  // namespace surewarp::cuda::runtime
