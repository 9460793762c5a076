// A thread follows one ray or one star. records.cl and rays.cl come before this text. With ROUGH,
// `real` is float.

// `falling_exp` takes no positive argument. The other three are the usual functions.
#if ROUGH && defined(__CUDACC__)
// One instruction each, good to a few units in the last place.
#define APPROXIMATE(name, instruction)                    \
  FUNCTION real name(real x) {                            \
    asm(instruction ".approx.ftz.f32 %0, %0;" : "+f"(x)); \
    return x;                                             \
  }
APPROXIMATE(power_of_two, "ex2")
APPROXIMATE(inverse_of, "rcp")
APPROXIMATE(root_of, "sqrt")
APPROXIMATE(inverse_root_of, "rsqrt")
#define falling_exp(x) power_of_two((x) * 1.44269504f)
#else
#define inverse_of(x) (1 / (x))
#define root_of sqrt
#define inverse_root_of rsqrt
#if ROUGH
#define falling_exp exp
#else
// Having no branch, it lets a run of nodes overlap. Its relative error is 4e-17 |x| and an ulp or
// two. The polynomial is Taylor's, economised by Chebyshev's over +-ln(2) / 2.
FUNCTION double falling_exp(double x) {
  const u32 high_word_of_least = 0xc0878000u;  // -752, which gives 0
  x = from_words((i32)min((u32)high_word(x), high_word_of_least), low_word(x));
  const double rounder = 6755399441055744.0;
  const double twos = fma(x, 1.4426950408889634, rounder);
  const double rest = fma(twos - rounder, -0.6931471805599453, x);
  double sum = fma(2.7632652169579545e-07, rest, 2.7640194893802356e-06);
  sum = fma(sum, rest, 2.480148544815057e-05);
  sum = fma(sum, rest, 0.00019841170236135905);
  sum = fma(sum, rest, 0.001388888895234707);
  sum = fma(sum, rest, 0.008333333385695266);
  sum = fma(sum, rest, 0.041666666666487974);
  sum = fma(sum, rest, 0.16666666666554325);
  sum = fma(sum, rest, 0.5000000000000019);
  sum = fma(fma(sum, rest, 1.0000000000000067), rest, 1.0);
  // By way of 2^128 times the result, which may itself be subnormal.
  const i32 high = high_word(sum) + (low_word(twos) + 128) * (1 << 20);
  return from_words(high, low_word(sum)) * 2.938735877055719e-39;
}
#endif
#endif

// The nodes along one line of sight. A star's weights fall off at its own rate.
typedef struct {
  GLOBAL const real* distances;
  GLOBAL const real* weights;
  GLOBAL const real* spreads;
  real growth;  // of a weight's logarithm with its spread
} Nodes;

// The moments that `stream_sums` takes.
FUNCTION Vector along_stream(ClosestApproach approach, Nodes nodes, Window window, bool is_star) {
  Vector moments = {0, 0, 0};
  for (u32 run = window.begin; run < window.end; run += kNodeRun) {
    const Nodes own = {nodes.distances + run, nodes.weights + run, nodes.spreads + run, 0};
    UNROLLED for (u32 i = 0; i < kNodeRun; ++i) {
      const real distance = own.distances[i];
      const real offset = fma(approach.slope, distance, -approach.shift);
      real exponent = fma(-offset, offset, -approach.miss);
      if (is_star) exponent = fma(nodes.growth, own.spreads[i], exponent);
      const real term = own.weights[i] * falling_exp(exponent);
      const real moment = term * distance;
      moments.x += term;
      moments.y += moment;
      moments.z = fma(moment, distance, moments.z);
    }
  }
  return moments;
}

FUNCTION Sums along_background(GLOBAL const Component* background, Vector step, Nodes nodes,
                               Window window, bool is_star) {
  const real flattened_step = step.z / background->q;
  const real height_falloff = DISK_VERTICAL_FALLOFF * fabs(step.z);
  const real r0 = background->r0;
  const real inner_power = background->inner_power;
  const real outer_power = outer_exponent(background);
  const u32 kind = background->kind;
  real halo = 0, disk = 0, by_height = 0, by_core = 0;
  for (u32 i = window.begin; i < window.end; ++i) {
    const real distance = nodes.distances[i];
    real weight = nodes.weights[i];
    if (is_star && nodes.spreads[i] > 0) weight *= falling_exp(nodes.growth * nodes.spreads[i]);
    const real x = fma(step.x, distance, -SUN_DISTANCE);
    const real y = step.y * distance;
    const real z = flattened_step * distance;
    const real radius2 = fma(x, x, y * y);
    const real s2 = fma(z, z, radius2);
    const real per_s = inverse_root_of(s2);
    const real s = s2 * per_s;
    real term, steepness;
    if (kind == kBrokenPowerLaw) {
      const real power = s < r0 ? inner_power : background->outer_power;
      term = weight * exp(power * log(SUN_DISTANCE * per_s));
      steepness = power * per_s;
    } else {
      const real per_t = inverse_of(s + r0);
      term = weight * (kind == kHernquist
                           ? per_s * per_t * (per_t * per_t)
                           : exp(fma(inner_power, log(per_s), outer_power * log(per_t))));
      steepness = fma(inner_power, per_s, outer_power * per_t);
      by_core = fma(term, per_t, by_core);
      const real exponent = fma(-DISK_RADIAL_FALLOFF, root_of(radius2), -height_falloff * distance);
      disk = fma(weight, falling_exp(exponent), disk);
    }
    halo += term;
    by_height = fma(term * steepness, z * z * per_s, by_height);
  }
  return background_sums(background, halo, disk, by_height, by_core);
}

// Adds up the group's `slots` rows of kBlockRays values, always in the same order.
FUNCTION void add_rows(LOCAL real* rows, u32 slots, GLOBAL real* totals) {
  const u32 width = kBlockRays / kStarSlots;
  BARRIER();
  if (LOCAL_ID < slots * width) {
    LOCAL real* column = rows + (LOCAL_ID / width * kBlockRays + LOCAL_ID % width);
    real sum = column[0];
    UNROLLED for (u32 i = width; i < kBlockRays; i += width) sum += column[i];
    column[0] = sum;
  }
  BARRIER();
  if (LOCAL_ID < slots) {
    real sum = 0;
    UNROLLED for (u32 i = 0; i < width; ++i) sum += rows[LOCAL_ID * kBlockRays + i];
    totals[LOCAL_ID] = sum;
  }
  BARRIER();
}

// One group a block. The blocks lie behind the tasks.
KERNEL(kBlockRays, 4)
sum_blocks(GLOBAL const real* RESTRICT all_nodes, GLOBAL const Task* RESTRICT tasks, u32 task_count,
           GLOBAL Sums* RESTRICT totals) {
  LOCAL_ARRAY(real, rows, kBlockRays * kSlots);
  const Block block = ((GLOBAL const Block*)(tasks + task_count))[GROUP_ID];
  GLOBAL const Task* task = tasks + block.task;
  const u32 index = block.first_ray + LOCAL_ID;
  Sums sums = no_sums();
  if (index < task->mu.count * task->nu.count) {
    const Ray ray = ray_of(task, all_nodes, index);
    GLOBAL const real* distances = all_nodes + task->distance.offset;
    const Nodes nodes = {distances, distances + task->distance.count, distances, 0};
    Window window = {block.begin, block.end};
    if (task->component.kind == kStream) {
      const ClosestApproach approach = closest_approach(&task->component, ray.direction);
      window = window_above(task->cut, approach, distances, window);
      sums = stream_sums(&task->component, ray.direction,
                         along_stream(approach, nodes, window, false));
    } else {
      sums = along_background(&task->component, ray.direction, nodes, window, false);
    }
    UNROLLED for (u32 i = 0; i < kSlots; ++i) sums.slot[i] *= ray.weight;
  }
  UNROLLED for (u32 i = 0; i < kSlots; ++i) rows[i * kBlockRays + LOCAL_ID] = sums.slot[i];
  add_rows(rows, kSlots, totals[GROUP_ID].slot);
}

FUNCTION Vector convolve_stream(GLOBAL const Component* stream, Vector position, real scale,
                                Nodes nodes, StarRules rules, real background_share) {
  const ClosestApproach approach = closest_approach(stream, position);
  const Window rule = stream_rule(rules, stream, approach, background_share, ROUGH);
  const Vector moments = along_stream(approach, nodes, rule, true);
  const Vector scaled = {scale * moments.x, scale * moments.y, scale * moments.z};
  return scaled;
}

// Where a star keeps its part in the sums. There is a row for each slot of each component, of
// `width` stars.
typedef struct {
  GLOBAL real* own;
  u32 width;
} Scores;

FUNCTION void add_stars(LOCAL real* rows, GLOBAL const Component* set, u32 k, Sums sums,
                        real all_shares, bool counts, Scores scores, GLOBAL StarSums* total) {
  StarSums own = {{0, 0, 0, 0, 0, 0, 0, 0}};
  add_star(&own, set + k, sums, all_shares, ROUGH);
  UNROLLED for (u32 i = 0; i < kStarSlots; ++i) {
    const real value = counts ? own.slot[i] : 0;
    rows[i * kBlockRays + LOCAL_ID] = value;
    if (ROUGH && scores.width > 0 && i < kSlots)
      scores.own[(k * kSlots + i) * scores.width] = value;
  }
  add_rows(rows, kStarSlots, total->slot);
}

// One group for each set and each tile of the stars from `first` to `end`. A star's part in a
// component's sums depends on all the components, so the first streams' moments wait in local
// memory, and those of the others are taken twice.
KERNEL(kBlockRays, 4)
sum_tiles(GLOBAL const PreparedStar* RESTRICT stars, u32 first, u32 end,
          GLOBAL const real* RESTRICT table, u32 table_length, u32 whole, u32 most_runs,
          GLOBAL const Component* RESTRICT sets, u32 component_count,
          GLOBAL StarSums* RESTRICT totals, GLOBAL real* RESTRICT all_scores, u32 keeps_scores) {
  LOCAL_ARRAY(real, rows, kBlockRays * (kStarSlots + 3 * kKeptStreams));
  LOCAL real* kept = rows + (kBlockRays * kStarSlots + LOCAL_ID);
  const u32 tiles = (end - first + kBlockRays - 1) / kBlockRays;
  const u32 tile = GROUP_ID % tiles;
  const u32 first_component = GROUP_ID / tiles * component_count;
  GLOBAL const Component* background = sets + first_component;
  GLOBAL const Component* streams = background + 1;
  const u32 index = first + tile * kBlockRays + LOCAL_ID;
  GLOBAL const PreparedStar* star = stars + min(index, end - 1);  // spare threads repeat the last
  const Vector position = position_of(star);
  const real scale = (real)star->scale;
  const StarRules rules = {table_length, whole, most_runs};
  // Not a negation: across a barrier, Intel's compiler for CPUs takes that for the same in all
  // threads.
  const real growth = 0 - (real)star->falloff;
  const Nodes nodes = {table, table + table_length, table + 2 * table_length, growth};

  const Window rule = background_rule(rules, background, position, ROUGH);
  const Sums smooth = finish_background(background, star,
                                        along_background(background, position, nodes, rule, true));
  const real background_share = share_of(background, smooth.slot[kValue]);
  real all_shares = background_share;
  for (u32 k = 0; k + 1 < component_count; ++k) {
    const Vector moments =
        convolve_stream(streams + k, position, scale, nodes, rules, background_share);
    all_shares += share_of(streams + k, moments.x);
    if (k < kKeptStreams) {
      kept[3 * k * kBlockRays] = moments.x;
      kept[(3 * k + 1) * kBlockRays] = moments.y;
      kept[(3 * k + 2) * kBlockRays] = moments.z;
    }
  }

  GLOBAL StarSums* total = totals + (first_component * tiles + tile);
  const Scores scores = {all_scores + keeps_scores * (index - first),
                         keeps_scores * tiles * kBlockRays};
  add_stars(rows, background, 0, smooth, all_shares, index < end, scores, total);
  for (u32 k = 0; k + 1 < component_count; ++k) {
    Vector moments;
    if (k < kKeptStreams) {
      moments.x = kept[3 * k * kBlockRays];
      moments.y = kept[(3 * k + 1) * kBlockRays];
      moments.z = kept[(3 * k + 2) * kBlockRays];
    } else {
      moments = convolve_stream(streams + k, position, scale, nodes, rules, background_share);
    }
    add_stars(rows, background, k + 1, stream_sums(streams + k, position, moments), all_shares,
              index < end, scores, total + (k + 1) * tiles);
  }
}

// One group for each component of each set.
KERNEL(kBlockRays, 4)
add_tiles(GLOBAL const real* RESTRICT tile_sums, u32 tiles, GLOBAL double* RESTRICT totals) {
  LOCAL_ARRAY(double, partial_sums, kBlockRays);
  GLOBAL const real* own = tile_sums + GROUP_ID * tiles * kStarSlots;
  double sum = 0;
  for (u32 i = LOCAL_ID; i < tiles * kStarSlots; i += kBlockRays) sum += own[i];
  partial_sums[LOCAL_ID] = sum;
  BARRIER();
  if (LOCAL_ID < kStarSlots) {
    for (u32 i = LOCAL_ID + kStarSlots; i < kBlockRays; i += kStarSlots) sum += partial_sums[i];
    totals[GROUP_ID * kStarSlots + LOCAL_ID] = sum;
  }
}

#if ROUGH
// One group for each pair of components, with `second` <= `first`, and each run of tiles. It sums
// the products of the one's scores with the other's, and puts them behind the totals of
// `add_tiles`.
KERNEL(kBlockRays, 4)
multiply_scores(GLOBAL const real* RESTRICT scores, u32 tiles, u32 component_count,
                GLOBAL double* RESTRICT star_totals) {
  GLOBAL Sums* totals = (GLOBAL Sums*)(star_totals + component_count * kStarSlots);
  LOCAL_ARRAY(real, rows, kBlockRays * kSlots);
  const u32 runs = (tiles + kTilesMultiplied - 1) / kTilesMultiplied;
  const u32 width = tiles * kBlockRays;
  u32 first = 0, second = GROUP_ID / runs;
  while (second > first) second -= ++first;
  const u32 begin = GROUP_ID % runs * kTilesMultiplied * kBlockRays;
  const u32 end = min(begin + kTilesMultiplied * kBlockRays, width);
  Sums sums[kSlots];
  UNROLLED for (u32 i = 0; i < kSlots; ++i) sums[i] = no_sums();
  for (u32 star = begin + LOCAL_ID; star < end; star += kBlockRays) {
    UNROLLED for (u32 i = 0; i < kSlots; ++i) {
      const real own = scores[(first * kSlots + i) * width + star];
      UNROLLED for (u32 j = 0; j < kSlots; ++j) {
        sums[i].slot[j] = fma(own, scores[(second * kSlots + j) * width + star], sums[i].slot[j]);
      }
    }
  }
  UNROLLED for (u32 i = 0; i < kSlots; ++i) {
    UNROLLED for (u32 j = 0; j < kSlots; ++j) rows[j * kBlockRays + LOCAL_ID] = sums[i].slot[j];
    add_rows(rows, kSlots, totals[GROUP_ID * kSlots + i].slot);
  }
}
#endif
