#pragma once

#include "core/integers.hpp"

namespace surewarp::separation {

/// A counter-based generator: its numbers depend only on a seed and on what they are for (a star,
/// a start), so they are the same with any threads and any standard library.
class CounterRng {
 public:
  CounterRng(u64 seed, u64 item) : state_(scramble(scramble(seed) + item)) {}

  /// From 0 up to 1.
  double uniform() { return static_cast<double>(scramble(state_++) >> 11) * 0x1p-53; }

 private:
  u64 state_;
};

}  // namespace surewarp::separation
