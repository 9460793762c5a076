#pragma once

#include <cstdint>

#include "surewarp/scan/order.hpp"

// The ways to say where a custom scan starts afresh. An element that starts a segment is a head.
// Each way either tests one element, or gives the mask of the heads among up to 64.
namespace surewarp::scan {

struct Unsegmented {
  SUREWARP_IN_KERNEL static std::uint64_t heads(std::uint64_t /*start*/, unsigned /*size*/) {
    return 0;
  }
};

/// At each element whose flag converts to true.
template <class Iterator>
struct ByFlags {
  Iterator flags;

  SUREWARP_IN_KERNEL bool is_head(std::uint64_t i) { return static_cast<bool>(flags[i]); }
};

struct EqualKeys {
  template <class Key>
  SUREWARP_IN_KERNEL bool operator()(const Key& earlier, const Key& later) const {
    return earlier == later;
  }
};

/// At each element whose key is not `equal` to the one before.
template <class Iterator, class Equal = EqualKeys>
struct ByKeys {
  Iterator keys;
  Equal equal{};

  SUREWARP_IN_KERNEL bool is_head(std::uint64_t i) {
    return !equal(keys[i > 0 ? i - 1 : 0], keys[i]);  // with no branch, loads can be batched
  }
};

/// At each of `count` indices, which must not fall.
template <class Iterator>
struct ByOffsets {
  Iterator offsets;
  std::uint64_t count;

  SUREWARP_IN_KERNEL std::uint64_t heads(std::uint64_t start, unsigned size) {
    std::uint64_t next = 0;
    for (std::uint64_t end = count; next < end;) {
      const std::uint64_t middle = next + (end - next) / 2;
      if (static_cast<std::uint64_t>(offsets[middle]) < start) {
        next = middle + 1;
      } else {
        end = middle;
      }
    }
    std::uint64_t mask = 0;
    for (; next < count; ++next) {
      const std::uint64_t place = static_cast<std::uint64_t>(offsets[next]) - start;
      if (place >= size) break;
      mask |= std::uint64_t{1} << place;
    }
    return mask;
  }
};

/// At each row of a row-major matrix.
struct ByRows {
  std::uint64_t length;

  SUREWARP_IN_KERNEL std::uint64_t heads(std::uint64_t start, unsigned size) const {
    const std::uint64_t into_row = start % length;
    std::uint64_t mask = 0;
    for (std::uint64_t place = into_row > 0 ? length - into_row : 0; place < size;
         place += length) {
      mask |= std::uint64_t{1} << place;
    }
    return mask;
  }
};

template <class Iterator>
ByFlags(Iterator) -> ByFlags<Iterator>;
template <class Iterator>
ByKeys(Iterator) -> ByKeys<Iterator>;
template <class Iterator, class Equal>
ByKeys(Iterator, Equal) -> ByKeys<Iterator, Equal>;
template <class Iterator>
ByOffsets(Iterator, std::uint64_t) -> ByOffsets<Iterator>;

}  // namespace surewarp::scan
