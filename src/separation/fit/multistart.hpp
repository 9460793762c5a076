#pragma once

// The parameters of greatest likelihood, by multistart: many local searches, of which the best
// wins. Each climbs on rough sums, and only one that may be the best goes on with exact ones,
// after trying the mirror image of each stream.

#include <functional>
#include <vector>

#include "separation/fit/grid_check.hpp"
#include "separation/fit/local_search.hpp"

namespace surewarp::separation {

/// Likelihoods this close are those of one optimum.
inline constexpr double kSameOptimum = 1e-7;

/// The searches for one number of streams. Each depends only on the seed and on those before it.
class Multistart {
 public:
  /// With `grown`, the unit's parameters are the best fit with one stream fewer, and a guess at the
  /// last. With a `check`, an artefact of the grid is the best only if all optima are.
  Multistart(Evaluator& evaluator, const WorkUnit& unit, u64 seed, bool grown, GridCheck* check);

  /// The next search, whose likelihood is exact. `report` is called often, and may throw.
  [[nodiscard]] LocalOptimum search(const std::function<void()>& report);

  /// Takes the result of the next search, from `search` or from a checkpoint.
  void add(const LocalOptimum& optimum);

  /// The rough optimum near one stream's mirror image, with its exact likelihood; nothing if that
  /// image fits far worse.
  [[nodiscard]] std::optional<LocalOptimum> mirror_of(const LocalOptimum& optimum, u64 stream,
                                                      const std::function<void()>& report);

  [[nodiscard]] u64 size() const { return likelihoods_.size(); }
  [[nodiscard]] const LocalOptimum& best() const { return best_; }
  [[nodiscard]] u32 agreeing_starts() const;

 private:
  [[nodiscard]] std::vector<double> next_start() const;
  /// The likelihood that an optimum must beat.
  [[nodiscard]] double rival() const { return best_is_sound_ ? best_.likelihood : kNoLikelihood; }
  [[nodiscard]] LocalOptimum climb(const std::vector<double>& start, Precision precision,
                                   double rival, const std::function<void()>& report);
  void consider(const LocalOptimum& optimum);

  Evaluator* evaluator_;
  std::vector<Coordinate> coordinates_;
  std::vector<double> given_;
  u64 seed_;
  bool grown_;
  GridCheck* check_;
  std::vector<double> likelihoods_;
  LocalOptimum best_;
  bool best_is_sound_ = false;
};

}  // namespace surewarp::separation
