#include "core/os/system.hpp"

#include <algorithm>
#include <utility>

#include "core/os/native.hpp"

namespace surewarp {
namespace {

thread_local const StopScope* innermost_scope = nullptr;

}  // namespace

unsigned usable_cores() { return static_cast<unsigned>(std::max<u64>(native::granted_cores(), 1)); }

StopScope::StopScope(std::function<bool()> wants_stop)
    : wants_stop_(std::move(wants_stop)), outer_(std::exchange(innermost_scope, this)) {}

StopScope::~StopScope() { innermost_scope = outer_; }

std::function<bool()> StopScope::current() {
  return innermost_scope != nullptr ? innermost_scope->wants_stop_ : stop_requested;
}

}  // namespace surewarp
