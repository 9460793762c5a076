#pragma once

#include <functional>

#include "scan/plan/piece.hpp"

namespace surewarp::scan {

/// The piece must have elements. `after` is told of each batch of them, from any thread, and may
/// throw.
[[nodiscard]] Outcome scan_on_cpu(const Plan& plan, const Piece& piece, unsigned threads,
                                  const std::function<void(u64)>& after = {});

}  // namespace surewarp::scan
