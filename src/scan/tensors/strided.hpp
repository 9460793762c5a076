#pragma once

#include <vector>

#include "scan/plan/types.hpp"
#include "surewarp/scan/extent.hpp"

namespace surewarp::scan {

/// Elements anywhere in memory, taken in the order in which the last dimension runs fastest.
struct Strided {
  struct Dimension {
    u64 size;
    i64 step;  ///< in bytes

    bool operator==(const Dimension&) const = default;
  };

  char* data;
  Type type;
  std::vector<Dimension> dimensions;

  /// Refuses a tensor that cannot lie in memory, and calls it `name`.
  [[nodiscard]] static Strided of(const Tensor& tensor, const char* name);

  [[nodiscard]] u64 count() const;
  [[nodiscard]] bool is_contiguous() const;

  /// The memory from the lowest element through the highest.
  [[nodiscard]] detail::Extent extent(const char* name) const;

  /// False if no two elements can be the same memory.
  [[nodiscard]] bool may_overlap_itself() const;

  /// The same elements in the same order, in the fewest dimensions but at least one.
  [[nodiscard]] Strided merged() const;

  /// Where the element with that index lies.
  [[nodiscard]] char* place_of(u64 index) const;

  /// Copy `count` elements from `first` on to a contiguous buffer, or back.
  void gather(u64 first, u64 count, char* buffer) const;
  void scatter(u64 first, u64 count, const char* buffer) const;

  void fill(Scalar value) const;
};

/// Copies `count` elements of `bytes` each; the steps are in bytes.
void copy_elements(const char* from, i64 from_step, char* to, i64 to_step, u64 count, u32 bytes);

}  // namespace surewarp::scan
