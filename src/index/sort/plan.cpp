#include "index/sort/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "core/text.hpp"
#include "index/sort/cover.hpp"

namespace surewarp::index {
namespace {

/// Two keys and two values, a tied suffix, a tag, a flag, and one for `sort_groups`.
constexpr u64 kBytesPerSuffix = 24 + 16 + 3;
/// Two keys, two values and a flag.
constexpr u64 kBytesPerCoverSample = 24 + 1;
constexpr u64 kSlackBytes = 8 * kKiB;

/// Their count must fit 32 bits.
constexpr u64 kMaxCoverSamples = u64{1} << 31;

/// Each batch costs a pass over the text, so their number is bounded.
u64 least_batch_size(u64 length) { return std::max(kMinBatchSize, length / 256); }

/// Larger batches save few passes, cost memory, and keep the files' writers waiting.
u64 preferred_batch_size(u64 length, Processor processor) {
  const u64 size = std::max(length / 40, (processor == Processor::gpu ? 32 : 2) * kMiB);
  return std::clamp(std::min(size, length + 1), kMinBatchSize, kMaxBatchSize);
}

/// Fastest first. A longer period has fewer cover samples to rank, but reads further into repeats.
std::vector<u32> usable_periods(u64 length) {
  std::vector<u32> periods;
  for (u32 period = 1024; period <= kMaxPeriod; period *= 4) {
    if (count_cover_samples(period, length) < kMaxCoverSamples) periods.push_back(period);
  }
  return periods;
}

}  // namespace

u64 batch_bytes(u64 size) { return size * kBytesPerSuffix + kSlackBytes; }

u64 batch_size_within(u64 bytes) { return (bytes - kSlackBytes) / kBytesPerSuffix; }

u64 ranking_bytes(u64 cover_samples) {
  return cover_samples * kBytesPerCoverSample + batch_bytes(kMinBatchSize);
}

u64 workspace_bytes(const Plan& plan, u64 length, Processor processor) {
  const u64 cover_samples = count_cover_samples(plan.period, length);
  if (processor == Processor::cpu)
    return std::max(batch_bytes(plan.batch_size), ranking_bytes(cover_samples));
  // Beside two lists of the samples, there is room to sort an eighth of them at a time.
  const u64 sorting_samples = 2 * sizeof(u32) * cover_samples + kSlackBytes +
                              batch_bytes(kMinBatchSize + cover_samples / 8);
  const u64 sorting = std::max(batch_bytes(plan.batch_size), sorting_samples);
  return round_up(
      std::max(sorting + padded_words(length) * sizeof(u64), ranking_bytes(cover_samples)),
      sizeof(u64));
}

u64 planned_bytes(const Plan& plan, u64 length, Processor processor) {
  const u64 cover_samples = count_cover_samples(plan.period, length);
  const u64 scratch =
      processor == Processor::gpu ? std::max(cover_samples, plan.batch_size) + kMiB : 0;
  return workspace_bytes(plan, length, processor) +
         (cover_samples + u64{3} * plan.period) * sizeof(u32) + scratch;
}

std::optional<Plan> make_plan(u64 length, Processor processor,
                              const std::function<bool(const Plan&)>& fits) {
  for (const u32 period : usable_periods(length)) {
    const u64 least = least_batch_size(length);
    for (u64 size = preferred_batch_size(length, processor);;
         size = std::max(least, size - size / 32)) {
      if (fits({period, size})) return Plan{period, size};
      if (size == least) break;
    }
  }
  return std::nullopt;
}

Plan smallest_plan(u64 length, Processor processor) {
  const u64 size = least_batch_size(length);
  const auto bytes = [&](u32 period) { return planned_bytes({period, size}, length, processor); };
  return {std::ranges::min(usable_periods(length), {}, bytes), size};
}

std::string describe(const Plan& plan, u64 length, Processor processor) {
  return fmt::format("sorting {} suffixes, up to {} at a time, with cover period {}, in {} of {}",
                     length + 1, plan.batch_size, plan.period,
                     format_bytes(planned_bytes(plan, length, processor)),
                     processor == Processor::gpu ? "device memory" : "memory");
}

}  // namespace surewarp::index
