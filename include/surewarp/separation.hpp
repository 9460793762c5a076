#pragma once

// The likelihood of a model of the stellar halo, given the stars of one SDSS stripe, as
// MilkyWay@home's separation application defines it. Distances are in kpc.

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "surewarp/run.hpp"

#pragma GCC visibility push(default)

namespace surewarp::separation {

/// The release of the original application whose model is meant.
enum class Version { v1_46, v1_36, v1_30, v2011 };

/// From "1.46", "1.36", "1.30" or "2011".
[[nodiscard]] Version parse_version(std::string_view name);

struct Background {
  /// In 1.46 the halo's share against the disk, f. Before it, the log of the background's weight.
  double epsilon = 1;
  double q = 1;
  double r0 = 12;  ///< 1.46 always takes 12
  double inner_power = 1;
  double outer_power = 1;
  double a = 0;  ///< the auxiliary term a g^2 + b g + c
  double b = 0;
  double c = 0;
};

struct Stream {
  double epsilon = 0;  ///< the log of its weight
  double mu = 0;       ///< degrees
  double r = 0;
  double theta = 0;  ///< radians
  double phi = 0;    ///< radians
  double sigma = 1;
};

struct Axis {
  double min = 0;
  double max = 0;
  std::uint32_t steps = 0;
};

struct Area {
  Axis magnitude;
  Axis mu;  ///< degrees along the stripe
  Axis nu;  ///< degrees across it
};

/// What a search may do with one parameter.
struct SearchRange {
  double min = 0;
  double max = 0;
  bool optimize = true;
};

/// The content of a parameter file.
struct WorkUnit {
  Version version = Version::v1_46;
  std::uint32_t wedge = 0;
  std::uint32_t convolve = 120;
  Background background;
  std::vector<Stream> streams;
  std::vector<Area> areas;          ///< the stripe, then the cuts to subtract from it
  std::vector<SearchRange> ranges;  ///< one for each parameter of a set, or none
};

struct Star {
  double l = 0;  ///< Galactic coordinates in degrees
  double b = 0;
  double r = 0;
};

/// Where a star lies in a stripe: its g magnitude, mu and nu.
using Place = std::array<double, 3>;

struct ReadOptions {
  /// Without it, a file of the old form means 1.36 and any other 1.46.
  std::optional<Version> version{};
  std::vector<double> script_arguments{};  ///< what a Lua file receives as `...`
  RunOptions run{};
};

/// How a table of stars is laid out. What is left open is worked out from its first lines.
struct StarTable {
  /// None, or those of l, b and r, in that order: titles, or numbers from 1.
  std::vector<std::string> columns{};
  std::optional<bool> header{};
  std::optional<char> separator{};  ///< ' ' is any run of spaces and tabs
  std::optional<bool> comments{};   ///< whether a line with # in front that could be a star is none
};

struct Options {
  bool modified_fit = false;      ///< the original's -f
  bool broken_power_law = false;  ///< the original's -y
  bool full_sum = false;          ///< sum the whole grid, with no compressed rule
  /// About how many sets will be evaluated, which tells "auto" whether a GPU repays its start-up.
  std::uint64_t expected_sets = 1;
  RunOptions run{};
};

/// The original's `search_likelihood` of a set for which some value is not finite.
inline constexpr double kNoLikelihood = -999;

struct Result {
  double background_integral = 0;
  std::vector<double> stream_integral;
  double background_likelihood = 0;
  std::vector<double> stream_only_likelihood;
  double search_likelihood = 0;  ///< the mean over the stars of log10 of their probability
  std::vector<double> gradient;  ///< of `search_likelihood`; zero where there is no likelihood
  std::string device;
  std::string fault{};  ///< why there is no likelihood; empty if there is one
};

/// Of several sets, one after another.
struct Likelihoods {
  std::vector<double> values;     ///< each set's `search_likelihood`, or NaN if it has none
  std::vector<double> gradients;  ///< zero where there is no likelihood
};

/// Thrown once all sets have been evaluated, if any of them has no likelihood.
class NoLikelihood : public Error {
 public:
  NoLikelihood(const std::string& message, std::vector<Result> results)
      : Error(ErrorKind::input, message),
        results_(std::make_shared<const std::vector<Result>>(std::move(results))) {}

  /// One for each set. Those with a `fault` have `kNoLikelihood`; the others are whole.
  [[nodiscard]] const std::vector<Result>& results() const noexcept { return *results_; }

 private:
  std::shared_ptr<const std::vector<Result>> results_;  // an exception's copying must not throw
};

/// Where long work is saved, so that a run with the same inputs goes on from there, on any device.
struct Checkpoint {
  std::filesystem::path path{};  ///< empty for nowhere
  double period_seconds = 60;    ///< it is also saved when the work is cancelled or fails
  bool resume = true;
  /// A lasting checkpoint stays after success, and it is an error if the file is damaged, is of
  /// other inputs or cannot be written. Otherwise success removes it, and a file of other
  /// work is left alone: this one is then kept beside it, under a longer name.
  bool lasting = false;
  std::function<void()> on_saved{};
};

struct FitOptions {
  /// Searches to make: the first from the unit's own parameters, the others from random ones,
  /// or from the best so far with one stream drawn anew.
  std::uint32_t starts = 64;
  std::uint64_t seed = 0;
  Checkpoint checkpoint{};  ///< of the finished starts
  Options model{};
};

struct Fit {
  WorkUnit unit;  ///< with the best parameters found
  Result result;  ///< at those parameters
  /// One standard deviation of each parameter: the root of the covariance's diagonal. NaN for one
  /// that is fixed, on a bound or in a flat direction.
  std::vector<double> errors;
  std::vector<bool> on_bound;
  std::uint32_t agreeing_starts = 0;  ///< those that ended within 1e-7 of the best likelihood
  /// Row after row, the second moments about the best parameters of the likelihood's quadratic form
  /// within the bounds. A flat direction counts as about as wide as its parameters' usual ranges.
  /// A fixed parameter has zeros.
  std::vector<double> covariance{};
  /// Each parameter's 68% confidence interval, which also holds on and near a bound, and
  /// takes in a stream's mirror image in the stripe's plane if that fits about as well. NaN for one
  /// that is fixed or in a flat direction.
  std::vector<std::array<double, 2>> intervals{};
  /// For each direction that the stars do not determine, the places in a set of the parameters that
  /// move along it, the main one first.
  std::vector<std::vector<std::size_t>> flat_directions{};
  double aic = 0;  ///< Akaike's information criterion; a lower one is a better model
  double bic = 0;  ///< the Bayesian one, which asks more of each parameter
};

/// The fits with each number of streams, from the fewest up.
struct StreamCounts {
  std::vector<Fit> fits;
  std::size_t chosen = 0;  ///< the place of the one with the least BIC
};

struct SimulateOptions {
  std::uint64_t seed = 0;
  Options model{};
};

struct Catalogue {
  std::vector<Star> stars;
  std::string device;  ///< what took the integrals; the stars are drawn on the CPU
};

/// A line of the original's separation output.
struct SeparatedStar {
  std::uint32_t component = 0;  ///< 0 is the background
  double x = 0;                 ///< the stripe lies in the x-y plane; the radius is magnitude - 11
  double y = 0;
  double z = 0;
};

/// Reads a parameter file of the legacy or the Lua form.
[[nodiscard]] WorkUnit read_work_unit(const std::filesystem::path& path,
                                      const ReadOptions& options = {});

/// Reads a count followed by `l b r` triples, or a table whose header names l, b and r. The file
/// may be compressed. A star that a model with these options cannot take is refused by its line.
[[nodiscard]] std::vector<Star> read_stars(const std::filesystem::path& path,
                                           const Options& options = {},
                                           const StarTable& table = {});

/// The places of l, b and r among a table's titles, by the rule for files. `asked` is as
/// `StarTable::columns`.
[[nodiscard]] std::array<std::size_t, 3> star_columns(const std::vector<std::string>& titles,
                                                      const std::vector<std::string>& asked = {});

/// "r [pc]" and "r_pc" give "pc", and "r" nothing.
[[nodiscard]] std::string unit_in_title(std::string_view title);

/// What turns l, b or r (`which` is 0, 1 or 2) from a unit into degrees or kpc; 1 if it is empty.
[[nodiscard]] double star_unit(std::size_t which, std::string_view unit);

/// The unit's own parameter set, in the order of the original's -p: f and q (before 1.46, q and
/// r0), then epsilon, mu, r, theta, phi and sigma of each stream.
[[nodiscard]] std::vector<double> parameters_of(const WorkUnit& unit);

/// Their names, such as "stream 2 sigma".
[[nodiscard]] std::vector<std::string> parameter_names(const WorkUnit& unit);

/// The ranges that `fit` searches: the unit's own, or else the project's usual ones.
[[nodiscard]] std::vector<SearchRange> ranges_of(const WorkUnit& unit);

/// The unit with one such set in place of its own.
[[nodiscard]] WorkUnit with_parameters(WorkUnit unit, std::span<const double> set);

/// The text of a parameter file: of the legacy form if the unit has ranges and that form can hold
/// it, otherwise Lua.
[[nodiscard]] std::string format_work_unit(const WorkUnit& unit);

/// The stars' places, with mu within 180 degrees of the stripe's middle.
[[nodiscard]] std::vector<Place> places_of(const WorkUnit& unit, std::span<const Star> stars);

/// Whether the place is in the stripe and in none of its cuts, to 0.01 on each axis.
[[nodiscard]] bool in_footprint(const WorkUnit& unit, const Place& place);

/// Removes the stars that are not, and returns their number. Refuses to remove all.
std::uint64_t cut_outside(const WorkUnit& unit, std::vector<Star>& stars);

/// A stripe ready for evaluation: stars and integration rules stay on the device. It does one thing
/// at a time: a call from its own callback or from a second thread, while it works, is an error.
class Model {
 public:
  /// Warns of stars outside the stripe or within its cuts.
  Model(const WorkUnit& unit, std::span<const Star> stars, const Options& options = {});
  Model(Model&&) noexcept;
  Model& operator=(Model&&) noexcept;
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  ~Model();

  /// One result for each set in `parameters`, which holds whole sets one after another. All are
  /// checked before any is evaluated. Throws `NoLikelihood` if a set has none.
  [[nodiscard]] std::vector<Result> evaluate(std::span<const double> parameters,
                                             const Checkpoint& checkpoint = {});

  /// For a sampler or an optimiser: a set that the model cannot take is no error. `rough` values
  /// are good to about 1e-7, and several times as quick.
  [[nodiscard]] Likelihoods likelihoods(std::span<const double> parameters, bool rough = false);

  /// Place after place, the share of all stars that the background and each stream have there, per
  /// magnitude and per degree of mu and of nu. Over the footprint they add up to 1.
  [[nodiscard]] std::vector<double> density(std::span<const double> set,
                                            std::span<const Place> places);

  /// Star after star, the probability that it belongs to the background and to each stream.
  [[nodiscard]] std::vector<double> membership(std::span<const double> set);

  /// A SHA-256, in hex, of all that the results for these sets depend on.
  [[nodiscard]] std::string digest(std::span<const double> parameters) const;

 private:
  class [[gnu::visibility("hidden")]] State;
  std::unique_ptr<State> state_;
};

/// Assigns each star to a component at random, with the probabilities of `Model::membership`.
[[nodiscard]] std::vector<SeparatedStar> separate(const WorkUnit& unit, std::span<const Star> stars,
                                                  std::span<const double> membership,
                                                  std::uint64_t seed = 0);

/// Searches the unit's ranges for the parameters of greatest likelihood. Refuses stars outside the
/// stripe or within its cuts.
[[nodiscard]] Fit fit(const WorkUnit& unit, std::span<const Star> stars,
                      const FitOptions& options = {});

/// Fits each number of streams from `fewest` to `most`, each from the best fit with one fewer. The
/// unit's streams are used in order, and any others are drawn at random.
[[nodiscard]] StreamCounts fit_streams(const WorkUnit& unit, std::span<const Star> stars,
                                       std::uint32_t fewest, std::uint32_t most,
                                       const FitOptions& options = {});

/// Draws stars from the unit's model, within its stripe and outside its cuts.
[[nodiscard]] Catalogue simulate(const WorkUnit& unit, std::uint64_t count,
                                 const SimulateOptions& options = {});

}  // namespace surewarp::separation

#pragma GCC visibility pop
