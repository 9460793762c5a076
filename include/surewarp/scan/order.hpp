#pragma once

#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define SUREWARP_IN_KERNEL __device__
#define SUREWARP_ANYWHERE __host__ __device__
#define SUREWARP_UNROLL(times) _Pragma(SUREWARP_AS_TEXT(unroll times))
#define SUREWARP_AS_TEXT(words) #words
#else
#define SUREWARP_IN_KERNEL
#define SUREWARP_ANYWHERE
#define SUREWARP_UNROLL(times)
#endif

// Every device combines the elements of a line in this order, which depends on their positions in
// the line alone. It defines the bits of a floating-point result, so none of it may be tuned.
//
//   a run    is 256 bytes of values
//   a strip  is 4 runs
//   a unit   is 32 strips
//   a group  is 32 units
//   a line   is any number of groups
//
// Each is totalled from the left, and an output is formed from the inside out:
//
//   groups before + (units before + (strips before + (runs before + the run so far)))
//
// So the last output of any part is, bit for bit, the prefix from which the next part starts. As
// rounding is monotone, a sum of non-negative values never falls, and a zero changes nothing.
namespace surewarp::scan::detail {

using u32 = std::uint32_t;
using u64 = std::uint64_t;

inline constexpr u32 kVectorBytes = 16;
inline constexpr u32 kRunBytes = 256;
inline constexpr u32 kOddRunBytes = 208;  // which leaves room for the totals of the largest types
inline constexpr u32 kStripRuns = 4;
inline constexpr u32 kUnitStrips = 32;
inline constexpr u32 kUnitRuns = kUnitStrips * kStripRuns;
inline constexpr u32 kGroupUnits = 32;

template <class Value>
inline constexpr bool kFillsVectors = kVectorBytes % sizeof(Value) == 0;

/// Bytes have a run of half the size. Of a type that fills no vector it holds an odd number, so
/// that the runs of a warp start in different banks of shared memory.
template <class Value>
inline constexpr u32 kRunSize = sizeof(Value) == 1     ? kRunBytes / 2
                                : kFillsVectors<Value> ? kRunBytes / sizeof(Value)
                                                       : (kOddRunBytes / sizeof(Value) - 1) | 1;
template <class Value>
inline constexpr u32 kUnitSize = kUnitRuns * kRunSize<Value>;
template <class Value>
inline constexpr u64 kGroupSize = u64{kGroupUnits} * kUnitSize<Value>;

/// The totals of what lies before a run, each within the next larger part and since the last head
/// of a segment.
template <class Total>
struct Prefixes {
  Total runs;
  Total strips;
  Total units;
  Total groups;

  template <class Op>
  [[nodiscard]] SUREWARP_IN_KERNEL Total all(const Op& op) const {
    return op.combine(groups, op.combine(units, op.combine(strips, runs)));
  }

  /// With the total of a part of the run itself.
  template <class Op>
  [[nodiscard]] SUREWARP_IN_KERNEL Total through(const Op& op, const Total& own) const {
    return Prefixes{op.combine(runs, own), strips, units, groups}.all(op);
  }

  template <class Change>
  SUREWARP_IN_KERNEL auto each(Change change) const {
    return Prefixes<decltype(change(runs))>{change(runs), change(strips), change(units),
                                            change(groups)};
  }
};

/// The low bytes of `from`, or all of them and then zeros.
template <class To, class From>
SUREWARP_ANYWHERE To reinterpret_bytes(const From& from) {
  To to{};
  memcpy(static_cast<void*>(&to), &from, sizeof to < sizeof from ? sizeof to : sizeof from);
  return to;
}

}  // namespace surewarp::scan::detail
