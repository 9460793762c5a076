#pragma once

#include <functional>
#include <optional>

#include "mersenne/checked_run.hpp"

namespace surewarp::mersenne {

inline constexpr u64 kMinB1 = 10;
inline constexpr u64 kStageTwoMinRegisters = 8;

/// A multiple of y^q - 1 for every prime q in (b1, b2]; nothing once `still_wanted` says no.
[[nodiscard]] std::optional<Residue> stage_two(CheckedRun& run, const Residue& y, u64 b1, u64 b2,
                                               const std::function<bool()>& still_wanted);

}  // namespace surewarp::mersenne
