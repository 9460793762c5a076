#pragma once

#include <span>
#include <string>
#include <vector>

#include "separation/engines/evaluator.hpp"

namespace surewarp::separation {

/// Evaluates whole, checked sets in order, going on from a checkpoint with this digest.
[[nodiscard]] std::vector<Result> evaluate_bundle(Evaluator& evaluator,
                                                  std::span<const double> parameters,
                                                  const Checkpoint& checkpoint,
                                                  const std::string& digest);

}  // namespace surewarp::separation
