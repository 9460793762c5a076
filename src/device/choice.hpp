#pragma once

#include <optional>
#include <string>

#include "surewarp/devices.hpp"
#include "surewarp/error.hpp"

namespace surewarp {

/// What a job asks of a GPU. An empty `no_cuda` or `no_opencl` means that the API will do.
struct DeviceNeeds {
  bool fp64 = false;
  int min_compute_capability = 0;  ///< for the CUDA route
  std::string no_cuda;             ///< why the job cannot go through CUDA
  std::string no_opencl;           ///< why it cannot go through OpenCL
};

struct DeviceChoice {
  Route route;
  std::string name;    ///< "cpu", or such as "NVIDIA H100 80GB HBM3 (cuda:0)"
  std::string reason;  ///< why this one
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

/// The needs, in this build on this machine, of scan, components and index.
[[nodiscard]] DeviceNeeds cuda_job_needs();

/// The needs, on this machine, of mersenne and separation.
[[nodiscard]] DeviceNeeds portable_job_needs();

/// Why a job with these needs cannot run on the card; nothing if it can.
[[nodiscard]] std::optional<std::string> why_unusable(const Card& card, const DeviceNeeds& needs);

/// The choice rule, a pure function. `request` is as `RunOptions::device`.
[[nodiscard]] DeviceChoice choose_device(const Inventory& inventory, const std::string& request,
                                         const std::optional<Assignment>& assignment,
                                         const DeviceNeeds& needs);

}  // namespace surewarp
