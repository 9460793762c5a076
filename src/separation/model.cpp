#include "core/errors.hpp"
#include "core/os/file.hpp"
#include "core/os/memory.hpp"
#include "core/parallel.hpp"
#include "separation/engines/bundle.hpp"
#include "separation/engines/evaluator.hpp"
#include "separation/engines/simd.hpp"
#include "separation/files/checkpoint.hpp"
#include "separation/model/counter_rng.hpp"
#include "separation/model/parameters.hpp"

namespace surewarp::separation {
namespace {

/// `v` after the shortest rotation that takes the unit vector `pole` to the z axis.
Vector turn_upright(Vector v, Vector pole) {
  const Vector halfway = pole + Vector{0, 0, 1};
  const double height = inner(v, pole);
  const Vector flat = v + -(v.z + height) / halfway.z * halfway;
  return {flat.x, flat.y, height};
}

}  // namespace

class Model::State final : public Evaluator {
 public:
  State(const WorkUnit& unit, std::span<const Star> stars, const Options& options)
      : Evaluator(unit, stars, options), inputs(unit, stars, options) {}

  InputsDigest inputs;
};

Model::Model(const WorkUnit& unit, std::span<const Star> stars, const Options& options) {
  check_star_count(stars.size());
  state_ = std::make_unique<State>(unit, stars, options);
}

Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

std::vector<Result> Model::evaluate(std::span<const double> parameters,
                                    const Checkpoint& checkpoint) {
  const WorkUnit& unit = state_->unit();
  const u64 size = set_size(unit);
  const u64 count = parameters.size() / size;
  if (count == 0 || parameters.size() % size != 0) {
    throw input_error(
        "{} values are not a whole number of parameter sets: with {} streams a set has {}",
        parameters.size(), unit.streams.size(), size);
  }
  for (u64 i = 0; i < count; ++i) {
    check_parameters(with_parameters(unit, parameters.subspan(i * size, size)),
                     fmt::format("parameter set {}", i + 1));
  }
  return evaluate_bundle(*state_, parameters, checkpoint,
                         checkpoint.path.empty() ? "" : state_->inputs.with(bytes_of(parameters)));
}

std::vector<double> Model::membership(std::span<const double> set) {
  const std::vector<Component> components =
      state_->normalised_components(with_parameters(state_->unit(), set));
  const std::span<const PreparedStar> stars = state_->stars();
  const u64 count = components.size();
  require_host_memory(stars.size() * count * sizeof(double), "the stars' probabilities");
  std::vector<double> probabilities(stars.size() * count);
  parallel_ranges(state_->job().threads(), stars.size(), 1024, [&](u64 begin, u64 end) {
    state_->job().progress("separating the stars", begin, stars.size());
    std::vector<Sums> sums(count);
    for (u64 i = begin; i < end; ++i) {
      const double all_shares =
          convolve_star(stars[i], state_->convolution().table(), components, sums);
      if (!(all_shares > 0)) throw input_error("the model gives star {} no probability", i + 1);
      for (u64 k = 0; k < count; ++k) {
        probabilities[i * count + k] = share_of(&components[k], sums[k].slot[0]) / all_shares;
      }
    }
  });
  return probabilities;
}

std::vector<SeparatedStar> separate(const WorkUnit& unit, std::span<const Star> stars,
                                    std::span<const double> membership, std::uint64_t seed) {
  const u64 count = unit.streams.size() + 1;
  if (membership.size() != stars.size() * count) {
    throw input_error("{} probabilities are not {} for each of {} stars", membership.size(), count,
                      stars.size());
  }
  const Vector pole = Stripe(unit.wedge).sight_line(0, 90);
  std::vector<SeparatedStar> separated(stars.size());
  for (u64 i = 0; i < stars.size(); ++i) {
    u32 component = 0;
    for (double left = Draws(seed, i).uniform(); component + 1 < count; ++component) {
      left -= membership[i * count + component];
      if (left < 0) break;
    }
    const Vector place =
        turn_upright((magnitude_at(stars[i].r) - 11) * direction_at(stars[i].l, stars[i].b), pole);
    separated[i] = {component, place.x, place.y, place.z};
  }
  return separated;
}

}  // namespace surewarp::separation
