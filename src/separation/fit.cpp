// Fitting a stripe with one number of streams, or with each of several.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "core/errors.hpp"
#include "core/hash.hpp"
#include "core/parallel.hpp"
#include "core/words.hpp"
#include "separation/files/checkpoint.hpp"
#include "separation/fit/multistart.hpp"
#include "separation/fit/uncertainty.hpp"
#include "separation/model/footprint.hpp"
#include "separation/model/parameters.hpp"

namespace surewarp::separation {
namespace {

/// What a start costs, in exact evaluations.
constexpr u64 kUsualEvaluations = 20;
constexpr u32 kMaxStarts = 10'000;

struct CountRange {
  u64 fewest = 0;
  u64 most = 0;
  bool compared = false;
};

std::string digest_of(const WorkUnit& unit, std::span<const Star> stars, const FitOptions& options,
                      const CountRange& counts) {
  std::string search = fmt::format("{}\n", options.seed);
  for (const auto& [min, max, on] : unit.ranges) search += fmt::format("{} {} {}\n", min, max, on);
  if (counts.compared) search += fmt::format("streams from {}\n", counts.fewest);
  return sha256(describe_inputs(unit, stars, options.model) + search);
}

void warn_of_unresolved_streams(const Job& job, const WorkUnit& unit, GridCheck& check) {
  const auto step_of = [](const Axis& axis) { return (axis.max - axis.min) / axis.steps; };
  const double step = std::max(step_of(unit.areas[0].mu), step_of(unit.areas[0].nu)) * kDegree;
  const std::optional<u64> artefact = check.artefact_in(parameters_of(unit));
  for (u64 k = 0; k < unit.streams.size(); ++k) {
    const double cell = step * fabs(unit.streams[k].r);
    if (2 * fabs(unit.streams[k].sigma) >= cell && artefact != k) continue;
    job.warn(
        fmt::format("stream {} has sigma {:.3g} where the grid's cells are {:.3g} kpc wide, so it "
                    "may be an artefact of the grid; give mu and nu more steps",
                    k + 1, unit.streams[k].sigma, cell));
  }
}

void warn_of_open_parameters(const Job& job, const Fit& fit) {
  const std::vector<std::string> names = parameter_names(fit.unit);
  const std::vector<double> set = parameters_of(fit.unit);
  const std::vector<SearchRange> ranges = ranges_of(fit.unit);
  std::set<u64> in_flat;
  for (const auto& direction : fit.flat_directions)
    in_flat.insert(direction.begin(), direction.end());
  std::vector<std::string_view> flat;
  std::vector<std::string_view> bounded;
  for (u64 i = 0; i < set.size(); ++i) {
    if (in_flat.contains(i)) flat.emplace_back(names[i]);
    // No model lies beyond the halo's whole share.
    const bool is_limit = ranges[i].min == ranges[i].max || (names[i] == "f" && set[i] == 1);
    if (fit.on_bound[i] && !is_limit) bounded.emplace_back(names[i]);
  }
  if (!flat.empty()) {
    job.warn(fmt::format(
        "the likelihood has {}, so the stars do not determine {}; the other errors allow for that",
        counted(fit.flat_directions.size(), "flat direction"), fmt::join(flat, ", ")));
  }
  if (!bounded.empty()) {
    job.warn(fmt::format(
        "{} ended on a bound, so a better fit may lie beyond it; the other errors allow for any "
        "value within the range, and for none beyond",
        fmt::join(bounded, ", ")));
  }
}

Fit best_of(Multistart& searches, const WorkUnit& unit, Evaluator& evaluator) {
  const std::vector<double>& set = searches.best().set;
  if (searches.best().likelihood == kNoLikelihood) {
    throw input_error("no start found parameters that give these stars a likelihood");
  }
  Fit fit{.unit = with_parameters(unit, set),
          .result = evaluator.evaluate(set).front(),
          .on_bound = std::vector<bool>(set.size()),
          .agreeing_starts = searches.agreeing_starts()};
  std::vector<Coordinate> free;
  for (const Coordinate& coordinate : coordinates_of(unit)) {
    const double value = set[coordinate.index];
    fit.on_bound[coordinate.index] = value == coordinate.range.min || value == coordinate.range.max;
    if (coordinate.range.min < coordinate.range.max) free.push_back(coordinate);
  }
  set_uncertainty(evaluator.job(), quadratic_form(evaluator, set, free), set, free, fit);
  const auto stars = static_cast<double>(evaluator.stars().size());
  const double deviance = -2 * evaluator.log_likelihood_scale() * fit.result.search_likelihood;
  for (u64 stream = 0; stream < unit.streams.size(); ++stream) {
    const auto mirror =
        searches.mirror_of(searches.best(), stream, [&] { evaluator.job().poll(); });
    if (!mirror) continue;
    const double loss = fit.result.search_likelihood - mirror->likelihood;
    admit_other_maximum(mirror->set, evaluator.log_likelihood_scale() * loss, fit);
  }
  fit.aic = deviance + (2 * static_cast<double>(free.size()));
  fit.bic = deviance + (std::log(stars) * static_cast<double>(free.size()));
  return fit;
}

/// A checkpoint has a row for each finished start: its likelihood, then its parameters. A row's
/// length tells its number of streams.
class Fitter {
 public:
  Fitter(const WorkUnit& unit, std::span<const Star> stars, const FitOptions& options,
         const CountRange& counts, Evaluator& evaluator)
      : unit_(&unit),
        options_(&options),
        counts_(counts),
        evaluator_(&evaluator),
        check_(evaluator),
        checkpoint_(evaluator.job(), options.checkpoint, "fit",
                    digest_of(unit, stars, options, counts), [this] { return rows_; }) {
    rows_ = checkpoint_.load();
  }

  StreamCounts run() {
    const Job& job = evaluator_->job();
    if (!rows_.empty()) job.notice(fmt::format("resuming after {} starts", rows_.size()));
    StreamCounts all;
    checkpoint_.guard([&] {
      for (u64 count = counts_.fewest; count <= counts_.most; ++count) {
        all.fits.push_back(fit_count(count, all.fits.empty() ? nullptr : &all.fits.back()));
        if (all.fits.back().bic < all.fits[all.chosen].bic) all.chosen = all.fits.size() - 1;
      }
    });
    const Fit& chosen = all.fits[all.chosen];
    evaluator_->set_stream_count(chosen.unit.streams.size());
    warn_of_open_parameters(job, chosen);
    warn_of_unresolved_streams(job, chosen.unit, check_);
    return all;
  }

 private:
  Fit fit_count(u64 count, const Fit* fewer) {
    WorkUnit unit = with_stream_count(*unit_, count, options_->seed);
    if (fewer != nullptr) {
      unit.background = fewer->unit.background;
      std::ranges::copy(fewer->unit.streams, unit.streams.begin());
    }
    evaluator_->set_stream_count(count);
    Multistart searches(*evaluator_, unit, options_->seed, fewer != nullptr,
                        counts_.compared ? &check_ : nullptr);
    const u64 starts = options_->starts;
    for (const std::vector<double>& row : rows_) {
      if (row.size() != 1 + set_size(unit) || searches.size() == starts) continue;
      searches.add({row[0], {row.begin() + 1, row.end()}});
    }
    const auto report = [&] {
      evaluator_->job().progress("fitting", ((count - counts_.fewest) * starts) + searches.size(),
                                 (counts_.most - counts_.fewest + 1) * starts);
    };
    while (searches.size() < starts) {
      const LocalOptimum optimum = searches.search(report);
      std::vector<double>& row = rows_.emplace_back(optimum.set);
      row.insert(row.begin(), optimum.likelihood);
      searches.add(optimum);
      checkpoint_.save_if_due();
    }
    return best_of(searches, unit, *evaluator_);
  }

  const WorkUnit* unit_;
  const FitOptions* options_;
  CountRange counts_;
  Evaluator* evaluator_;
  GridCheck check_;
  CheckpointFile::Rows rows_;
  CheckpointFile checkpoint_;
};

StreamCounts fit_counts(const WorkUnit& unit, std::span<const Star> stars,
                        const FitOptions& options, const CountRange& counts) {
  if (options.starts == 0 || options.starts > kMaxStarts) {
    throw input_error("{} starts; there must be 1 to {}", options.starts, kMaxStarts);
  }
  check_star_count(stars.size());
  check_layout(unit, "the work unit");
  check_parameters(unit, "the first start");
  if (!unit.ranges.empty() && unit.ranges.size() != set_size(unit)) {
    throw input_error("there are {} ranges for {} parameters", unit.ranges.size(), set_size(unit));
  }
  const WorkUnit largest = with_stream_count(unit, counts.most, options.seed);
  std::ignore = coordinates_of(largest);  // bad ranges are refused before any work
  Options model = options.model;
  model.expected_sets = (counts.most - counts.fewest + 1) * options.starts * kUsualEvaluations;
  const MemoryCap cap(model.run.memory);
  const KeptThreads kept;
  Evaluator evaluator(largest, stars, model);
  const Job& job = evaluator.job();
  if (const std::string fault = footprint_fault(job, unit, stars); !fault.empty()) {
    throw input_error("cannot fit, because {}", fault);
  }
  if (unit.ranges.empty()) job.notice("the parameters have no ranges, so the usual ones apply");
  StreamCounts all = Fitter(unit, stars, options, counts, evaluator).run();
  if (counts.fewest < counts.most && all.chosen + 1 == all.fits.size()) {
    job.notice(
        fmt::format("the most streams tried, {}, fit best, so more may fit better", counts.most));
  }
  return all;
}

}  // namespace

Fit fit(const WorkUnit& unit, std::span<const Star> stars, const FitOptions& options) {
  return fit_counts(unit, stars, options, {unit.streams.size(), unit.streams.size()}).fits.front();
}

StreamCounts fit_streams(const WorkUnit& unit, std::span<const Star> stars, std::uint32_t fewest,
                         std::uint32_t most, const FitOptions& options) {
  if (fewest > most || most > kMaxStreams) {
    throw input_error("{} to {} streams; the numbers must rise, up to {}", fewest, most,
                      kMaxStreams);
  }
  return fit_counts(unit, stars, options, {fewest, most, true});
}

}  // namespace surewarp::separation
