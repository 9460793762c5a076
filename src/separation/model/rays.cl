// The records and the once-a-ray arithmetic that the CPU path and the kernels share. This text
// compiles as C++, CUDA and OpenCL C.

enum {
  kBlockRays = 128,
  kNodeRun = 8,  // distance nodes come in runs of this many, padded with zero weights
  kMaxConvolve = 256,
  kAngleFields = 5,
  kSlots = 6,
  kAloneSlot = kSlots,
  kOverallSlot = kSlots + 1,
  kStarSlots = kSlots + 2
};

enum { kStream, kHernquist, kPowerLaw, kBrokenPowerLaw };

#define SUN_DISTANCE 8.5
// The original's roundings of 1 / 3.5 and 1 / 0.7.
#define DISK_RADIAL_FALLOFF 0.285714286
#define DISK_VERTICAL_FALLOFF 1.428571429
// exp of anything lower is exactly 0.
#define LOWEST_EXPONENT (-750.0)

typedef struct {
  double x, y, z;
} Vector;

// The slots of `Sums`: a density, then what its derivatives need. For the background those are the
// derivatives themselves; for a stream, the density times functions of the position y in its frame,
// the last being y1^2 + y2^2.
enum { kValue, kByHaloShare, kByQ, kByR0 };
enum { kTimesY1 = 1, kTimesY2, kTimesY1Y3, kTimesY2Y3, kTimesExponent };

typedef struct {
  double slot[kSlots];
} Sums;

// For one component over some stars: its `Sums` weighted so that kValue adds up membership
// probabilities, then its own log likelihood and that of the whole model.
typedef struct {
  double slot[kStarSlots];
} StarSums;

typedef struct {
  // A stream's frame, scaled so that its density is exp(-y1^2 - y2^2), and its anchor point there.
  Vector across1, across2, along, anchor;
  double halo_share, q, r0, inner_power, outer_power;
  double weight, integral;
  u32 kind, has_no_integral;
} Component;

typedef struct {
  Vector direction;
  double distance;
  double scale;      // of all its convolution weights
  double falloff;    // a node's weight has the factor exp(-falloff * spread of the node)
  double auxiliary;  // the convolved a, b, c term
} PreparedStar;

// A one-dimensional rule's place among all the nodes. Distances: `count` positions, then as many
// weights. Angles: for each node x, y, z, cosine and weight.
typedef struct {
  u32 offset, count;
} Rule;

// One component over one area by one product rule.
typedef struct {
  Component component;
  Rule distance, mu, nu;
  double cut;  // a stream's terms with a lower exponent may be skipped
} Task;

// kBlockRays rays of a task, over the distance nodes from `begin` to `end`.
typedef struct {
  u32 task, first_ray, begin, end;
} Block;

typedef struct {
  Vector direction;
  double weight;
} Ray;

// Along a ray a stream's exponent at distance R is -(slope R - shift)^2 - miss.
typedef struct {
  double slope, shift, miss;
} ClosestApproach;

typedef struct {
  u32 begin, end;
} Window;

FUNCTION double inner(Vector a, Vector b) { return fma(a.x, b.x, fma(a.y, b.y, a.z * b.z)); }

FUNCTION Sums no_sums() {
  const Sums zero = {{0, 0, 0, 0, 0, 0}};
  return zero;
}

// Neighbouring rays differ in nu, so they meet a stream at about the same distances.
FUNCTION Ray ray_of(GLOBAL const Task* task, GLOBAL const double* nodes, u32 index) {
  GLOBAL const double* mu = nodes + (task->mu.offset + index / task->nu.count * kAngleFields);
  GLOBAL const double* nu = nodes + (task->nu.offset + index % task->nu.count * kAngleFields);
  const Vector v = {fma(nu[3], mu[0], nu[0]), fma(nu[3], mu[1], nu[1]), fma(nu[3], mu[2], nu[2])};
  const double shrink = 1 / sqrt(inner(v, v));
  const Ray ray = {{v.x * shrink, v.y * shrink, v.z * shrink}, mu[4] * nu[4]};
  return ray;
}

FUNCTION ClosestApproach closest_approach(GLOBAL const Component* stream, Vector direction) {
  const double u1 = inner(direction, stream->across1);
  const double u2 = inner(direction, stream->across2);
  const Vector v = stream->anchor;
  ClosestApproach approach = {sqrt(u1 * u1 + u2 * u2), 0, v.x * v.x + v.y * v.y};
  if (approach.slope > 0) {
    const double inverse = 1 / approach.slope;
    const double aside = (u1 * v.y - u2 * v.x) * inverse;
    approach.shift = (u1 * v.x + u2 * v.y) * inverse;
    approach.miss = aside * aside;
  }
  return approach;
}

// The first run in the window that starts at a node with slope * R > bound.
FUNCTION u32 first_run_beyond(GLOBAL const double* distances, Window window, double slope,
                              double bound) {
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
FUNCTION Window window_above(double cut, ClosestApproach approach, GLOBAL const double* distances,
                             Window all) {
  Window window = {all.begin, all.begin};
  if (!(approach.miss < -cut)) return window;
  const double reach = sqrt(-cut - approach.miss);
  window.begin = first_run_beyond(distances, all, approach.slope, approach.shift - reach);
  if (window.begin > all.begin) window.begin -= kNodeRun;
  window.end = first_run_beyond(distances, all, approach.slope, approach.shift + reach);
  return window;
}

// The weighted sum of the density times (u1 R - v1) (u2 R - v2).
FUNCTION double product_sum(Vector moments, double u1, double v1, double u2, double v2) {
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

FUNCTION double outer_exponent(GLOBAL const Component* background) {
  return 3 - background->inner_power + background->outer_power;
}

// From the weighted sums of the halo's density h, of the disk's, of -(dh/ds) z^2 / (q^2 s) and of
// h / (s + r0).
FUNCTION Sums background_sums(GLOBAL const Component* background, double halo, double disk,
                              double by_height, double by_core) {
  const double f = background->halo_share;
  const double has_disk = background->kind == kBrokenPowerLaw ? 0 : 1;
  const Sums sums = {{f * halo + (1 - f) * disk, has_disk * (halo - disk),
                      f * by_height / background->q, -f * outer_exponent(background) * by_core, 0,
                      0}};
  return sums;
}

FUNCTION void add_auxiliary(GLOBAL const Component* component, double auxiliary, Sums* sums) {
  if (component->kind == kStream) return;
  sums->slot[kValue] += component->halo_share * auxiliary;
  sums->slot[kByHaloShare] += auxiliary;
}

FUNCTION Sums finish_star(GLOBAL const Component* component, GLOBAL const PreparedStar* star,
                          Sums sums) {
  for (u32 i = 0; i < kSlots; ++i) sums.slot[i] *= star->scale;
  add_auxiliary(component, star->auxiliary, &sums);
  return sums;
}

// A component's part in the probability of a star at which its convolved density is `density`.
FUNCTION double share_of(GLOBAL const Component* component, double density) {
  return density / component->integral * component->weight;
}

// Adds one star, at which all the components' shares come to `all_shares`.
FUNCTION void add_star(StarSums* total, GLOBAL const Component* component, Sums sums,
                       double all_shares, double all_weights) {
  const double factor = share_of(component, 1) / all_shares;
  for (u32 i = 0; i < kSlots; ++i) total->slot[i] += factor * sums.slot[i];
  // The original's stand-in for the logarithm of a vanishing share.
  const double share = share_of(component, sums.slot[kValue]);
  total->slot[kAloneSlot] += fabs(share) < 1e-15 ? -241.0 : log10(share / all_weights);
  if (component->kind != kStream) total->slot[kOverallSlot] += log10(all_shares / all_weights);
}
