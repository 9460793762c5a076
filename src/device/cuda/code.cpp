#include "device/cuda/code.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"

namespace surewarp::cuda {
namespace {

std::optional<int> newest_between(const std::vector<int>& targets, int low, int high) {
  std::optional<int> newest;
  for (const int target : targets) {
    if (low <= target && target <= high) newest = std::max(newest.value_or(0), target);
  }
  return newest;
}

std::string version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

}  // namespace

Code Code::of_architectures(int version, std::string_view list) {
  Code code{"this build", version};
  for (const std::string_view word : split(list, ",")) {
    const auto target = parse_number<int>(word.substr(0, word.find_first_not_of("0123456789")));
    if (target && !word.ends_with("-virtual")) code.machine_code.push_back(*target);
    if (target && !word.ends_with("-real")) code.ptx.push_back(*target);
  }
  return code;
}

std::optional<int> Code::machine_code_for(int capability) const {
  return newest_between(machine_code, capability / 10 * 10, capability);
}

std::optional<int> Code::ptx_for(int capability) const {
  return newest_between(ptx, 0, capability);
}

std::string Code::why_refused(int capability, int driver_version) const {
  const bool native = machine_code_for(capability) || (machine_code.empty() && ptx.empty());
  if (!native && !ptx_for(capability)) {
    return fmt::format("its compute capability is {}.{}, for which {} has no code", capability / 10,
                       capability % 10, compiler);
  }
  const int least_driver = native ? version / 1000 * 1000 : version;
  if (driver_version >= least_driver) return {};
  return fmt::format("its driver supports CUDA {}, and {} needs CUDA {}; update the driver",
                     version_text(driver_version), compiler, version_text(least_driver));
}

}  // namespace surewarp::cuda
