#include "separation/quadrature/integrals.hpp"

#include <algorithm>
#include <array>

#include "core/hash.hpp"
#include "core/os/file.hpp"
#include "separation/quadrature/compensated_sum.hpp"

namespace surewarp::separation {
namespace {

// Gauss nodes lie at most pi / 2 times their mean spacing apart, so even the first rule has a node
// every sigma along each axis, and no stream can slip between them.
constexpr double kNodesPerSigma = 1.6;
constexpr double kSpareNodes = 3;
/// The background changes over lengths that grow with distance, so it needs few directions.
constexpr std::array kBackgroundSigmas{1.5, 5.0, 3.0};

// The rules converge so fast that the finer is far better than this when the coarser is this good.
constexpr double kAgreement = 1e-11;
constexpr double kRounding = 2e-14;
constexpr u32 kMaxRefinements = 4;

constexpr double kFirstCut = -45;
constexpr double kMostSkipped = 1e-13;

constexpr Levels kWhole{kWholeAxis, kWholeAxis, kWholeAxis};

/// One component over one area.
struct Part {
  u64 component = 0;
  u64 area = 0;
  Levels levels = kWhole;  // of the finer rule
  double cut = LOWEST_EXPONENT;
  u32 refinements = 0;
  bool settled = false;
  double coarse = 0;
  Sums fine{};
};

double sigma_of(const Component& stream) { return 1 / sqrt(2 * inner(stream.along, stream.along)); }

Levels first_levels(const Component& component, const Extent& extent) {
  Levels levels{};
  for (u64 axis = 0; axis < levels.size(); ++axis) {
    const double sigma = component.kind == kStream ? sigma_of(component) : kBackgroundSigmas[axis];
    levels[axis] = 1 + level_for(kNodesPerSigma * extent.lengths[axis] / sigma + kSpareNodes);
  }
  return levels;
}

/// Enough blocks to fill a GPU with a small task, and none so long that a launch cannot be short.
u32 nodes_in_block(const Task& task) {
  constexpr u64 kBlocksWanted = 256;
  const u64 terms = u64{task.distance.count} * task.mu.count * task.nu.count;
  return static_cast<u32>(
      std::clamp<u64>(round_up(terms / (kBlocksWanted * kBlockRays), kNodeRun), 64, 2048));
}

u32 shape_of(std::span<const Task> tasks) {
  std::vector<u32> sizes{kBlockRays};
  for (const Task& task : tasks) {
    sizes.insert(sizes.end(),
                 {task.distance.count, task.mu.count, task.nu.count, nodes_in_block(task)});
  }
  return crc32(bytes_of(sizes));
}

/// The trail's pass of this number if it is one over these tasks, or else a new one in its place.
Pass& pass_over(std::span<const Task> tasks, Trail& trail, u64 number) {
  const u32 shape = shape_of(tasks);
  std::vector<Pass>& passes = trail.passes;
  if (number == passes.size() || passes[number].shape != shape ||
      passes[number].sums.size() != tasks.size()) {
    passes.resize(number);
    passes.push_back({shape, 0, std::vector<Sums>(tasks.size())});
  }
  return passes[number];
}

std::vector<Sums> run(Engine& engine, const Grid& grid, std::span<const Task> tasks, Trail& trail,
                      u64 pass_number) {
  Pass& pass = pass_over(tasks, trail, pass_number);
  u64 block_count = 0;
  std::vector<std::array<CompensatedSum, kSlots>> totals(tasks.size());
  for (u64 i = 0; i < tasks.size(); ++i) {
    block_count += divide_up(u64{tasks[i].mu.count} * tasks[i].nu.count, kBlockRays) *
                   divide_up(tasks[i].distance.count, nodes_in_block(tasks[i]));
    for (u32 slot = 0; slot < kSlots; ++slot) totals[i][slot].add(pass.sums[i].slot[slot]);
  }
  std::vector<Block> blocks;
  const auto flush = [&] {
    const std::vector<Sums> sums = engine.sum_blocks(grid.nodes(), tasks, blocks);
    for (u64 i = 0; i < blocks.size(); ++i) {
      for (u32 slot = 0; slot < kSlots; ++slot)
        totals[blocks[i].task][slot].add(sums[i].slot[slot]);
    }
    for (u64 i = 0; i < tasks.size(); ++i) {
      std::ranges::transform(totals[i], std::begin(pass.sums[i].slot), &CompensatedSum::value);
    }
    pass.blocks_done += blocks.size();
    blocks.clear();
  };
  u64 position = 0;
  for (u32 index = 0; index < tasks.size(); ++index) {
    const Task& task = tasks[index];
    const u32 step = nodes_in_block(task);
    for (u32 begin = 0; begin < task.distance.count; begin += step) {
      for (u32 ray = 0; ray < task.mu.count * task.nu.count; ray += kBlockRays) {
        if (position++ < pass.blocks_done) continue;
        if (blocks.size() == engine.max_blocks()) {
          flush();
          trail.on_advance(pass.blocks_done, block_count);
        }
        blocks.push_back({index, ray, begin, std::min(begin + step, task.distance.count)});
      }
    }
  }
  if (!blocks.empty()) flush();
  return pass.sums;
}

void sum_unsettled(Engine& engine, Grid& grid, std::span<const Component> components,
                   std::span<Part> parts, Trail& trail, u64 pass_number) {
  std::vector<Task> tasks;
  for (const Part& part : parts) {
    if (part.settled) continue;
    tasks.push_back(grid.task(components[part.component], part.area, part.levels, part.cut));
    if (grid.is_whole(part.area, part.levels)) continue;
    const Levels coarser{part.levels[0] - 1, part.levels[1] - 1, part.levels[2] - 1};
    tasks.push_back(grid.task(components[part.component], part.area, coarser, part.cut));
  }
  const std::vector<Sums> sums = run(engine, grid, tasks, trail, pass_number);
  for (auto next = sums.begin(); Part& part : parts) {
    if (part.settled) continue;
    part.fine = *next++;
    part.coarse = (grid.is_whole(part.area, part.levels) ? part.fine : *next++).slot[0];
  }
}

std::vector<Sums> subtract_cuts(const Grid& grid, std::span<const Component> components,
                                std::span<const Part> parts) {
  std::vector<Sums> totals(components.size());
  for (const Part& part : parts) {
    const Component& component = components[part.component];
    Sums sums = part.fine;
    add_auxiliary(&component, grid.extents()[part.area].auxiliary, &sums);
    for (u32 slot = 0; slot < kSlots; ++slot) {
      totals[part.component].slot[slot] += part.area == 0 ? sums.slot[slot] : -sums.slot[slot];
    }
  }
  return totals;
}

/// Whether the part is good enough for an integral of this size; if not, sets it up to do better.
bool settle(Part& part, double size, const Extent& extent) {
  if (part.cut > LOWEST_EXPONENT) {
    const double safe_cut = std::log(kMostSkipped * size / extent.total_weight);
    if (part.cut > safe_cut) {
      part.cut = std::max(safe_cut - 2, LOWEST_EXPONENT);
      return false;
    }
  }
  // Near the smallest doubles there is no relative accuracy to confirm.
  const double tolerance = kAgreement * size + kRounding * fabs(part.coarse) + 1e-300;
  if (!(fabs(part.fine.slot[0] - part.coarse) > tolerance)) return true;
  for (u32& level : part.levels) ++level;
  if (++part.refinements > kMaxRefinements) part.levels = kWhole;
  return false;
}

}  // namespace

bool needs_full_sum(const Component& component, const Extent& extent) {
  if (component.kind == kStream) return false;
  return component.kind == kBrokenPowerLaw || (extent.crosses_plane && component.halo_share < 1);
}

std::vector<Sums> integrate(Engine& engine, Grid& grid, std::span<const Component> components,
                            bool full_sum, Trail& trail) {
  std::vector<Part> parts;
  for (u64 k = 0; k < components.size(); ++k) {
    const Component& component = components[k];
    if (component.has_no_integral != 0) continue;
    for (u64 area = 0; area < grid.extents().size(); ++area) {
      Part& part = parts.emplace_back(Part{k, area});
      if (full_sum || needs_full_sum(component, grid.extents()[area])) continue;
      part.levels = first_levels(component, grid.extents()[area]);
      if (component.kind == kStream) part.cut = kFirstCut;
    }
  }
  for (u64 pass_number = 0;; ++pass_number) {
    sum_unsettled(engine, grid, components, parts, trail, pass_number);
    std::vector<Sums> totals = subtract_cuts(grid, components, parts);
    for (Part& part : parts) {
      part.settled = settle(part, fabs(totals[part.component].slot[0]), grid.extents()[part.area]);
    }
    if (std::ranges::all_of(parts, &Part::settled)) return totals;
  }
}

}  // namespace surewarp::separation
