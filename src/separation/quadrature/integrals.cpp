#include "separation/quadrature/integrals.hpp"

#include <algorithm>
#include <array>

#include "core/hash.hpp"
#include "core/os/file.hpp"

namespace surewarp::separation {
namespace {

// Gauss nodes lie at most pi / 2 times their mean spacing apart, so even the first rule has a node
// every sigma along each axis, and no stream can slip between them.
constexpr double kNodesPerSigma = 1.6;
constexpr double kSpareNodes = 3;
/// The background changes over lengths that grow with distance, so it needs few directions.
constexpr std::array kBackgroundSigmas{1.5, 5.0, 3.0};

struct Tolerance {
  u32 finer_level;   // above the first that has a node every sigma
  double agreement;  // the rules converge so fast that the finer is then far better than this
  double rounding;
  double tiny;  // near the smallest numbers there is no relative accuracy to confirm
  double first_cut;
  double most_skipped;
};

constexpr Tolerance kExact{1, 1e-11, 2e-14, 1e-300, -45, 1e-13};
constexpr Tolerance kRough{0, 2e-5, 1e-6, 1e-5 * kLeastRoughIntegral, -28, 1e-7};
constexpr u32 kMaxRefinements = 4;

constexpr Levels kWhole{kWholeAxis, kWholeAxis, kWholeAxis};

/// One component over one area.
struct AreaIntegral {
  u64 component = 0;
  u64 area = 0;
  Levels levels = kWhole;  // of the finer rule
  double cut = LOWEST_EXPONENT;
  u32 refinements = 0;
  bool converged = false;
  double coarse = 0;
  Sums fine{};
};

double sigma_of(const Component& stream) { return 1 / sqrt(2 * inner(stream.along, stream.along)); }

Levels first_levels(const Component& component, const Extent& extent, const Tolerance& tolerance) {
  Levels levels{};
  for (u64 axis = 0; axis < levels.size(); ++axis) {
    const double sigma = component.kind == kStream ? sigma_of(component) : kBackgroundSigmas[axis];
    const u32 level = level_for(kNodesPerSigma * extent.lengths[axis] / sigma + kSpareNodes);
    levels[axis] = std::max(1U, level + tolerance.finer_level);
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

/// The state's pass of this number if it is one over these tasks, or else a new one in its place.
GridPass& pass_over(std::span<const Task> tasks, IntegrationState& state, u64 number) {
  const u32 shape = shape_of(tasks);
  std::vector<GridPass>& passes = state.passes;
  if (number == passes.size() || passes[number].shape != shape ||
      passes[number].totals.size() != tasks.size()) {
    passes.resize(number);
    passes.emplace_back(GridPass{.shape = shape}).totals.resize(tasks.size());
  }
  return passes[number];
}

std::vector<Sums> sum_tasks(Engine& engine, const Grid& grid, std::span<const Task> tasks,
                            IntegrationState& state, u64 pass_number) {
  GridPass& pass = pass_over(tasks, state, pass_number);
  u64 block_count = 0;
  for (const Task& task : tasks) {
    block_count += divide_up(u64{task.mu.count} * task.nu.count, kBlockRays) *
                   divide_up(task.distance.count, nodes_in_block(task));
  }
  std::vector<Block> blocks;
  const auto flush = [&] {
    const std::vector<Sums> sums = engine.sum_blocks(grid.nodes(), tasks, blocks, state.precision);
    for (u64 i = 0; i < blocks.size(); ++i) {
      auto& total = pass.totals[blocks[i].task];
      for (u32 slot = 0; slot < kSlots; ++slot) total[slot].add(sums[i].slot[slot]);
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
          state.on_advance(pass.blocks_done, block_count);
        }
        blocks.push_back({index, ray, begin, std::min(begin + step, task.distance.count)});
      }
    }
  }
  if (!blocks.empty()) flush();
  std::vector<Sums> sums;
  for (const auto& total : pass.totals) {
    std::ranges::transform(total, std::begin(sums.emplace_back().slot), &CompensatedSum::value);
  }
  return sums;
}

void sum_unconverged(Engine& engine, Grid& grid, std::span<const Component> components,
                     std::span<AreaIntegral> parts, IntegrationState& state, u64 pass_number) {
  std::vector<Task> tasks;
  for (const AreaIntegral& part : parts) {
    if (part.converged) continue;
    tasks.push_back(grid.task(components[part.component], part.area, part.levels, part.cut));
    if (grid.is_whole(part.area, part.levels)) continue;
    const Levels coarser{part.levels[0] - 1, part.levels[1] - 1, part.levels[2] - 1};
    tasks.push_back(grid.task(components[part.component], part.area, coarser, part.cut));
  }
  const std::vector<Sums> sums = sum_tasks(engine, grid, tasks, state, pass_number);
  for (auto next = sums.begin(); AreaIntegral& part : parts) {
    if (part.converged) continue;
    part.fine = *next++;
    part.coarse = (grid.is_whole(part.area, part.levels) ? part.fine : *next++).slot[kValue];
  }
}

std::vector<Sums> subtract_cuts(const Grid& grid, std::span<const Component> components,
                                std::span<const AreaIntegral> parts) {
  std::vector<Sums> totals(components.size());
  for (const AreaIntegral& part : parts) {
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
bool accept_or_refine(AreaIntegral& part, double size, const Extent& extent,
                      const Tolerance& tolerance) {
  if (part.cut > LOWEST_EXPONENT) {
    const double safe_cut = std::log(tolerance.most_skipped * size / extent.total_weight);
    if (part.cut > safe_cut) {
      part.cut = std::max(safe_cut - 2, LOWEST_EXPONENT);
      return false;
    }
  }
  const double allowed =
      tolerance.agreement * size + tolerance.rounding * fabs(part.coarse) + tolerance.tiny;
  if (!(fabs(part.fine.slot[kValue] - part.coarse) > allowed)) return true;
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
                            bool full_sum, IntegrationState& state) {
  const Tolerance& tolerance = state.precision == Precision::rough ? kRough : kExact;
  std::vector<AreaIntegral> parts;
  for (u64 k = 0; k < components.size(); ++k) {
    const Component& component = components[k];
    if (component.has_no_integral != 0) continue;
    for (u64 area = 0; area < grid.extents().size(); ++area) {
      AreaIntegral& part = parts.emplace_back(AreaIntegral{k, area});
      if (full_sum || needs_full_sum(component, grid.extents()[area])) continue;
      part.levels = first_levels(component, grid.extents()[area], tolerance);
      if (component.kind == kStream) part.cut = tolerance.first_cut;
    }
  }
  for (u64 pass_number = 0;; ++pass_number) {
    sum_unconverged(engine, grid, components, parts, state, pass_number);
    std::vector<Sums> totals = subtract_cuts(grid, components, parts);
    for (AreaIntegral& part : parts) {
      part.converged = accept_or_refine(part, fabs(totals[part.component].slot[kValue]),
                                        grid.extents()[part.area], tolerance);
    }
    if (std::ranges::all_of(parts, &AreaIntegral::converged)) return totals;
  }
}

}  // namespace surewarp::separation
