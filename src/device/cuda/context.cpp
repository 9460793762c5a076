#include "device/cuda/context.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "surewarp/error.hpp"

namespace surewarp::cuda {
namespace {

Driver::Handle current_handle(const Driver& api) {
  Driver::Handle handle = nullptr;
  api.check(api.current_context(&handle), "name the current context");
  return handle;
}

}  // namespace

Context Context::primary(int card) {
  const Driver& api = driver();
  Context context(card, nullptr);
  api.check(api.retain_context(&context.handle_, card), "open the device");
  context.retained_ = {context.handle_, [&api, card](void* /*handle*/) {
                         if (!api.started.inherited()) api.release_context(card);
                       }};
  return context;
}

std::optional<Context> Context::current() {
  const Driver& api = driver();
  Context context(0, current_handle(api));
  if (context.handle_ == nullptr) return std::nullopt;
  api.check(api.current_device(&context.card_), "name the current device");
  return context;
}

void Context::keep_open() const {
  if (!retained_) return;
  static std::mutex mutex;
  // Never destroyed: at exit the driver may be gone first.
  static auto& kept = *new std::map<int, std::shared_ptr<void>>;
  const std::scoped_lock lock(mutex);
  kept.try_emplace(card_, retained_);
}

u64 Context::available_bytes(u64 cap) const {
  const CardInUse api(*this);
  std::size_t free = 0;
  std::size_t total = 0;
  api->check(api->memory_info(&free, &total), "measure free memory");
  // Kernels are loaded on first use, and allocations are rounded up to pages.
  const u64 usable = free - std::min<u64>(free, std::clamp<u64>(free / 4, 32 * kMiB, 192 * kMiB));
  return cap > 0 ? std::min(cap, usable) : usable;
}

Allocation Context::own(void* handle, std::function<void(void*)> release) const {
  return {handle, [context = *this, release = std::move(release)](void* owned) {
            try {
              const CardInUse in_use(context);
              release(owned);
            } catch (const Error&) {  // NOLINT(bugprone-empty-catch): gone at exit, or a parent's
            }
          }};
}

CardInUse::CardInUse(const Context& context) : pushed_(current_handle(*api_) != context.handle_) {
  if (pushed_) api_->check(api_->push_context(context.handle_), "select the device");
}

CardInUse::~CardInUse() {
  Driver::Handle ours = nullptr;
  if (pushed_) api_->pop_context(&ours);
}

}  // namespace surewarp::cuda
