#pragma once

#include <chrono>
#include <ctime>

namespace surewarp {

/// The present date and time in the user's time zone.
[[nodiscard]] std::tm local_time();

/// Frees the core for about so long, also for less than a millisecond.
void nap(std::chrono::microseconds duration);

}  // namespace surewarp
