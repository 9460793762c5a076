#include "device/cuda/staging.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>

#include "core/parallel.hpp"
#include "device/cuda/runtime.hpp"

namespace surewarp::cuda {

void upload_in_pieces(const Gpu& gpu, unsigned threads, void* to, u64 bytes,
                      const std::function<void(u64, std::span<char>)>& fill) {
  if (bytes == 0) return;
  const u64 piece = std::min(bytes, 4 * kMiB);
  const auto fillers = std::min<u64>({threads, 8, divide_up(bytes, piece)});
  const CardInUse in_use(gpu.context());
  const Allocation pinned =
      gpu.context().own(runtime::allocate_pinned(fillers * piece), runtime::free_pinned);
  std::atomic<u64> next{0};
  std::mutex mutex;
  parallel_tasks(static_cast<unsigned>(fillers), fillers, [&](u64 filler) {
    char* buffer = static_cast<char*>(pinned.get()) + filler * piece;
    for (u64 at = next.fetch_add(piece); at < bytes; at = next.fetch_add(piece)) {
      const u64 size = std::min(piece, bytes - at);
      fill(at, {buffer, buffer + size});
      const std::scoped_lock lock(mutex);
      gpu.copy(static_cast<char*>(to) + at, buffer, size);
    }
  });
}

void upload(const Gpu& gpu, unsigned threads, void* to, const void* from, u64 bytes) {
  // For less, pinning the pieces costs more time than they save.
  if (bytes < 256 * kMiB || threads == 1) {
    gpu.copy(to, from, bytes);
    return;
  }
  upload_in_pieces(gpu, threads, to, bytes, [&](u64 at, std::span<char> piece) {
    std::memcpy(piece.data(), static_cast<const char*>(from) + at, piece.size());
  });
}

}  // namespace surewarp::cuda
