#pragma once

// The grid undercounts a stream that falls between its cells, or whose steep flank just enters the
// stripe. That raises the likelihood, so a search seeks out such places.

#include <memory>
#include <optional>
#include <vector>

#include "separation/engines/evaluator.hpp"

namespace surewarp::separation {

/// Compares streams' integrals with those over a finer grid.
class GridCheck : public Interface {
 public:
  explicit GridCheck(Evaluator& evaluator);

  /// The first stream that owes a part of its likelihood to the grid's error, if any.
  [[nodiscard]] std::optional<u64> artefact_in(const std::vector<double>& set);

 private:
  Evaluator* evaluator_;
  Grid finer_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace surewarp::separation
