#pragma once

#include <optional>
#include <span>
#include <string>

namespace surewarp {

/// What this system calls the libraries of GPUs.
struct GpuLibraries {
  const char* cuda_driver;
  const char* opencl_loader;
  const char* nvidia_opencl;
  std::span<const char* const> nvrtc;  ///< newest first
};
[[nodiscard]] GpuLibraries gpu_libraries();

/// A library loaded at run time, so that the program starts without it. It is never unloaded:
/// drivers leave threads and exit handlers behind.
class SharedLibrary {
 public:
  /// Nothing if it is not installed.
  [[nodiscard]] static std::optional<SharedLibrary> load(const char* name);

  /// Points `function` at the symbol, or throws.
  template <class Function>
  void bind(Function*& function, const char* symbol) const {
    function = reinterpret_cast<Function*>(address_of(symbol));
  }

 private:
  SharedLibrary(void* handle, const char* name) : handle_(handle), name_(name) {}
  [[nodiscard]] void* address_of(const char* symbol) const;

  void* handle_;
  std::string name_;
};

}  // namespace surewarp
