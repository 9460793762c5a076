#pragma once

#include <algorithm>
#include <cstdint>

#include "surewarp/error.hpp"
#include "surewarp/scan/order.hpp"

// How lines are cut into tiles, and where the tiles leave their totals for one another.
//
// A block scans a tile of 128 runs, one for each thread. It takes the same stretch of each line of
// a panel, which has 1, 2, 4 ... or 128 lines. Lines longer than that go in panels of at most 32,
// so that a tile holds whole strips, and a unit of such a panel is as many tiles as it has lines.
namespace surewarp::scan::detail {

inline constexpr u32 kWarpSize = 32;
inline constexpr u32 kSectorBytes = 32;

/// The start of a scan's state; the statuses follow.
struct Control {
  /// The launch in the high half, and its next ticket in the low half.
  alignas(kSectorBytes) unsigned long long ticket;
  alignas(kSectorBytes) unsigned long long inverted_fault;  ///< so that 0 means none
  u64 offsets_are_bad;
  alignas(kVectorBytes) u64 total[2];
  u64 carry[4];
};

struct alignas(kVectorBytes) WordPair {
  u64 first;
  u64 second;
};

/// A status has a `WordPair` for each of these.
template <class Total>
inline constexpr u32 kWordsOf = (sizeof(Total) + 7) / 8;

struct TilePlace {
  u32 ticket;
  u32 launch;
  u32 panel;
  u32 tile;  ///< along the lines
};

struct TileGrid {
  static constexpr u32 kManyPanels = 96;

  Control* control = nullptr;
  u32 log_lines = 0;  ///< of a panel
  u32 panels = 1;
  u32 along = 1;    ///< the tiles of a panel
  u32 abreast = 1;  ///< the panels of a band, whose tiles take turns as they lie side by side
  u32 pairs = 0;    ///< from one status to the next
  u32 ring = 0;     ///< the stages of one launch; a stage is one unit of a band
  /// With many panels, each tile finds the one before finished. That hands on its prefixes in place
  /// of any other status: a row for the strips, and if need be for the units and the groups.
  u32 handed_rows = 0;

  TileGrid() = default;

  /// `strip_bytes` is what the statuses of strips should take at most.
  TileGrid(u64 lines, u64 length, u32 run_size, u32 total_words, u32 log_panel_lines = 0,
           u32 panels_abreast = 1, u64 strip_bytes = 0)
      : log_lines(log_panel_lines), abreast(panels_abreast), pairs(total_words) {
    const u64 all_panels = ((lines - 1) >> log_lines) + 1;
    const u64 tiles_along =
        length == 0 ? 1 : (length - 1) / (run_size * kUnitRuns >> log_lines) + 1;
    if (tiles_along > INT32_MAX / all_panels) {
      throw Error(ErrorKind::input, "the array is too large for one launch");
    }
    panels = static_cast<u32>(all_panels);
    along = static_cast<u32>(tiles_along);
    abreast = std::min(abreast, panels);
    if (log_lines == 0) {
      pairs = std::max(pairs, 2U);  // with a sector to itself, polls do not queue
    } else if (1U << log_lines == kWarpSize && panels >= kManyPanels && along >= 8) {
      abreast = panels;
      handed_rows = along > kWarpSize ? 3 : 1;
    } else if (along > 1) {
      const u64 stage_bytes = sizeof(WordPair) * strips_of_a_stage() * pairs;
      const u64 launches =
          (stages() - 1) / std::clamp<u64>(strip_bytes / stage_bytes, 1, stages()) + 1;
      ring = static_cast<u32>((stages() - 1) / launches + 1);
    }
  }

  [[nodiscard]] SUREWARP_ANYWHERE u32 tiles() const { return panels * along; }
  [[nodiscard]] SUREWARP_ANYWHERE u32 units_along() const { return ((along - 1) >> log_lines) + 1; }
  [[nodiscard]] u32 stages() const { return ((panels - 1) / abreast + 1) * units_along(); }

  /// Statuses of strips would take over 1 % of the array, so successive launches share them.
  [[nodiscard]] u32 tickets_before_launch(u32 launch) const {
    const u64 stage = u64{launch} * ring;
    if (launch > 0 && (ring == 0 || stage >= stages())) return tiles();
    const auto first_panel = static_cast<u32>(stage / units_along() * abreast);
    return static_cast<u32>(first_panel * along + (stage % units_along() << log_lines) *
                                                      std::min(abreast, panels - first_panel));
  }

  [[nodiscard]] SUREWARP_ANYWHERE TilePlace place_of(u32 ticket, u32 launch) const {
    if (panels == 1) return {ticket, launch, 0, ticket};
    const u32 first_panel = ticket / (along * abreast) * abreast;
    const u32 in_band = panels - first_panel < abreast ? panels - first_panel : abreast;
    const u32 turn = ticket - first_panel * along;
    return {ticket, launch, first_panel + turn % in_band, turn / in_band};
  }

  // The statuses of strips come first, then those of units, and then those of groups. Each part has
  // one for every line of its panel. The last tile of a unit leaves none for its strips.

  [[nodiscard]] SUREWARP_ANYWHERE u32 strips_of_a_unit() const {
    return ((along >> log_lines > 0 ? 1U << log_lines : along) - 1) * kWarpSize;
  }

  [[nodiscard]] SUREWARP_ANYWHERE u64 strips_of_a_stage() const {
    return u64{abreast} * strips_of_a_unit();
  }

  [[nodiscard]] SUREWARP_ANYWHERE u64 units_before(u32 panel) const {
    return u64{panel} * ((along - 1) >> log_lines);
  }

  [[nodiscard]] SUREWARP_ANYWHERE u64 groups_before(u32 panel) const {
    return u64{panel} * ((along >> log_lines) / kGroupUnits);
  }

  [[nodiscard]] SUREWARP_ANYWHERE u64 pairs_before(u64 units_and_groups) const {
    return (ring * strips_of_a_stage() + (units_and_groups << log_lines)) * pairs;
  }

  [[nodiscard]] SUREWARP_ANYWHERE u64 handed_before(u32 panel) const {
    return u64{panel} * handed_rows * kWarpSize * pairs;
  }

  [[nodiscard]] u64 state_bytes() const {
    if (handed_rows > 0) return sizeof(Control) + sizeof(WordPair) * handed_before(panels);
    return sizeof(Control) +
           sizeof(WordPair) * pairs_before(units_before(panels) + groups_before(panels));
  }

  [[nodiscard]] SUREWARP_IN_KERNEL WordPair* strip_statuses() const {
    return reinterpret_cast<WordPair*>(control + 1);
  }

  [[nodiscard]] SUREWARP_IN_KERNEL WordPair* unit_status(u32 panel, u32 unit) const {
    return strip_statuses() + pairs_before(units_before(panel) + unit);
  }

  [[nodiscard]] SUREWARP_IN_KERNEL WordPair* group_status(u32 panel, u32 group) const {
    return strip_statuses() + pairs_before(units_before(panels) + groups_before(panel) + group);
  }
};

}  // namespace surewarp::scan::detail
