#include "device/cuda/kept_memory.hpp"

#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "device/cuda/runtime.hpp"

namespace surewarp::cuda {
namespace {

struct KeptBlock {
  void* memory = nullptr;
  u64 bytes = 0;
};

/// A context is known by its default stream, since its own handle comes back after a reset. The
/// block of one that is gone went with it, and is never asked for again.
KeptBlock exchange_kept(u64 stream, KeptBlock block) {
  static std::mutex mutex;
  static auto& kept = *new std::map<u64, KeptBlock>;  // a job may outlast the statics
  const std::scoped_lock lock(mutex);
  return std::exchange(kept[stream], block);
}

}  // namespace

void require_card_memory(const Context& context, u64 bytes, u64 available) {
  if (bytes <= available) return;
  throw resource_error("the job needs {} more on cuda:{}, where {} is available",
                       format_bytes(bytes), context.card(), format_bytes(available));
}

Allocation borrow_memory(const Context& context, u64 bytes, u64 cap) {
  constexpr u64 kMostKept = 64 * kMiB;
  if (cap > 0) require_card_memory(context, bytes, cap);
  const CardInUse in_use(context);
  const std::optional<u64> stream =
      bytes <= kMostKept ? runtime::stream_identity(nullptr) : std::nullopt;
  KeptBlock block = stream ? exchange_kept(*stream, {}) : KeptBlock{};
  if (block.bytes < bytes) {
    if (block.memory != nullptr) runtime::free(block.memory);
    require_card_memory(context, bytes, context.available_bytes(cap));
    block = {runtime::allocate(bytes), bytes};
  }
  return context.own(block.memory, [stream, block](void* /*memory*/) {
    const KeptBlock spare = stream ? exchange_kept(*stream, block) : block;
    if (spare.memory != nullptr) runtime::free(spare.memory);
  });
}

}  // namespace surewarp::cuda
