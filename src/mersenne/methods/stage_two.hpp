#pragma once

#include <functional>
#include <optional>

#include "mersenne/methods/checked_run.hpp"
#include "mersenne/saves/savefile.hpp"

namespace surewarp::mersenne {

inline constexpr u64 kMinB1 = 10;
inline constexpr u64 kStageTwoMinRegisters = 8;

/// Goes on from `state` to a multiple of y^q - 1 for every prime q up to b2 that it has not
/// covered; nothing once `still_wanted` says no. `on_checked` hears of each state on the way, and
/// if cancelled it throws after such a state.
[[nodiscard]] std::optional<Residue> stage_two(
    CheckedRun& run, const Residue& y, StageTwoState state, u64 b2,
    const std::function<bool()>& still_wanted,
    const std::function<void(const StageTwoState&)>& on_checked);

}  // namespace surewarp::mersenne
