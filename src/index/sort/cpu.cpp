// The method of algorithm.hpp on the CPU, with buckets in the place of batches.

#include <algorithm>
#include <span>
#include <vector>

#include "core/parallel.hpp"
#include "core/vectors.hpp"
#include "device/cpu_executor.hpp"
#include "index/sort/buckets.hpp"
#include "index/sort/cover_samples.hpp"
#include "index/sort/transform.hpp"

namespace surewarp::index {
namespace {

/// Packs the base before each suffix. Returns whether the whole text is among them.
bool pack_symbols(std::span<const u64> entries, EntryFormat format, u64* words) {
  u64 borrows = 0;
  const auto pack = [&](auto some) {
    u64 packed = 0;
    for (u64 i = 0; i < some.size(); ++i) {
      packed |= (some[i] << 62) >> (2 * i);
      borrows |= format.position(some[i]) - 1;
    }
    return packed;
  };
  for (; entries.size() >= kWordBases; entries = entries.subspan(kWordBases))
    *words++ = pack(entries.first<kWordBases>());
  if (!entries.empty()) *words = pack(entries);
  return borrows >> 63 != 0;
}

void fill_slice(unsigned threads, std::span<const u64> entries, EntryFormat format, u64 first_row,
                Sampling sampling, Slice& slice) {
  const u64 rows = entries.size();
  const u64 first_sampled = (sampling.phase - first_row) & (sampling.interval - 1);
  const auto samples_before = [&](u64 row) {
    return divide_up(row - std::min(row, first_sampled), sampling.interval);
  };
  slice.first_row = first_row;
  slice.primary.reset();
  slice.resize(rows, samples_before(rows));
  parallel_ranges(threads, rows, 32 * kKiB, [&, format](u64 begin, u64 end) {
    const std::span<const u64> part = entries.subspan(begin, end - begin);
    u64* words = &slice.symbols[begin / kWordBases];
    if (in_widest_vectors([=] { return pack_symbols(part, format, words); })) {
      const auto is_primary = [&](u64 entry) { return format.position(entry) == 0; };
      slice.primary = first_row + begin + (std::ranges::find_if(part, is_primary) - part.begin());
    }
    for (u64 i = samples_before(begin), last = samples_before(end); i < last; ++i)
      slice.samples[i] = format.position(entries[first_sampled + i * sampling.interval]);
  });
}

}  // namespace

void transform_on_cpu(const Job& job, const Text& text, const Plan& plan, Sampling sampling,
                      const SliceSink& sink) {
  const CpuExecutor executor(job.threads(), [&] { job.poll(); });
  const std::vector<u32> tables = cover_tables(plan.period);
  const u64 cover_samples = count_cover_samples(plan.period, text.length);
  const auto ranks = host_array<u32>(cover_samples);
  const auto memory = host_array<u8>(workspace_bytes(plan, text.length, Processor::cpu));
  const Workspace workspace{memory.data(), memory.size()};
  const EntryFormat format(text.length);
  SuffixOrder order{text, make_cover(plan.period, tables.data()), nullptr};

  const auto sort_samples = [&](Workspace rest, u32* sorted) {
    sort_in_buckets(job, kSortingSamples, order, rest, cover_samples, {0, 1},
                    [&](u64 first_row, std::span<const u64> entries) {
                      executor.for_each("store samples", entries.size(), [&](u64 i) {
                        sorted[first_row + i] =
                            order.cover.samples_before(format.position(entries[i]));
                      });
                    });
  };
  rank_cover_samples(job, executor, order, workspace, cover_samples, ranks.data(), sort_samples);
  order.ranks = ranks.data();

  Slice slice;
  const ExactRows exact{0 - u64{sampling.phase}, sampling.interval};
  sort_in_buckets(job, "sorting", order, workspace, text.length + 1, exact,
                  [&](u64 first_row, std::span<const u64> entries) {
                    for (u64 done = 0; done < entries.size(); done += plan.batch_size) {
                      const u64 rows = std::min<u64>(plan.batch_size, entries.size() - done);
                      fill_slice(job.threads(), entries.subspan(done, rows), format,
                                 first_row + done, sampling, slice);
                      sink(slice);
                    }
                  });
}

}  // namespace surewarp::index
