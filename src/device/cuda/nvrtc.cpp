#include "device/cuda/nvrtc.hpp"

#include <array>
#include <memory>
#include <vector>

#include "core/errors.hpp"
#include "core/os/shared_library.hpp"
#include "device/kernel_cache.hpp"

namespace surewarp::cuda {
namespace {

struct Nvrtc {
  /// NVRTC gives each output through two calls.
  struct Output {
    int (*size)(void* program, std::size_t*);
    int (*fetch)(void* program, char*);
  };

  int (*version)(int* major, int* minor);
  int (*target_count)(int*);
  int (*targets)(int*);
  int (*create)(void** program, const char* text, const char* name, int header_count,
                const char* const* headers, const char* const* header_names);
  int (*destroy)(void** program);
  int (*compile)(void* program, int option_count, const char* const* options);
  Output log, cubin, ptx;
};

std::optional<Nvrtc> load_nvrtc() {
  const auto library = SharedLibrary::load(
      {"libnvrtc.so.13", "libnvrtc.so.12", "/usr/local/cuda/lib64/libnvrtc.so"});
  if (!library) return std::nullopt;
  Nvrtc api{};
  library->bind(api.version, "nvrtcVersion");
  library->bind(api.target_count, "nvrtcGetNumSupportedArchs");
  library->bind(api.targets, "nvrtcGetSupportedArchs");
  library->bind(api.create, "nvrtcCreateProgram");
  library->bind(api.destroy, "nvrtcDestroyProgram");
  library->bind(api.compile, "nvrtcCompileProgram");
  library->bind(api.log.size, "nvrtcGetProgramLogSize");
  library->bind(api.log.fetch, "nvrtcGetProgramLog");
  library->bind(api.cubin.size, "nvrtcGetCUBINSize");
  library->bind(api.cubin.fetch, "nvrtcGetCUBIN");
  library->bind(api.ptx.size, "nvrtcGetPTXSize");
  library->bind(api.ptx.fetch, "nvrtcGetPTX");
  return api;
}

const std::optional<Nvrtc>& installed_nvrtc() {
  static const std::optional<Nvrtc> api = load_nvrtc();
  return api;
}

void check(int status) {
  if (status != 0) throw resource_error("NVRTC failed with error {}", status);
}

/// In ascending order.
std::vector<int> supported_targets(const Nvrtc& api) {
  int count = 0;
  check(api.target_count(&count));
  std::vector<int> targets(count);
  check(api.targets(targets.data()));
  return targets;
}

std::string fetch(const Nvrtc::Output& output, void* program) {
  std::size_t size = 0;
  check(output.size(program, &size));
  std::string bytes(size, '\0');
  check(output.fetch(program, bytes.data()));
  return bytes;
}

}  // namespace

std::optional<int> nvrtc_oldest_target() {
  const auto& api = installed_nvrtc();
  return api ? std::optional(supported_targets(*api).at(0)) : std::nullopt;
}

std::string compile_with_nvrtc(const std::string& text, int compute_capability) {
  const auto& installed = installed_nvrtc();
  if (!installed) throw resource_error("NVRTC is not installed");
  const Nvrtc& api = *installed;
  int target = 0;
  for (const int supported : supported_targets(api)) {
    if (supported <= compute_capability) target = supported;
  }
  // For a card newer than NVRTC, the driver translates PTX.
  const bool native = target == compute_capability;
  const std::string architecture = fmt::format("-arch={}_{}", native ? "sm" : "compute", target);
  int major = 0;
  int minor = 0;
  check(api.version(&major, &minor));

  return cached_binary(fmt::format("nvrtc {}.{} {}\n{}", major, minor, architecture, text), [&] {
    void* program = nullptr;
    check(api.create(&program, text.c_str(), "surewarp.cu", 0, nullptr, nullptr));
    const std::unique_ptr<void*, int (*)(void**)> owner(&program, api.destroy);
    const std::array options{architecture.c_str(), "--fmad=false"};
    if (api.compile(program, options.size(), options.data()) != 0) {
      throw internal_error("NVRTC could not compile a kernel:\n{}",
                           fetch(api.log, program).c_str());
    }
    return fetch(native ? api.cubin : api.ptx, program);
  });
}

}  // namespace surewarp::cuda
