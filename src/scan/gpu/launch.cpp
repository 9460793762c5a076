#include "scan/gpu/launch.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>
#include <span>

#include "scan/gpu/column_operators.hpp"

namespace surewarp::scan {
namespace {

using detail::kVectorBytes;
using detail::kWarpSize;

constexpr std::array kMoved{kInput, kFactors, kOutput};
constexpr u32 kAbreast = 32;
constexpr u64 kArrayBytesForOneOfStrips = 128;  // units take up to 0.2 % more

u32 log_above(u64 count) { return std::bit_width(count - 1); }

/// The figures are from an H100 and an H200. A smaller card is filled by fewer lines.
Columns choose_columns(const Plan& plan, const Layout& layout) {
  constexpr u64 kLinesThatFillTheCard = 20480;
  constexpr u64 kRowBytesThatFillTheBus = 160 * kKiB;
  const u64 bytes = size_of(plan.input_type);
  const Axis& side = layout.across[0];
  const bool lie_side_by_side =
      layout.lies_across() && side.size * bytes >= 64 && u64(side.steps[kInput]) == bytes &&
      side.steps[kOutput] == size_of(plan.output_type) && u64(side.steps[kFactors]) <= bytes;
  const u64 lines = layout.lines();
  const u64 length = layout.along.size;
  if (!lie_side_by_side || (lines < kLinesThatFillTheCard && length > u64{2} * Columns::kRows) ||
      !with_column_operator(plan, [](auto... /*unused*/) {}))
    return {};
  // A sector that two blocks write is slow.
  const bool shares_sectors = layout.along.steps[kOutput] % detail::kSectorBytes != 0;
  return {shares_sectors && length > Columns::kLongestShort ? Columns::kMostThreads : 256,
          lines * bytes <= kRowBytesThatFillTheBus};
}

/// Lines that lie across stay side by side, in whole vectors. Others are packed as they follow one
/// another, in whole vectors if that can be.
Packing pack_short_lines(const Plan& plan, Layout& layout, std::array<Mover, kInitials>& movers) {
  const u64 length = layout.along.size;
  const auto axes = std::span(layout.across).first(layout.rank);
  const auto has_own_initials = [](const Axis& axis) { return axis.steps[kInitials] != 0; };
  if (2 * length > plan.run_size() || layout.lines() == 1 ||
      std::ranges::any_of(axes, has_own_initials)) {
    return {};
  }
  const bool across = layout.lies_across();
  Axis& axis = across || axes[0].size * length < plan.run_size() / 2
                   ? *std::ranges::max_element(axes, {}, &Axis::size)
                   : axes[0];
  const u64 all = axis.size;
  u64 lines = std::min(plan.run_size() / length, all);
  const u64 narrowest = std::min(size_of(plan.input_type), size_of(plan.output_type));
  const u64 in_a_vector = kVectorBytes / std::gcd(length * narrowest, kVectorBytes);
  if (!across && lines > in_a_vector) lines -= lines % in_a_vector;
  const bool in_layers = across && &axis == axes.data();
  axis.size = in_layers ? round_up(divide_up(all, lines), kWarpSize) : divide_up(all, lines);
  if (in_layers) lines = divide_up(all, axis.size);

  const auto to_next = static_cast<i64>(in_layers ? axis.size : 1);
  Packing packing{.lines = static_cast<u32>(lines),
                  .axis = static_cast<u32>(&axis - axes.data()),
                  .full = in_layers ? all - (lines - 1) * axis.size : all / lines,
                  .rest = static_cast<u32>(in_layers ? lines - 1 : all % lines),
                  .reciprocal = static_cast<u32>(divide_up(1 << 16, length)),
                  .order_step = static_cast<u64>(axis.steps[kOrder] * to_next)};
  for (u64 head = length; head < lines * length; head += length) {
    packing.heads[head / 32] |= 1U << head % 32;
  }
  for (const Role role : kMoved) {
    movers[role].skip =
        axis.steps[role] * to_next - static_cast<i64>(length) * layout.along.steps[role];
  }
  for (i64& step : axis.steps) step *= static_cast<i64>(in_layers ? 1 : lines);
  return packing;
}

u32 choose_log_lines(const Plan& plan, const Piece& piece, u32 total_words) {
  constexpr u32 kLogWarp = 5;
  const Layout& layout = piece.layout;
  if (piece.is_segmented() || !piece.starts_line || layout.lines() == 1) return 0;
  const u64 runs = std::min<u64>(divide_up(layout.along.size, plan.run_size()), kUnitRuns);
  const u32 to_fill_the_tile = log_above(kUnitRuns) - log_above(runs);
  if (!layout.lies_across()) return to_fill_the_tile;
  const u64 neighbours = layout.across[0].size;
  const u32 side_by_side = log_above(std::has_single_bit(neighbours) ? neighbours : layout.lines());
  u32 widest = kLogWarp;
  // Few lines are held up by their look-back, which grows with a panel's width and its totals.
  if (total_words > 1 && layout.lines() <= kWarpSize) widest = 3;
  if (side_by_side == 4 && !std::has_single_bit(neighbours)) widest = 2;
  return std::max(to_fill_the_tile, std::min(side_by_side, widest));
}

void choose_way(const Launch& launch, Role role, Mover& mover) {
  const Layout& layout = launch.piece.layout;
  const i64 bytes = mover.bytes;
  const auto is_aligned = [&](i64 step, u32 first_axis) {
    u64 bits = reinterpret_cast<std::uintptr_t>(layout.arrays[role]) | step;
    for (u32 axis = first_axis; axis < layout.rank && !layout.is_wound(); ++axis) {
      bits |= layout.across[axis].steps[role];
    }
    return bits % kVectorBytes == 0;
  };
  const i64 step = layout.along.steps[role];
  const Axis& side = layout.across[0];
  const u32 log_in_warp = std::min(launch.grid.log_lines, 5U);
  if (layout.lies_across(role)) mover.log_across = std::min(log_in_warp, log_above(side.size));
  const bool has_whole_vectors =
      side.size * bytes % kVectorBytes == 0 &&
      (launch.packing.axis != 0 || launch.packing.full * bytes % kVectorBytes == 0);
  const bool fills_runs =
      launch.plan.run_size() * bytes * (launch.plan.recurs ? 2 : 1) == detail::kRunBytes;
  if (!layout.winds[role] && step == bytes && mover.skip == 0 && layout.rank <= 1 &&
      is_aligned(0, 0)) {
    const detail::TileGrid& grid = launch.grid;
    mover.row_bytes = layout.along.size * launch.packing.lines * bytes;
    mover.row_panels =
        (launch.packing.lines > 1 ? launch.packing.full : launch.lines) >> grid.log_lines;
    mover.row_tiles = grid.along - (mover.row_bytes % kVectorBytes == 0 ? 0 : 1);
  }
  if (layout.winds[role]) {
    mover.way = Way::winding;
  } else if (bytes > 1 && side.steps[role] == bytes &&
             bytes << mover.log_across >= 2 * kVectorBytes && has_whole_vectors &&
             is_aligned(step | mover.skip, 1)) {
    mover.way = Way::squares;
  } else if (mover.log_across == 0 && launch.plan.run_size() >= kWarpSize) {
    mover.way = Way::striped;
  } else if (launch.packing.lines == 1 && fills_runs && !launch.plan.recurs) {
    const bool alternate = side.size == 2 && side.steps[role] == bytes && step == 2 * bytes;
    if (alternate && log_in_warp == 1 && is_aligned(0, 1)) mover.way = Way::pairs;
    if (mover.log_across == 5) mover.way = Way::strided;
  }
}

/// For an array with no gaps.
Prefetch prefetch_of(const Launch& launch, const Layout& layout, Role role) {
  const i64 bytes = launch.movers[role].bytes;
  const i64 step = layout.along.steps[role];
  const Axis& side = layout.across[0];
  const bool are_rows =
      std::abs(step) == bytes &&
      (layout.rank == 0 || side.steps[role] == bytes * static_cast<i64>(layout.along.size));
  const bool are_columns = side.steps[role] == bytes &&
                           std::abs(step) == bytes * static_cast<i64>(side.size) &&
                           launch.grid.panels == launch.grid.abreast;
  if (layout.is_wound() || layout.rank > 1 || !(are_rows || are_columns)) return {};
  const u64 all = layout.count() * bytes;
  return {layout.arrays[role] + std::min<i64>(step, 0) * static_cast<i64>(layout.along.size - 1),
          all, static_cast<u32>(round_up(divide_up(all, launch.grid.tiles()), kVectorBytes)),
          step < 0 && (layout.rank == 0 || are_columns)};
}

}  // namespace

Launch::Launch(const Plan& of, const Piece& whole)
    : plan(of),
      piece(whole),
      columns(choose_columns(of, whole.layout)),
      callers_lines(whole.layout.lines()) {
  Layout& layout = piece.layout;
  movers[kInput].bytes = movers[kFactors].bytes = size_of(plan.input_type);
  movers[kOutput].bytes = size_of(plan.output_type);
  if (columns.threads == 0) packing = pack_short_lines(plan, layout, movers);
  lines = layout.lines();
  last_line = lines - 1;
  u64 inner = 1;
  for (u32 axis = 0; axis < layout.rank; inner *= layout.across[axis++].size) {
    const u64 size = layout.across[axis].size;
    reciprocals[axis] = ~u64{0} / size;
    const bool is_layered =
        axis == packing.axis && packing.order_step != u64(whole.layout.across[axis].steps[kOrder]);
    if (is_layered) last_line -= (size - packing.full) * inner;
  }
  if (columns.threads > 0) return;

  const u32 total_words = with_run_size(plan, [&](auto run) {
    return with_operator<run.value>(
        plan, [](auto op) { return detail::kWordsOf<decltype(op.identity())>; });
  });
  const u64 bytes = whole.layout.count() * size_of(plan.output_type);
  const u32 log_lines = packing.axis < Layout::kMostAxes
                            ? log_above(kUnitRuns)
                            : choose_log_lines(plan, piece, total_words);
  grid = detail::TileGrid(lines, layout.along.size, plan.run_size(), total_words, log_lines,
                          layout.lies_across() ? kAbreast : 1,
                          std::max(bytes / kArrayBytesForOneOfStrips, kMiB));
  for (const Role role : kMoved) choose_way(*this, role, movers[role]);

  prefetches[0] = prefetch_of(*this, whole.layout, kInput);
  if (plan.recurs) prefetches[1] = prefetch_of(*this, whole.layout, kFactors);
  if (const View& marks = piece.segments.marks; marks_each_element(piece.segments)) {
    const u32 width = size_of(marks.type);
    prefetches[1] = {static_cast<const char*>(marks.data), marks.count * width,
                     static_cast<u32>(plan.unit_size() * width), piece.reversed};
  }
}

}  // namespace surewarp::scan
