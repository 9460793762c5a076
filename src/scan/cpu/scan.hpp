#pragma once

#include "scan/plan/piece.hpp"

namespace surewarp::scan {

/// Scans a piece of at least one element on the host's cores.
[[nodiscard]] Outcome scan_on_cpu(const Plan& plan, const Piece& piece, unsigned threads);

}  // namespace surewarp::scan
