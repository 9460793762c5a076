#pragma once

// Large copies to a card. The driver's own go at the pace of one thread's `memcpy`. Here several
// threads each pass pieces through pinned memory of their own.

#include <functional>
#include <span>

#include "device/cuda/gpu.hpp"

namespace surewarp::cuda {

/// `fill(offset, piece)` gives the bytes, and is called from several threads.
void upload_in_pieces(const Gpu& gpu, unsigned threads, void* to, u64 bytes,
                      const std::function<void(u64, std::span<char>)>& fill);

/// As `Gpu::copy`, from the host.
void upload(const Gpu& gpu, unsigned threads, void* to, const void* from, u64 bytes);

}  // namespace surewarp::cuda
