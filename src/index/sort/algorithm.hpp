#pragma once

// Gives the Burrows-Wheeler transform (BWT) and the sampled suffix array of a text, a slice of rows
// at a time. This is the course on a GPU; cpu.cpp has that on the CPU.
//
// The method is blockwise suffix sorting with a difference cover (Kärkkäinen, "Fast BWT in small
// space by blockwise suffix sorting", 2007). The suffixes at the cover's positions, the *cover
// samples*, are ranked first; after that no comparison reads more than one period of the text.
// Randomly drawn suffixes, the *splitters*, then cut the rows into *batches* (the paper's blocks),
// each of which is collected by one pass over the text and sorted by itself.
//
// We depart from the paper in three ways. A batch is radix sorted by its first 28 bases, not by
// multikey quicksort. Ties that show neither in the BWT nor in a sampled row stay unordered. And
// a suffix is compared with the splitters by packed words, with no table of their prefixes.

#include "device/cuda/runtime.hpp"
#include "device/cuda/staging.hpp"
#include "index/sort/batch_queue.hpp"
#include "index/sort/cover_samples.hpp"

namespace surewarp::index {

/// Eight tags from `row`, a multiple of eight, on; zeros past the last row.
HOST_DEVICE inline u64 load_tags(const u8* tags, u64 row, u64 rows) {
  if (row + 8 <= rows) return *reinterpret_cast<const u64*>(tags + row);
  u64 eight = 0;
  for (u64 i = 0; row + i < rows; ++i) eight |= u64{tags[row + i]} << (8 * i);
  return eight;
}

/// Makes the slice, whose rows are set, of the sorted batch. What belongs in its memory is left in
/// the batch's `tied`, and the number of those words is returned.
template <class Executor>
u64 pack_slice(const Executor& executor, const Batch& batch, Sampling sampling, Slice& slice) {
  const u32 interval = sampling.interval;
  const u64 rows = slice.rows;
  const u64 words = divide_up(rows, kWordBases);
  const u64 first_sampled = (sampling.phase - slice.first_row) & (interval - 1);
  const u64 sample_count = divide_up(rows - std::min(rows, first_sampled), interval);
  auto* symbols = reinterpret_cast<u64*>(batch.tied);
  u64* primary = symbols + words;
  u64* samples = primary + 1;
  const u8* tags = batch.tags;
  const u32* values = batch.pairs.values;
  executor.for_each("clear the primary row", 1, [=] HOST_DEVICE(u64) { *primary = kNoBound; });
  executor.for_each("pack symbols", words, [=] HOST_DEVICE(u64 word) {
    u64 packed = 0;
    for (u64 row = word * kWordBases; row < (word + 1) * kWordBases; row += 8) {
      const u64 eight = load_tags(tags, row, rows);
      const u64 missing = eight & (kNoSymbol * 0x0101'0101'0101'0101U);
      if (missing != 0) *primary = row + 7 - leading_zeros(missing) / 8;
      packed = (packed << 16) | pack_bytes(eight);
    }
    symbols[word] = packed;
  });
  executor.for_each("sample rows", sample_count, [=] HOST_DEVICE(u64 i) {
    const u64 row = first_sampled + i * interval;
    samples[i] = position_from(tags[row], values[row]);
  });

  slice.resize(rows, sample_count);
  u64 primary_row = 0;
  executor.download(&primary_row, primary, 1);  // which also waits for the kernels
  slice.primary.reset();
  if (primary_row != kNoBound) slice.primary = slice.first_row + primary_row;
  return words + 1 + sample_count;
}

template <class Executor>
void store_samples(const Executor& executor, Cover cover, const Batch& batch, u64 count,
                   u32* samples) {
  const u32* values = batch.pairs.values;
  const u8* tags = batch.tags;
  executor.for_each("store samples", count, [=] HOST_DEVICE(u64 row) {
    samples[row] = cover.samples_before(position_from(tags[row], values[row]));
  });
}

/// Each worker ranks the cover samples of its own plan, so workers exchange nothing but rows.
template <class Executor>
void sort_claims(const Job& job, const Executor& executor, const TransformTask& task) {
  const u64 length = task.text.length;
  const Plan& plan = task.plan;
  const std::vector<u32> tables = cover_tables(plan.period);
  const u64 cover_samples = count_cover_samples(plan.period, length);
  const auto ranks = executor.template allocate<u32>(cover_samples);
  const auto memory = executor.template allocate<u8>(workspace_bytes(plan, length, Processor::gpu));
  // The text ends the memory. Prefix doubling does not read it, and may take its place.
  const u64 text_bytes = padded_words(length) * sizeof(u64);
  const Workspace workspace{memory.data(), memory.size() - text_bytes};
  auto* const words = reinterpret_cast<u64*>(workspace.memory + workspace.bytes);
  const auto load_text = [&] {
    cuda::upload(executor.gpu(), job.threads(), words, task.text.words, text_bytes);
  };
  load_text();
  Array<u32> tables_copy;
  SuffixOrder order{
      {words, length},
      make_cover(plan.period, executor.share(tables.data(), tables.size(), tables_copy)),
      nullptr};

  const auto sort_samples = [&](Workspace rest, u32* sorted) {
    rest.bytes -= text_bytes;
    Batch batch(rest, std::min(plan.batch_size, batch_size_within(rest.bytes)));
    sort_in_batches(executor, order, task.text, batch, {}, cover_samples, {0, 1},
                    [&](u64 first_row, u64 rows) {
                      store_samples(executor, order.cover, batch, rows, sorted + first_row);
                      job.progress(kSortingSamples, first_row + rows, cover_samples);
                    });
  };
  rank_cover_samples(job, executor, order, {memory.data(), memory.size()}, cover_samples,
                     ranks.data(), sort_samples);
  if (ranking_bytes(cover_samples) > workspace.bytes) load_text();
  order.ranks = ranks.data();

  Batch batch(workspace, plan.batch_size);
  Slice slice;
  const Sampling sampling = task.sampling;
  const auto cut = [&](u64 part_size) {
    return split_range(executor, order, task.text, batch, {}, length + 1, part_size, 0);
  };
  const auto deliver = [&](u64 first_row, u64 rows) {
    slice.first_row = first_row + sampling.phase;
    slice.rows = rows;
    batch.errand = [&, size = pack_slice(executor, batch, sampling, slice)] {
      cuda::runtime::download_beside(slice.memory.data(), batch.tied, size * sizeof(u64));
      task.queue->deliver(slice);
    };
  };
  while (const auto claim = task.queue->claim(batch.capacity, cut)) {
    const u64 rows = collect_batch(executor, order.text, {order, task.text, claim->range}, batch);
    // Counted from the first sampled row, modulo 2^64.
    const ExactRows exact{task.queue->place(*claim, rows) - sampling.phase, sampling.interval};
    if (rows > batch.capacity) {
      sort_in_batches(executor, order, task.text, batch, claim->range, rows, exact, deliver);
    } else if (rows > 0) {
      sort_batch(executor, order, batch, rows, exact);
      deliver(exact.first_row, rows);
    }
  }
  batch.run_errand();
}

}  // namespace surewarp::index
