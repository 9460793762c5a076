// The once-a-ray arithmetic that the CPU path and the kernels share. records.cl comes before it.
// A star's ray has the star's position as its direction, and stretches as its distances.

#define SUN_DISTANCE ((real)8.5)
// The original's roundings of 1 / 3.5 and 1 / 0.7.
#define DISK_RADIAL_FALLOFF ((real)0.285714286)
#define DISK_VERTICAL_FALLOFF ((real)1.428571429)
// exp of anything lower is exactly 0.
#define LOWEST_EXPONENT ((real)(-750))
// The convolution's true distances over the apparent one lie between these, 10^-0.36 and 10^0.36.
#define LEAST_STRETCH ((real)0.4365)
#define GREATEST_STRETCH ((real)2.291)
// Beside a background with at least this share of a star, streams below their `cut` are skipped.
#define LEAST_BACKGROUND ((real)1e-7)

typedef struct {
  Vector direction;
  real weight;
} Ray;

// Along a ray a stream's exponent at distance R is -(slope R - shift)^2 - miss.
typedef struct {
  real slope, shift, miss;
} ClosestApproach;

typedef struct {
  u32 begin, end;
} Window;

FUNCTION real inner(Vector a, Vector b) { return fma(a.x, b.x, fma(a.y, b.y, a.z * b.z)); }

FUNCTION Sums no_sums() {
  const Sums zero = {{0, 0, 0, 0, 0, 0}};
  return zero;
}

// Neighbouring rays differ in nu, so they meet a stream at about the same distances.
FUNCTION Ray ray_of(GLOBAL const Task* task, GLOBAL const real* nodes, u32 index) {
  GLOBAL const real* mu = nodes + (task->mu.offset + index / task->nu.count * kAngleFields);
  GLOBAL const real* nu = nodes + (task->nu.offset + index % task->nu.count * kAngleFields);
  const Vector v = {fma(nu[3], mu[0], nu[0]), fma(nu[3], mu[1], nu[1]), fma(nu[3], mu[2], nu[2])};
  const real shrink = 1 / sqrt(inner(v, v));
  const Ray ray = {{v.x * shrink, v.y * shrink, v.z * shrink}, mu[4] * nu[4]};
  return ray;
}

FUNCTION ClosestApproach closest_approach(GLOBAL const Component* stream, Vector direction) {
  const real u1 = inner(direction, stream->across1);
  const real u2 = inner(direction, stream->across2);
  const Vector v = stream->anchor;
  ClosestApproach approach = {sqrt(u1 * u1 + u2 * u2), 0, v.x * v.x + v.y * v.y};
  if (approach.slope > 0) {
    const real inverse = 1 / approach.slope;
    const real aside = (u1 * v.y - u2 * v.x) * inverse;
    approach.shift = (u1 * v.x + u2 * v.y) * inverse;
    approach.miss = aside * aside;
  }
  return approach;
}

// The first run in the window that starts at a node with slope * R > bound.
FUNCTION u32 first_run_beyond(GLOBAL const real* distances, Window window, real slope, real bound) {
  while (window.begin < window.end) {
    const u32 middle = window.begin + (window.end - window.begin) / (2 * kNodeRun) * kNodeRun;
    if (slope * distances[middle] > bound) {
      window.end = middle;
    } else {
      window.begin = middle + kNodeRun;
    }
  }
  return window.begin;
}

// The runs of nodes that hold every exponent above `cut`.
FUNCTION Window window_above(real cut, ClosestApproach approach, GLOBAL const real* distances,
                             Window all) {
  Window window = {all.begin, all.begin};
  if (!(approach.miss < -cut)) return window;
  const real reach = sqrt(-cut - approach.miss);
  window.begin = first_run_beyond(distances, all, approach.slope, approach.shift - reach);
  if (window.begin > all.begin) window.begin -= kNodeRun;
  window.end = first_run_beyond(distances, all, approach.slope, approach.shift + reach);
  return window;
}

// The weighted sum of the density times (u1 R - v1) (u2 R - v2).
FUNCTION real product_sum(Vector moments, real u1, real v1, real u2, real v2) {
  return u1 * u2 * moments.z - (u1 * v2 + u2 * v1) * moments.y + v1 * v2 * moments.x;
}

// `moments` holds the weighted sums of the density times 1, R and R^2.
FUNCTION Sums stream_sums(GLOBAL const Component* stream, Vector direction, Vector moments) {
  const Vector u = {inner(direction, stream->across1), inner(direction, stream->across2),
                    inner(direction, stream->along)};
  const Vector v = stream->anchor;
  const Sums sums = {
      {moments.x, u.x * moments.y - v.x * moments.x, u.y * moments.y - v.y * moments.x,
       product_sum(moments, u.x, v.x, u.z, v.z), product_sum(moments, u.y, v.y, u.z, v.z),
       product_sum(moments, u.x, v.x, u.x, v.x) + product_sum(moments, u.y, v.y, u.y, v.y)}};
  return sums;
}

FUNCTION real outer_exponent(GLOBAL const Component* background) {
  return 3 - background->inner_power + background->outer_power;
}

// From the weighted sums of the halo's density h, of the disk's, of -(dh/ds) z^2 / (q^2 s) and of
// h / (s + r0).
FUNCTION Sums background_sums(GLOBAL const Component* background, real halo, real disk,
                              real by_height, real by_core) {
  const real f = background->halo_share;
  const real has_disk = background->kind == kBrokenPowerLaw ? 0 : 1;
  const Sums sums = {{f * halo + (1 - f) * disk, has_disk * (halo - disk),
                      f * by_height / background->q, -f * outer_exponent(background) * by_core, 0,
                      0}};
  return sums;
}

FUNCTION void add_auxiliary(GLOBAL const Component* component, real auxiliary, Sums* sums) {
  if (component->kind == kStream) return;
  sums->slot[kValue] += component->halo_share * auxiliary;
  sums->slot[kByHaloShare] += auxiliary;
}

FUNCTION Sums finish_background(GLOBAL const Component* background, GLOBAL const PreparedStar* star,
                                Sums sums) {
  for (u32 i = 0; i < kSlots; ++i) sums.slot[i] *= (real)star->scale;
  add_auxiliary(background, (real)star->auxiliary, &sums);
  return sums;
}

FUNCTION Vector position_of(GLOBAL const PreparedStar* star) {
  const Vector position = {(real)star->x, (real)star->y, (real)star->z};
  return position;
}

// The smallest rule with that many nodes.
FUNCTION Window rule_with(StarRules rules, real nodes) {
  Window window = {0, rules.whole};
  if (!(nodes < (real)(rules.most_runs * kNodeRun))) return window;
  const u32 runs = (u32)nodes / kNodeRun + 1;
  window.begin = rules.whole + runs * (runs - 1) / 2 * kNodeRun;
  window.end = window.begin + runs * kNodeRun;
  return window;
}

// The next two count the nodes of a star's rule. Their coefficients bound the measured need for a
// relative error of 1e-12, or of 1e-5 if `rough`, in the worst case over all the models.

// A Gaussian needs nodes in proportion to its narrowness, and its tail as the root of its `fall`.
FUNCTION real stream_nodes(real slope, real fall, bool rough) {
  const real steepness = sqrt(fall + 2);
  const real for_peak =
      rough ? fma(slope, (real)3.75, (real)3.7) : fma(slope, (real)5.55, (real)10.5);
  const real for_tail =
      rough ? fma(steepness, (real)5.5, (real)2) : fma(steepness, (real)7.5, (real)9.5);
  return for_peak > for_tail ? for_peak : for_tail;
}

FUNCTION real background_nodes(real nearness, bool rough) {
  const real odds = sqrt(nearness / fabs(1 - nearness));
  if (rough) return fma(odds, (real)10, (real)8);
  return odds < (real)0.65 ? 25 : fma(odds, (real)20, (real)12);
}

FUNCTION Window stream_rule(StarRules rules, GLOBAL const Component* stream,
                            ClosestApproach approach, real background_share, bool rough) {
  const real before = approach.slope * LEAST_STRETCH - approach.shift;
  const real beyond = approach.shift - approach.slope * GREATEST_STRETCH;
  const real outside = before > 0 ? before : beyond > 0 ? beyond : 0;
  const real cut = background_share > LEAST_BACKGROUND ? stream->cut : LOWEST_EXPONENT;
  const Window none = {0, 0};
  if (!(fma(outside, outside, approach.miss) < -cut)) return none;
  return rule_with(
      rules, stream_nodes(approach.slope, approach.slope * outside, rough) + stream->spare_nodes);
}

// Of each half of the ray, its length over the sum of its ends' distances from the Galactic centre.
// The greater is 1 over the major axis of the Bernstein ellipse within which the density is
// analytic.
FUNCTION real nearness_to_centre(real along, real across2) {
  const real x0 = fma(along, LEAST_STRETCH, -SUN_DISTANCE);
  const real x1 = along - SUN_DISTANCE;
  const real x2 = fma(along, GREATEST_STRETCH, -SUN_DISTANCE);
  const real middle = sqrt(fma(x1, x1, across2));
  const real near_half = (middle + sqrt(fma(x0, x0, across2 * (LEAST_STRETCH * LEAST_STRETCH)))) *
                         (1 / (1 - LEAST_STRETCH));
  const real far_half =
      (middle + sqrt(fma(x2, x2, across2 * (GREATEST_STRETCH * GREATEST_STRETCH)))) *
      (1 / (GREATEST_STRETCH - 1));
  return sqrt(fma(along, along, across2)) / (near_half < far_half ? near_half : far_half);
}

// The halo has a cusp at the Galactic centre, and the disk a ridge on the axis through it.
FUNCTION Window background_rule(StarRules rules, GLOBAL const Component* background,
                                Vector position, bool rough) {
  const real y2 = position.y * position.y;
  const real z = position.z / background->q;
  const real halo = nearness_to_centre(position.x, fma(z, z, y2));
  const real disk = nearness_to_centre(position.x, y2);
  return rule_with(rules,
                   background_nodes(halo > disk ? halo : disk, rough) + background->spare_nodes);
}

// A component's part in the probability of a star at which its convolved density is `density`.
FUNCTION real share_of(GLOBAL const Component* component, real density) {
  return density / component->integral * component->weight;
}

// Adds one star, at which all the components' shares come to `all_shares`. Rough sums leave out a
// component's own likelihood.
FUNCTION void add_star(StarSums* total, GLOBAL const Component* component, Sums sums,
                       real all_shares, bool rough) {
  const real factor = share_of(component, 1) / all_shares;
  for (u32 i = 0; i < kSlots; ++i) total->slot[i] += factor * sums.slot[i];
  if (component->kind != kStream) {
    total->slot[kOverallSlot] += log10(all_shares / component->all_weights);
  }
  if (rough) return;
  // The original's stand-in for the logarithm of a vanishing share.
  const real share = share_of(component, sums.slot[kValue]);
  total->slot[kAloneSlot] +=
      fabs(share) < (real)1e-15 ? -241 : log10(share / component->all_weights);
}
