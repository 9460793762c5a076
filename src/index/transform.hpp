#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/job.hpp"
#include "index/packed.hpp"
#include "index/plan.hpp"

namespace surewarp::cuda {
class Gpu;
}

namespace surewarp::index {

/// Consecutive rows of the sorted suffixes, of which the empty one is row 0.
struct Slice {
  u64 first_row = 0;
  u64 rows = 0;
  /// The packed base before each suffix, and a spare word. The primary row has a zero.
  std::vector<u64> symbols;
  /// The row of the whole text, if it is among these.
  std::optional<u64> primary;
  /// The position of the suffix in each row that is a multiple of the sampling interval.
  std::vector<u64> samples;
};

/// Receives the slices in order. It may swap a slice for a used one, whose memory is then reused.
using SliceSink = std::function<void(Slice&)>;

struct TransformTask {
  Text text;  ///< in host memory; not empty
  Plan plan;
  u32 sample_interval;  ///< a power of two
  SliceSink sink;
};

/// The Burrows-Wheeler transform and the sampled suffix array.
void transform_on_cpu(const Job& job, const TransformTask& task);
void transform_on_gpu(const Job& job, cuda::Gpu& gpu, const TransformTask& task);

}  // namespace surewarp::index
