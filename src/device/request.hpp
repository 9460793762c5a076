#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/integers.hpp"
#include "surewarp/run.hpp"

namespace surewarp {

/// What `RunOptions::device` and `assignment` ask for.
struct DeviceRequest {
  enum class Kind {
    automatic,  ///< "auto"
    any_gpu,    ///< "gpu"
    number,     ///< "1"
    several,    ///< "0,2", or "all", which has no `numbers`
    route,      ///< "cpu", "cuda:0" or "opencl:1:0"
    assigned,   ///< by a BOINC client, which may pass a number too
  };

  /// Throws if the name is none of those.
  explicit DeviceRequest(const RunOptions& options);

  /// Whether one card will do as well as another.
  [[nodiscard]] bool takes_any_card() const {
    return kind == Kind::automatic || kind == Kind::any_gpu;
  }

  Kind kind = Kind::route;
  std::string name;          ///< as it was given
  std::vector<u64> numbers;  ///< positions in `list_cards`
  Route route;
  std::optional<Assignment> assignment;
};

}  // namespace surewarp
