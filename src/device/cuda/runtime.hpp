#pragma once

#include <optional>

#include "core/integers.hpp"

struct CUstream_st;  // NOLINT(readability-identifier-naming): CUDA's name

// What `Gpu` needs of the CUDA runtime. The tests' emulator has its own version.
namespace surewarp::cuda::runtime {

/// Makes the card current on this thread, and returns its free memory.
u64 open(int ordinal);

[[nodiscard]] void* allocate(u64 bytes);
void free(void* memory) noexcept;
void copy(void* to, const void* from, u64 bytes);
void zero(void* memory, u64 bytes);

// For work on a caller's own memory and stream.

/// Makes the card current on this thread, and returns the one that was.
int switch_card(int ordinal);

/// The card that holds the memory; the current one if any card can reach it, as pinned memory;
/// nothing if none can.
[[nodiscard]] std::optional<int> card_of(const void* memory);

/// A number that no other stream of the process ever has; nothing while a graph captures it.
[[nodiscard]] std::optional<u64> stream_identity(CUstream_st* stream);

[[nodiscard]] void* allocate_on(CUstream_st* stream, u64 bytes);
void free_on(CUstream_st* stream, void* memory) noexcept;
void zero_on(CUstream_st* stream, void* memory, u64 bytes);

/// Waits for the stream, and so for the copy.
void download_on(CUstream_st* stream, void* host, const void* memory, u64 bytes);

/// Throws unless `status`, a cudaError_t from the call that was to `purpose`, is success.
void check(int status, const char* purpose);

}  // namespace surewarp::cuda::runtime
