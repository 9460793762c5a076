#include "core/os/shared_library.hpp"

#include "core/errors.hpp"
#include "core/os/native.hpp"

namespace surewarp {

std::optional<SharedLibrary> SharedLibrary::load(const char* name) {
  void* handle = native::load_library(name);
  return handle != nullptr ? std::optional(SharedLibrary(handle, name)) : std::nullopt;
}

void* SharedLibrary::address_of(const char* symbol) const {
  void* address = native::find_symbol(handle_, symbol);
  if (address == nullptr) throw resource_error("{} is too old: it lacks {}", name_, symbol);
  return address;
}

}  // namespace surewarp
