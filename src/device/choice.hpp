#pragma once

// The rule by which a device is chosen, as pure functions. select.hpp applies it to this machine.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "device/request.hpp"

namespace surewarp {

/// What a job asks of a GPU. An empty text means that the API will do.
struct DeviceNeeds {
  bool fp64 = false;
  /// Why the job cannot go through CUDA on a card of this compute capability.
  std::function<std::string(int)> no_cuda = [](int) { return std::string(); };
  /// Why it cannot go through OpenCL.
  std::string no_opencl;
};

struct DeviceChoice {
  Route route;
  std::string name;            ///< "cpu", or such as "NVIDIA H100 80GB HBM3 (cuda:0)"
  std::string reason;          ///< why this one
  std::vector<Route> skipped;  ///< the cards that were chosen earlier, and were busy or full
};

/// A choice that cannot be met. Nothing else is ever used in its place.
class DeviceError : public Error {
 public:
  DeviceError(ErrorKind kind, const char* code, const std::string& message)
      : Error(kind, message), code_(code) {}

  /// "no_such_device", "device_missing", "no_fp64", "unsuitable_device" or "bad_init_data".
  [[nodiscard]] const char* code() const noexcept { return code_; }

 private:
  const char* code_;
};

/// An allocation that a card refused. The card still works, so a smaller one may succeed.
class OutOfDeviceMemory : public Error {
 public:
  explicit OutOfDeviceMemory(const std::string& message) : Error(ErrorKind::resource, message) {}
};

/// Why a job with these needs cannot run on the card; nothing if it can.
[[nodiscard]] std::optional<std::string> why_unusable(const Card& card, const DeviceNeeds& needs);

[[nodiscard]] DeviceChoice choose_device(const Inventory& inventory, const DeviceRequest& request,
                                         const DeviceNeeds& needs);

/// What "auto" and "gpu" take once the cards with these routes have failed; nothing if none is
/// left.
[[nodiscard]] std::optional<DeviceChoice> choose_next_gpu(const Inventory& inventory,
                                                          const DeviceNeeds& needs,
                                                          const std::vector<Route>& skipped);

/// The cards that "all" or a list names. `skip` hears of those that cannot run the job.
[[nodiscard]] std::vector<DeviceChoice> choose_several(
    const Inventory& inventory, const DeviceRequest& request, const DeviceNeeds& needs,
    const std::function<void(const std::string&)>& skip);

}  // namespace surewarp
