#pragma once

#include <functional>
#include <optional>
#include <span>

#include "core/job.hpp"
#include "core/os/memory.hpp"
#include "index/fasta/packed.hpp"
#include "index/sort/plan.hpp"

namespace surewarp::cuda {
class Gpu;
}

namespace surewarp::index {

/// The rows whose suffixes' positions are wanted: `phase`, and every `interval`th from there on.
struct Sampling {
  // NOLINTNEXTLINE(google-explicit-constructor): most formats start at row 0
  constexpr Sampling(u32 every, u32 first = 0) : interval(every), phase(first) {}

  u32 interval;  ///< a power of two
  u32 phase;     ///< below the interval
};

/// Consecutive rows of the sorted suffixes, of which the empty one is row 0.
struct Slice {
  u64 first_row = 0;
  u64 rows = 0;
  /// The packed base before each suffix, and a spare word. The primary row has a zero.
  std::span<u64> symbols;
  /// The row of the whole text, if it is among these.
  std::optional<u64> primary;
  /// The position of the suffix in each sampled row.
  std::span<u64> samples;
  Array<u64> memory;  ///< of the symbols, and then the samples

  /// The content is lost. A little room is left over, as the next slice may be larger.
  void resize(u64 row_count, u64 sample_count) {
    rows = row_count;
    const u64 words = divide_up(rows, kWordBases) + 1;
    if (const u64 size = words + sample_count; memory.size() < size) {
      memory = host_array<u64>(size + size / 8);
    }
    symbols = memory.span().first(words);
    samples = memory.span().subspan(words, sample_count);
  }
};

/// Receives the slices in order. It may swap a slice for a used one, whose memory is then reused.
using SliceSink = std::function<void(Slice&)>;

/// The memory of a slice.
constexpr u64 slice_bytes(u64 rows, u32 sample_interval) {
  return rows / 4 + rows / sample_interval * sizeof(u64);
}

struct Worker {
  cuda::Gpu* gpu;  ///< null for the CPU, which works alone
  Plan plan;
};

/// The Burrows-Wheeler transform and the sampled suffix array of a text that is not empty.
void transform(const Job& job, std::span<const Worker> workers, const Text& text, Sampling sampling,
               const SliceSink& sink);

class BatchQueue;

/// One card's part in that.
struct TransformTask {
  Text text;  ///< in host memory
  Plan plan;
  Sampling sampling;
  BatchQueue* queue;
};

void transform_on_gpu(const Job& job, cuda::Gpu& gpu, const TransformTask& task);
void transform_on_cpu(const Job& job, const Text& text, const Plan& plan, Sampling sampling,
                      const SliceSink& sink);

}  // namespace surewarp::index
