#include "core/os/shared_library.hpp"

#include <dlfcn.h>

#include "core/errors.hpp"

namespace surewarp {

std::optional<SharedLibrary> SharedLibrary::load(const char* name) {
  void* handle = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
  return handle != nullptr ? std::optional(SharedLibrary(handle, name)) : std::nullopt;
}

void* SharedLibrary::address_of(const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr) throw resource_error("{} is too old: it lacks {}", name_, symbol);
  return address;
}

}  // namespace surewarp
