#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/integers.hpp"
#include "device/compute.hpp"

namespace surewarp::mersenne {

/// A three-stage FFT that one group does in local memory, on two lines (rows or columns) at once.
/// Its radices are `outer`, `second` and 8.
struct LocalFft {
  u32 outer;   ///< 2 to 16
  u32 second;  ///< 2, 4, 8 or 16
  u32 threads;
  u32 resident_groups;  ///< how many should share a multiprocessor, which caps their registers
  bool halved = false;  ///< local memory holds only the real or the imaginary parts at a time

  [[nodiscard]] u32 inner_items() const { return outer * second; }
  [[nodiscard]] u32 points() const { return 8 * inner_items(); }
  [[nodiscard]] u32 local_bytes() const {
    return (halved ? 8 : 16) * 17 * inner_items() + 16 * (inner_items() + outer + second + 8);
  }
};

/// The residue as a matrix of complex points. A row is `pieces` local FFTs long; with one piece a
/// squaring takes two passes over memory, and otherwise four.
struct Shape {
  LocalFft column;
  LocalFft row;
  u32 pieces = 1;

  [[nodiscard]] u64 height() const { return column.points(); }
  [[nodiscard]] u64 width() const { return u64{row.points()} * pieces; }
  [[nodiscard]] u64 points() const { return height() * width(); }
  [[nodiscard]] u64 words() const { return 2 * points(); }

  /// These two are explained in kernels/layout.cl. A spare slot aligns each pair to 128 bytes.
  [[nodiscard]] u64 slots() const { return height() / 2 + 1; }
  [[nodiscard]] u64 pair_stride() const { return 4 * (slots() + 1); }

  /// The largest exponent that it squares with a safe round-off.
  [[nodiscard]] u64 max_exponent() const;

  /// Such as "5M (2048 x 1280)".
  [[nodiscard]] std::string name() const;
};

/// A local FFT with the group size that suits it.
[[nodiscard]] LocalFft make_local_fft(u32 outer, u32 second, const compute::Limits& limits);

/// The same, in about half the local memory and with three times the barriers.
[[nodiscard]] LocalFft make_halved_local_fft(u32 outer, u32 second);

/// The shapes worth using on such a device, shortest first: each is faster than all longer ones.
[[nodiscard]] std::vector<Shape> useful_shapes(const compute::Limits& limits);

/// The fastest shape for the exponent that has at least `min_words`; nothing if none is that long.
[[nodiscard]] std::optional<Shape> choose_shape(u64 exponent, u64 min_words,
                                                const compute::Limits& limits);

}  // namespace surewarp::mersenne
