#include "separation/engines/simd.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include "separation/model/sky.hpp"

// Highway compiles this file once for each instruction set. SVE's vectors have no operators.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "separation/engines/simd.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace surewarp::separation::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<double, kNodeRun>;
using Doubles = hn::Vec<Tag>;
constexpr Tag kTag;
using hn::Add;
using hn::Mul;

struct Nodes {
  const double* distances;
  const double* weights;
  Window window;
  const double* spreads = nullptr;  // of a star's, whose weights fall off at its own rate
  double falloff = 0;
};

/// A density or share this far down, in the natural log, is nothing to a rough sum. Lower ones
/// would lead to subnormal floats, which are very slow.
constexpr double kLeastRoughExponent = -45;

template <class D>
HWY_INLINE hn::Vec<D> all(D tag, double value) {
  return hn::Set(tag, static_cast<hn::TFromD<D>>(value));
}

HWY_INLINE Doubles all(double value) { return all(kTag, value); }

template <class D>
HWY_INLINE double total(D tag, hn::Vec<D> values) {
  return hn::GetLane(hn::SumOfLanes(tag, values));
}

HWY_INLINE double total(Doubles values) { return total(kTag, values); }

/// Highway's Exp gives no infinity of its own.
template <class D>
HWY_INLINE hn::Vec<D> exp_or_infinity(D tag, hn::Vec<D> x) {
  const double highest = sizeof(hn::TFromD<D>) == sizeof(double) ? 709 : 88;
  return hn::IfThenElse(hn::Gt(x, all(tag, highest)),
                        all(tag, std::numeric_limits<double>::infinity()), hn::Exp(tag, x));
}

/// Adds the background at x, y and z, from the Galactic centre, to what `background_sums` takes.
template <class D, class V = hn::Vec<D>>
HWY_INLINE void add_background(D tag, const Component& background, V x, V y, V height, V term,
                               V& halo, V& disk, V& by_height, V& by_core) {
  const V r0 = all(tag, background.r0);
  const V inner_power = all(tag, background.inner_power);
  const V z = Mul(height, all(tag, 1 / background.q));
  const V radius2 = hn::MulAdd(x, x, Mul(y, y));
  const V s = hn::Sqrt(hn::MulAdd(z, z, radius2));
  const V t = Add(s, r0);
  const V per_both = hn::Div(all(tag, 1), Mul(s, t));
  const V per_s = Mul(per_both, t);
  const V per_t = Mul(per_both, s);
  V steepness;
  if (background.kind == kBrokenPowerLaw) {
    const V power = hn::IfThenElse(hn::Lt(s, r0), inner_power, all(tag, background.outer_power));
    const V logarithm = hn::Log(tag, Mul(all(tag, SUN_DISTANCE), per_s));
    term = Mul(term, exp_or_infinity(tag, Mul(power, logarithm)));
    steepness = Mul(power, per_s);
  } else {
    const V outer_power = all(tag, outer_exponent(&background));
    V exponent = hn::MulSub(all(tag, -DISK_RADIAL_FALLOFF), hn::Sqrt(radius2),
                            Mul(all(tag, DISK_VERTICAL_FALLOFF), hn::Abs(height)));
    if constexpr (sizeof(hn::TFromD<D>) == sizeof(float)) {
      exponent = hn::Max(exponent, all(tag, kLeastRoughExponent));
    }
    disk = hn::MulAdd(term, hn::Exp(tag, exponent), disk);
    const V density = background.kind == kHernquist
                          ? Mul(Mul(per_both, per_t), per_t)
                          : exp_or_infinity(tag, hn::MulAdd(inner_power, hn::Log(tag, per_s),
                                                            Mul(outer_power, hn::Log(tag, per_t))));
    term = Mul(term, density);
    steepness = hn::MulAdd(inner_power, per_s, Mul(outer_power, per_t));
    by_core = hn::MulAdd(term, per_t, by_core);
  }
  halo = Add(halo, term);
  by_height = hn::MulAdd(Mul(term, steepness), Mul(Mul(z, z), per_s), by_height);
}

/// The moments that `stream_sums` takes.
HWY_INLINE Vector along_stream(ClosestApproach approach, const Nodes& nodes) {
  Doubles sum = all(0);
  Doubles first = sum;
  Doubles second = sum;
  for (u64 i = nodes.window.begin; i < nodes.window.end; i += hn::Lanes(kTag)) {
    const Doubles distance = hn::LoadU(kTag, nodes.distances + i);
    const Doubles offset = hn::MulAdd(all(approach.slope), distance, all(-approach.shift));
    Doubles exponent = hn::NegMulAdd(offset, offset, all(-approach.miss));
    if (nodes.spreads != nullptr) {
      exponent = hn::NegMulAdd(all(nodes.falloff), hn::LoadU(kTag, nodes.spreads + i), exponent);
    }
    const Doubles term = Mul(hn::LoadU(kTag, nodes.weights + i), hn::Exp(kTag, exponent));
    const Doubles moment = Mul(term, distance);
    sum = Add(sum, term);
    first = Add(first, moment);
    second = hn::MulAdd(moment, distance, second);
  }
  return {total(sum), total(first), total(second)};
}

HWY_INLINE Sums along_background(const Component& background, Vector direction,
                                 const Nodes& nodes) {
  Doubles halo = all(0);
  Doubles disk = halo;
  Doubles by_height = halo;
  Doubles by_core = halo;
  for (u64 i = nodes.window.begin; i < nodes.window.end; i += hn::Lanes(kTag)) {
    const Doubles distance = hn::LoadU(kTag, nodes.distances + i);
    Doubles term = hn::LoadU(kTag, nodes.weights + i);
    if (nodes.falloff != 0) {
      term = Mul(term, hn::Exp(kTag, Mul(all(-nodes.falloff), hn::LoadU(kTag, nodes.spreads + i))));
    }
    add_background(kTag, background, hn::MulAdd(all(direction.x), distance, all(-SUN_DISTANCE)),
                   Mul(all(direction.y), distance), Mul(all(direction.z), distance), term, halo,
                   disk, by_height, by_core);
  }
  return background_sums(&background, total(halo), total(disk), total(by_height), total(by_core));
}

Sums sum_rays(const Task& task, const Block& block, const double* all_nodes) {
  const double* distances = all_nodes + task.distance.offset;
  const u32 end = std::min(block.first_ray + kBlockRays, task.mu.count * task.nu.count);
  Sums block_sums = no_sums();
  for (u32 index = block.first_ray; index < end; ++index) {
    const Ray ray = ray_of(&task, all_nodes, index);
    Nodes nodes{distances, distances + task.distance.count, {block.begin, block.end}};
    Sums sums;
    if (task.component.kind == kStream) {
      const ClosestApproach approach = closest_approach(&task.component, ray.direction);
      nodes.window = window_above(task.cut, approach, distances, nodes.window);
      if (nodes.window.begin >= nodes.window.end) continue;
      sums = stream_sums(&task.component, ray.direction, along_stream(approach, nodes));
    } else {
      sums = along_background(task.component, ray.direction, nodes);
    }
    for (u32 i = 0; i < kSlots; ++i) block_sums.slot[i] += ray.weight * sums.slot[i];
  }
  return block_sums;
}

HWY_INLINE double convolve_with(const PreparedStar& star, const ConvolutionTable& table,
                                std::span<const Component> components, std::span<Sums> sums) {
  const Vector position = position_of(&star);
  const double* stretches = table.values.data();
  const u64 length = table.rules.length;
  const Component& background = components.front();
  Nodes nodes{stretches, stretches + length,
              background_rule(table.rules, &background, position, false), stretches + (2 * length),
              star.falloff};
  sums[0] = finish_background(&background, &star, along_background(background, position, nodes));
  const double background_share = share_of(&background, sums[0].slot[kValue]);
  double all_shares = background_share;
  for (u64 k = 1; k < components.size(); ++k) {
    const Component& stream = components[k];
    const ClosestApproach approach = closest_approach(&stream, position);
    nodes.window = stream_rule(table.rules, &stream, approach, background_share, false);
    sums[k] = nodes.window.end == 0
                  ? no_sums()
                  : stream_sums(&stream, position, star.scale * along_stream(approach, nodes));
    all_shares += share_of(&stream, sums[k].slot[kValue]);
  }
  return all_shares;
}

double convolve(const PreparedStar& star, const ConvolutionTable& table,
                std::span<const Component> components, std::span<Sums> sums) {
  return convolve_with(star, table, components, sums);
}

void add_all(std::span<const PreparedStar> stars, const ConvolutionTable& table,
             std::span<const Component> components, StarSums* totals) {
  std::vector<Sums> sums(components.size());
  std::vector<StarSums> own(components.size());  // `totals` may share a cache line with others
  for (const PreparedStar& star : stars) {
    const double all_shares = convolve_with(star, table, components, sums);
    for (u64 k = 0; k < sums.size(); ++k)
      add_star(&own[k], &components[k], sums[k], all_shares, false);
  }
  std::ranges::copy(own, totals);
}

// Rough sums give each star a lane. Neighbours in a vector all take the longest rule that any
// needs.

using FloatTag = hn::CappedTag<float, 16>;
using Floats = hn::Vec<FloatTag>;
constexpr FloatTag kFloats;
constexpr u64 kTileStars = 256;

/// A value for each star of a tile.
struct alignas(64) Row : std::array<float, kTileStars> {};

/// The fields of `PreparedStar`. `counts` is 0 for the lanes beyond the last, which repeat it.
struct Tile {
  Row x, y, z, scale, falloff, auxiliary, counts;
};

HWY_INLINE Floats each(double value) { return all(kFloats, value); }
HWY_INLINE Floats load(const Row& row, u64 at) { return hn::Load(kFloats, &row[at]); }
HWY_INLINE void store(Floats values, Row& row, u64 at) { hn::Store(values, kFloats, &row[at]); }
HWY_INLINE double most(Floats values) { return hn::GetLane(hn::MaxOfLanes(kFloats, values)); }

HWY_INLINE Floats distance_to_centre(Floats along, Floats across2, double stretch) {
  const Floats x = hn::MulAdd(along, each(stretch), each(-SUN_DISTANCE));
  return hn::Sqrt(hn::MulAdd(x, x, Mul(across2, each(stretch * stretch))));
}

/// The greatest `nearness_to_centre`.
HWY_INLINE double most_nearness(Floats along, Floats across2) {
  const Floats middle = distance_to_centre(along, across2, 1);
  const Floats near_half = Mul(Add(middle, distance_to_centre(along, across2, LEAST_STRETCH)),
                               each(1 / (1 - LEAST_STRETCH)));
  const Floats far_half = Mul(Add(middle, distance_to_centre(along, across2, GREATEST_STRETCH)),
                              each(1 / (GREATEST_STRETCH - 1)));
  return most(hn::Div(hn::Sqrt(hn::MulAdd(along, along, across2)), hn::Min(near_half, far_half)));
}

/// Sets the component's `Sums` in `scores`, scaled so that the first is its share.
HWY_INLINE void score_background(const Tile& tile, u64 at, const ConvolutionTable& table,
                                 const Component& background, Row* scores) {
  const Floats x = load(tile.x, at);
  const Floats y = load(tile.y, at);
  const Floats z = load(tile.z, at);
  const Floats flattened = Mul(z, each(1 / background.q));
  const double nearness = std::max(most_nearness(x, Mul(y, y)),
                                   most_nearness(x, hn::MulAdd(flattened, flattened, Mul(y, y))));
  const Window rule =
      rule_with(table.rules, background_nodes(nearness, true) + background.spare_nodes);
  Floats halo = each(0);
  Floats disk = halo;
  Floats by_height = halo;
  Floats by_core = halo;
  const u64 length = table.rules.length;
  for (u64 i = rule.begin; i < rule.end; ++i) {
    const Floats stretch = each(table.values[i]);
    Floats weight = each(table.values[length + i]);
    if (const double spread = table.values[(2 * length) + i]; spread > 0) {
      weight = Mul(weight, hn::Exp(kFloats, Mul(each(-spread), load(tile.falloff, at))));
    }
    add_background(kFloats, background, hn::MulAdd(x, stretch, each(-SUN_DISTANCE)),
                   Mul(y, stretch), Mul(z, stretch), weight, halo, disk, by_height, by_core);
  }
  // Both that function and `add_auxiliary` are linear.
  const Sums of_halo = background_sums(&background, 1, 0, 1, 1);
  const Sums of_disk = background_sums(&background, 0, 1, 0, 0);
  Sums of_auxiliary = no_sums();
  add_auxiliary(&background, 1, &of_auxiliary);
  for (u32 slot = kValue; slot <= kByR0; ++slot) {
    const Floats own = slot == kByQ ? by_height : slot == kByR0 ? by_core : halo;
    const Floats sum =
        hn::MulAdd(own, each(of_halo.slot[slot]), Mul(disk, each(of_disk.slot[slot])));
    const Floats auxiliary = Mul(load(tile.auxiliary, at), each(of_auxiliary.slot[slot]));
    store(Mul(hn::MulAdd(sum, load(tile.scale, at), auxiliary), each(share_of(&background, 1))),
          scores[slot], at);
  }
}

HWY_INLINE Floats projected(const Tile& tile, u64 at, Vector axis) {
  return hn::MulAdd(
      load(tile.x, at), each(axis.x),
      hn::MulAdd(load(tile.y, at), each(axis.y), Mul(load(tile.z, at), each(axis.z))));
}

/// The same for a stream, which is left out where the log of its share is below `least`.
HWY_INLINE void score_stream(const Tile& tile, u64 at, const ConvolutionTable& table,
                             const Component& stream, double log_share, Floats least, Row* scores) {
  const Floats u1 = projected(tile, at, stream.across1);
  const Floats u2 = projected(tile, at, stream.across2);
  const Floats v1 = each(stream.anchor.x);
  const Floats v2 = each(stream.anchor.y);
  const Floats slope2 = hn::Max(hn::MulAdd(u1, u1, Mul(u2, u2)), each(1e-20));
  const Floats slope = hn::Sqrt(slope2);
  // The ray's nearest point to the axis, of those that the convolution reaches.
  const Floats closest = hn::Div(hn::MulAdd(u1, v1, Mul(u2, v2)), slope2);
  const Floats middle = hn::Min(hn::Max(closest, each(LEAST_STRETCH)), each(GREATEST_STRETCH));
  const Floats y1 = hn::MulSub(u1, middle, v1);
  const Floats y2 = hn::MulSub(u2, middle, v2);
  const Floats peak = hn::NegMulAdd(y1, y1, hn::NegMulAdd(y2, y2, each(log_share)));
  const auto matters = hn::Gt(peak, least);
  if (hn::AllFalse(kFloats, matters)) {
    for (u32 slot = 0; slot < kSlots; ++slot) store(each(0), scores[slot], at);
    return;
  }
  const Floats fall = Mul(slope2, hn::Sub(middle, closest));
  const double nodes = stream_nodes(most(hn::IfThenElseZero(matters, slope)),
                                    most(hn::IfThenElseZero(matters, hn::Abs(fall))), true);
  const Window rule = rule_with(table.rules, nodes + stream.spare_nodes);
  const Floats steepness = Add(fall, fall);
  const Floats falloff = load(tile.falloff, at);
  Floats sum = each(0);  // and the next two moments, about `middle`
  Floats first = sum;
  Floats second = sum;
  const u64 length = table.rules.length;
  for (u64 i = rule.begin; i < rule.end; ++i) {
    const Floats offset = hn::Sub(each(table.values[i]), middle);
    const Floats exponent =
        hn::NegMulAdd(hn::MulAdd(slope2, offset, steepness), offset,
                      hn::NegMulAdd(falloff, each(table.values[(2 * length) + i]), peak));
    const Floats term = Mul(each(table.values[length + i]),
                            hn::Exp(kFloats, hn::Max(exponent, each(kLeastRoughExponent))));
    const Floats moment = Mul(term, offset);
    sum = Add(sum, term);
    first = Add(first, moment);
    second = hn::MulAdd(moment, offset, second);
  }
  const Floats scale = hn::IfThenElseZero(matters, load(tile.scale, at));
  sum = Mul(sum, scale);
  first = Mul(first, scale);
  second = Mul(second, scale);
  const Floats u3 = projected(tile, at, stream.along);
  const Floats y3 = hn::MulSub(u3, middle, each(stream.anchor.z));
  const Floats times_y1 = hn::MulAdd(u1, first, Mul(y1, sum));
  const Floats times_y2 = hn::MulAdd(u2, first, Mul(y2, sum));
  const Floats moment_y1 = hn::MulAdd(u1, second, Mul(y1, first));
  const Floats moment_y2 = hn::MulAdd(u2, second, Mul(y2, first));
  store(sum, scores[kValue], at);
  store(times_y1, scores[kTimesY1], at);
  store(times_y2, scores[kTimesY2], at);
  store(hn::MulAdd(u3, moment_y1, Mul(y3, times_y1)), scores[kTimesY1Y3], at);
  store(hn::MulAdd(u3, moment_y2, Mul(y3, times_y2)), scores[kTimesY2Y3], at);
  store(Add(hn::MulAdd(u1, moment_y1, Mul(y1, times_y1)),
            hn::MulAdd(u2, moment_y2, Mul(y2, times_y2))),
        scores[kTimesExponent], at);
}

/// Sets the scores of the tile's stars, and returns the sum of the logs of all their shares.
double score_tile(const Tile& tile, const ConvolutionTable& table,
                  std::span<const Component> components, std::span<const double> log_shares,
                  std::span<Row> scores) {
  constexpr double kLeastShares = 1e-12;
  constexpr double kNegligibleExponent = -19;  // beside the background
  constexpr double kLeastScore = 1e-15;        // so that no product is subnormal
  Floats logarithms = each(0);
  for (u64 at = 0; at < kTileStars; at += hn::Lanes(kFloats)) {
    score_background(tile, at, table, components[0], scores.data());
    Floats shares = load(scores[kValue], at);
    const Floats least =
        Add(hn::Log(kFloats, hn::Max(shares, each(kLeastShares))), each(kNegligibleExponent));
    for (u64 k = 1; k < components.size(); ++k) {
      score_stream(tile, at, table, components[k], log_shares[k], least, &scores[k * kSlots]);
      shares = Add(shares, load(scores[k * kSlots], at));
    }
    const auto is_held = hn::And(hn::Gt(shares, each(kLeastShares)), hn::Lt(shares, each(1e30)));
    if (!hn::AllTrue(kFloats, is_held)) return std::nan("");
    logarithms = hn::MulAdd(hn::Log(kFloats, shares), load(tile.counts, at), logarithms);
    const Floats factor = hn::Div(load(tile.counts, at), shares);
    for (Row& row : scores) {
      const Floats score = Mul(load(row, at), factor);
      store(hn::IfThenZeroElse(hn::Lt(hn::Abs(score), each(kLeastScore)), score), row, at);
    }
  }
  return total(kFloats, logarithms);
}

double dot(const Row& a, const Row& b) {
  Floats even = each(0);
  Floats odd = even;
  for (u64 at = 0; at < kTileStars / 2; at += hn::Lanes(kFloats)) {
    even = hn::MulAdd(load(a, at), load(b, at), even);
    odd = hn::MulAdd(load(a, at + (kTileStars / 2)), load(b, at + (kTileStars / 2)), odd);
  }
  return total(kFloats, Add(even, odd));
}

void add_roughly(std::span<const PreparedStar> stars, const ConvolutionTable& table,
                 std::span<const Component> components, StarSums* totals,
                 std::span<double> products) {
  constexpr double kGreatestExponent = 70;
  std::vector<double> log_shares;
  for (const Component& component : components) {
    log_shares.push_back(std::log(share_of(&component, 1)));
    if (!(log_shares.back() < kGreatestExponent)) totals->slot[kOverallSlot] = std::nan("");
  }
  std::vector<Row> scores(components.size() * kSlots);
  for (u64 first = 0; first < stars.size(); first += kTileStars) {
    const u64 count = std::min<u64>(kTileStars, stars.size() - first);
    Tile tile;
    for (u64 i = 0; i < kTileStars; ++i) {
      const PreparedStar& star = stars[first + std::min(i, count - 1)];
      tile.x[i] = static_cast<float>(star.x);
      tile.y[i] = static_cast<float>(star.y);
      tile.z[i] = static_cast<float>(star.z);
      tile.scale[i] = static_cast<float>(star.scale);
      tile.falloff[i] = static_cast<float>(star.falloff);
      tile.auxiliary[i] = static_cast<float>(star.auxiliary);
      tile.counts[i] = i < count ? 1 : 0;
    }
    totals->slot[kOverallSlot] +=
        (score_tile(tile, table, components, log_shares, scores) / std::numbers::ln10) -
        (static_cast<double>(count) * log10(components[0].all_weights));
    for (u64 i = 0; i < scores.size(); ++i) {
      totals[i / kSlots].slot[i % kSlots] += dot(scores[i], tile.counts);
      for (u64 j = 0; !products.empty() && j <= i; ++j) {
        products[(i * scores.size()) + j] += dot(scores[i], scores[j]);
      }
    }
  }
}

}  // namespace
}  // namespace surewarp::separation::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace surewarp::separation {

HWY_EXPORT(sum_rays);
HWY_EXPORT(convolve);
HWY_EXPORT(add_all);
HWY_EXPORT(add_roughly);

Sums sum_block(const Task& task, const Block& block, const double* nodes) {
  return HWY_DYNAMIC_DISPATCH(sum_rays)(task, block, nodes);
}

double convolve_star(const PreparedStar& star, const ConvolutionTable& table,
                     std::span<const Component> components, std::span<Sums> sums) {
  return HWY_DYNAMIC_DISPATCH(convolve)(star, table, components, sums);
}

void sum_some_stars(std::span<const PreparedStar> stars, const ConvolutionTable& table,
                    std::span<const Component> components, StarSums* totals) {
  HWY_DYNAMIC_DISPATCH(add_all)(stars, table, components, totals);
}

void sum_rough_stars(std::span<const PreparedStar> stars, const ConvolutionTable& table,
                     std::span<const Component> components, StarSums* totals,
                     std::span<double> products) {
  HWY_DYNAMIC_DISPATCH(add_roughly)(stars, table, components, totals, products);
}

}  // namespace surewarp::separation
#endif
