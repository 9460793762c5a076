#include "device/cuda/nvrtc.hpp"

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "core/errors.hpp"
#include "core/os/shared_library.hpp"
#include "device/cuda/code.hpp"
#include "device/cuda/driver.hpp"
#include "device/kernel_cache.hpp"

namespace surewarp::cuda {
namespace {

struct Nvrtc {
  /// NVRTC gives each output through two calls.
  struct Output {
    int (*size)(void* program, std::size_t*);
    int (*fetch)(void* program, char*);
  };

  Code code;
  int (*create)(void** program, const char* text, const char* name, int header_count,
                const char* const* headers, const char* const* header_names);
  int (*destroy)(void** program);
  int (*compile)(void* program, int option_count, const char* const* options);
  Output log, cubin, ptx;
};

void check(int status) {
  if (status != 0) throw resource_error("NVRTC failed with error {}", status);
}

Code code_of(const SharedLibrary& library) {
  int (*version)(int* major, int* minor) = nullptr;
  int (*target_count)(int*) = nullptr;
  int (*list_targets)(int*) = nullptr;
  library.bind(version, "nvrtcVersion");
  library.bind(target_count, "nvrtcGetNumSupportedArchs");
  library.bind(list_targets, "nvrtcGetSupportedArchs");
  int major = 0;
  int minor = 0;
  int count = 0;
  check(version(&major, &minor));
  check(target_count(&count));
  std::vector<int> targets(count);
  check(list_targets(targets.data()));
  return {fmt::format("NVRTC {}.{}", major, minor), 1000 * major + 10 * minor, targets, targets};
}

/// One that is too old to bind counts as absent.
std::optional<Nvrtc> load_nvrtc(const char* name) try {
  const auto library = SharedLibrary::load(name);
  if (!library) return std::nullopt;
  Nvrtc api{code_of(*library)};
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
} catch (const Error&) {
  return std::nullopt;
}

/// The newest installed one that `serves`. Each is large, so the older are loaded only at need.
template <class Serves>
const Nvrtc* find_nvrtc(Serves serves) {
  static const auto names = gpu_libraries().nvrtc;
  static std::vector<std::once_flag> tried(names.size());
  static std::vector<std::optional<Nvrtc>> installed(names.size());
  for (std::size_t i = 0; i < installed.size(); ++i) {
    std::call_once(tried[i], [i] { installed[i] = load_nvrtc(names[i]); });
    if (installed[i] && serves(installed[i]->code)) return &*installed[i];
  }
  return nullptr;
}

const Nvrtc* newest_nvrtc() {
  return find_nvrtc([](const Code& /*code*/) { return true; });
}

const Nvrtc* nvrtc_for(int capability, int driver_version) {
  return find_nvrtc(
      [&](const Code& code) { return code.why_refused(capability, driver_version).empty(); });
}

std::string fetch(const Nvrtc::Output& output, void* program) {
  std::size_t size = 0;
  check(output.size(program, &size));
  std::string bytes(size, '\0');
  check(output.fetch(program, bytes.data()));
  return bytes;
}

}  // namespace

bool has_nvrtc() { return newest_nvrtc() != nullptr; }

std::string why_nvrtc_fails(int compute_capability) {
  if (nvrtc_for(compute_capability, driver().version) != nullptr) return {};
  const Nvrtc* newest = newest_nvrtc();
  return newest != nullptr ? newest->code.why_refused(compute_capability, driver().version)
                           : "NVRTC, which compiles these kernels for CUDA, is not installed";
}

std::string compile_with_nvrtc(const std::string& text, int compute_capability,
                               int driver_version) {
  const Nvrtc* found = nvrtc_for(compute_capability, driver_version);
  if (found == nullptr) throw resource_error("no NVRTC for this card and driver is installed");
  const Nvrtc& api = *found;
  // For a card of a generation that NVRTC does not know, the driver translates PTX.
  const std::optional<int> native = api.code.machine_code_for(compute_capability);
  const std::string architecture =
      native ? fmt::format("-arch=sm_{}", *native)
             : fmt::format("-arch=compute_{}", *api.code.ptx_for(compute_capability));

  return cached_binary(fmt::format("{} {}\n{}", api.code.compiler, architecture, text), [&] {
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
