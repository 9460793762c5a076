#pragma once

#include <array>
#include <cstdlib>

#include "scan/plan/heads.hpp"
#include "scan/plan/plan.hpp"

// What a device is given to scan at once, and what it gives back.
namespace surewarp::scan {

/// The arrays of a scan. `kOrder` is none, but counts the lines in the caller's order.
enum Role : u8 { kInput, kFactors, kOutput, kInitials, kOrder, kRoles };

struct Axis {
  u64 size = 1;
  std::array<i64, kRoles> steps{};  ///< in bytes
};

/// Where lines lie in memory.
struct Layout {
  static constexpr u32 kMostAxes = 8;

  /// Only a recurrence has factors. The initial value of each line, of the output's type, outranks
  /// the plan's. On the CPU the output may be null, to learn only the outcome.
  std::array<char*, kOrder> arrays{};
  Axis along;
  u32 rank = 0;
  std::array<Axis, kMostAxes> across;  ///< the nearest neighbours first
  /// An array that is taken as flat, but has no even step. There is then one line, and the axes
  /// `across` are those of its positions.
  std::array<bool, kOrder> winds{};

  /// Adjacent rows of adjacent elements.
  [[nodiscard]] static Layout of_rows(const Plan& plan, const void* input, void* output, u64 rows,
                                      u64 length) {
    const i64 in = size_of(plan.input_type);
    const i64 out = size_of(plan.output_type);
    const auto size = static_cast<i64>(length);
    return {.arrays = {static_cast<char*>(const_cast<void*>(input)), nullptr,
                       static_cast<char*>(output)},
            .along = {length, {in, 0, out}},
            .rank = rows != 1 ? 1U : 0U,
            .across = {Axis{rows, {size * in, 0, size * out, 0, 1}}}};
  }

  [[nodiscard]] HOST_DEVICE bool is_wound() const { return winds[kInput] || winds[kOutput]; }

  [[nodiscard]] u64 lines() const {
    u64 count = 1;
    for (u32 axis = 0; axis < rank && !is_wound(); ++axis) count *= across[axis].size;
    return count;
  }

  [[nodiscard]] u64 count() const { return lines() * along.size; }

  /// Of the element with that index into the axes `across`.
  [[nodiscard]] HOST_DEVICE i64 offset(Role role, u64 index) const {
    i64 bytes = 0;
    for (u32 axis = 0; index > 0 && axis < rank; index /= across[axis++].size) {
      bytes += static_cast<i64>(index % across[axis].size) * across[axis].steps[role];
    }
    return bytes;
  }

  /// Whether neighbouring lines lie nearer to each other than a line's own elements.
  [[nodiscard]] bool lies_across(Role role) const {
    const i64 step = across[0].steps[role];
    return rank > 0 && !is_wound() && step != 0 && std::abs(step) < std::abs(along.steps[role]);
  }

  [[nodiscard]] bool lies_across() const {
    return lies_across(kInput) || lies_across(kFactors) || lies_across(kOutput);
  }
};

/// The bytes of an operator's total.
using Carry = std::array<u64, 4>;

/// Whole lines, or a part of one line that starts at a multiple of the group size.
struct Piece {
  Layout layout;
  Segments segments{};    ///< of one line; rows are lines instead
  u64 origin = 0;         ///< the index in `segments` of the first element
  bool reversed = false;  ///< the line runs through all of `segments` from their end
  bool starts_line = true;
  Carry carry{};  ///< or else the total of the earlier pieces

  [[nodiscard]] HOST_DEVICE bool is_segmented() const {
    return segments.kind != Segments::Kind::none;
  }

  [[nodiscard]] SUREWARP_IN_KERNEL bool has_head_at(u64 position) const {
    if (!reversed) return is_head(segments, origin + position);
    // In reverse, an element starts its segment if the next in memory is a head.
    return position > 0 && is_head(segments, layout.along.size - position);
  }

  /// What an overflow at an element comes to. `order` is that of its line.
  [[nodiscard]] SUREWARP_IN_KERNEL Fault fault_of_overflow(const Plan& plan, u64 lines, u64 order,
                                                           u64 position) const {
    const u64 length = layout.along.size;
    if (!plan.exclusive) return Fault::of_output(order * length + position);
    const bool shows = ++position < length ? !has_head_at(position) : order + 1 == lines;
    return shows ? Fault::of_output(order * length + position) : Fault{};
  }
};

struct Outcome {
  Scalar total;  ///< the last inclusive output of the last line, as a value
  Carry carry;   ///< if the piece is one line, and ends with a whole group
  Fault fault;
  bool offsets_are_bad = false;
};

}  // namespace surewarp::scan
