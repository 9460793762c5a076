#include "device/cuda/absent.hpp"

#include "core/errors.hpp"
#include "device/cuda/backend.hpp"
#include "device/cuda/gpu.hpp"
#include "device/cuda/runtime.hpp"

namespace surewarp::cuda {

void absent() { throw internal_error("a CUDA kernel was called in a build that has none"); }

const Code* compiled_code() { return nullptr; }

void* runtime::allocate(u64 /*bytes*/) { absent(); }
void runtime::free(void* /*memory*/) noexcept {}
void runtime::copy(void* /*to*/, const void* /*from*/, u64 /*bytes*/) { absent(); }
void runtime::download_beside(void* /*host*/, const void* /*memory*/, u64 /*bytes*/) { absent(); }
void* runtime::allocate_pinned(u64 /*bytes*/) { absent(); }
void runtime::free_pinned(void* /*memory*/) noexcept {}
std::optional<u64> runtime::stream_identity(CUstream_st* /*stream*/) { absent(); }
void* runtime::allocate_on(CUstream_st* /*stream*/, u64 /*bytes*/) { absent(); }
void runtime::free_on(CUstream_st* /*stream*/, void* /*memory*/) noexcept {}
void runtime::zero_on(CUstream_st* /*stream*/, void* /*memory*/, u64 /*bytes*/) { absent(); }
void runtime::download_on(CUstream_st* /*stream*/, void* /*host*/, const void* /*memory*/,
                          u64 /*bytes*/) {
  absent();
}

// NOLINTBEGIN(readability-convert-member-functions-to-static): the real ones use the card
u64 Gpu::select_flagged(const u8* /*flags*/, u64 /*count*/, u32* /*positions*/) { absent(); }
void Gpu::sort_pairs(SortBuffers& /*buffers*/, u64 /*count*/, int /*low_bit*/, int /*high_bit*/) {
  absent();
}
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace surewarp::cuda
