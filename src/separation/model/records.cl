// The records that the CPU path and the kernels share. This text compiles as C++, CUDA and OpenCL
// C. `real` is double, or float for a GPU's rough sums.

enum {
  kBlockRays = 128,
  kNodeRun = 8,  // distance nodes come in runs of this many, padded with zero weights
  kMaxConvolve = 256,
  kKeptStreams = 5,       // by a kernel, in local memory
  kTilesMultiplied = 32,  // by one group
  kAngleFields = 5,
  kSlots = 6,
  kAloneSlot = kSlots,
  kOverallSlot = kSlots + 1,
  kStarSlots = kSlots + 2
};

enum { kStream, kHernquist, kPowerLaw, kBrokenPowerLaw };

typedef struct {
  real x, y, z;
} Vector;

// The slots of `Sums`: a density, then what its derivatives need. For the background those are the
// derivatives themselves; for a stream, the density times functions of the position y in its frame,
// the last being y1^2 + y2^2.
enum { kValue, kByHaloShare, kByQ, kByR0 };
enum { kTimesY1 = 1, kTimesY2, kTimesY1Y3, kTimesY2Y3, kTimesExponent };

typedef struct {
  real slot[kSlots];
} Sums;

// For one component over some stars: its `Sums` weighted so that kValue adds up membership
// probabilities, then its own log likelihood and that of the whole model.
typedef struct {
  real slot[kStarSlots];
} StarSums;

typedef struct {
  // A stream's frame, scaled so that its density is exp(-y1^2 - y2^2), and its anchor point there.
  Vector across1, across2, along, anchor;
  real halo_share, q, r0, inner_power, outer_power;
  real weight, integral, all_weights;
  real cut;          // a stream's exponent below which it is nothing to a star
  real spare_nodes;  // that a star's rule takes beyond the usual
  u32 kind, has_no_integral;
} Component;

typedef struct {
  double x, y, z;    // its apparent position, from the Sun
  double scale;      // of all its convolution weights
  double falloff;    // a node's weight has the factor exp(-falloff * spread of the node)
  double auxiliary;  // the convolved a, b, c term
  u32 number;        // its place in the catalogue
  u32 neighbourhood;
} PreparedStar;

// The convolution's table has three columns of `length`. First come its own `whole` nodes, then
// Gauss rules for them of one run, of two runs, and so on up to `most_runs`.
typedef struct {
  u32 length, whole, most_runs;
} StarRules;

// A one-dimensional rule's place among all the nodes. Distances: `count` positions, then as many
// weights. Angles: for each node x, y, z, cosine and weight.
typedef struct {
  u32 offset, count;
} Rule;

// One component over one area by one product rule.
typedef struct {
  Component component;
  Rule distance, mu, nu;
  real cut;  // a stream's terms with a lower exponent may be skipped
} Task;

// kBlockRays rays of a task, over the distance nodes from `begin` to `end`.
typedef struct {
  u32 task, first_ray, begin, end;
} Block;
