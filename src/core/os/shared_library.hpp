#pragma once

#include <array>
#include <optional>
#include <string>

namespace surewarp {

inline constexpr const char* kCudaDriverLibrary = "libcuda.so.1";
inline constexpr const char* kOpenclLoaderLibrary = "libOpenCL.so.1";
inline constexpr const char* kNvidiaOpenclLibrary = "libnvidia-opencl.so.1";

/// Newest first, and last the toolkit's own, whatever its version.
inline constexpr std::array kNvrtcLibraries{"libnvrtc.so.13", "libnvrtc.so.12",
                                            "/usr/local/cuda/lib64/libnvrtc.so"};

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
