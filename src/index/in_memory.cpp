#include <bit>

#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "index/fasta/fasta_chunk.hpp"
#include "index/sort/order.hpp"
#include "index/sort/sorters.hpp"
#include "surewarp/index.hpp"

namespace surewarp::index {
namespace {

Array<u64> pack_text(const Job& job, std::string_view text) {
  require_host_memory(text.size() / 4, "packing the text");
  Array<u64> words = host_array<u64>(padded_words(text.size()));
  parallel_ranges(job.threads(), text.size(), 8 * kMiB, [&](u64 begin, u64 end) {
    if (pack_letters(text.substr(begin, end - begin), &words[begin / kWordBases])) return;
    const u64 position = text.find_first_not_of("ACGTacgt");
    throw input_error("the text has {} at position {}; only A, C, G and T can be sorted",
                      quote(text.substr(position, 1)), position);
  });
  return words;
}

void spell_rows(unsigned threads, const Slice& slice, u64 first, std::span<char> letters) {
  parallel_ranges(threads, letters.size(), 4 * kMiB, [&](u64 begin, u64 end) {
    spell_bases(slice.symbols.data(), first + begin, letters.subspan(begin, end - begin));
  });
}

}  // namespace

Transform burrows_wheeler(std::string_view text, std::span<char> bwt,
                          const TransformOptions& options) {
  constexpr u32 kRarestSamples = u32{1} << 31;
  const Job job(options.run);
  const KeptThreads kept;
  const bool sampled = options.sample_interval != 0;
  const u32 interval = sampled ? options.sample_interval : kRarestSamples;
  if (!std::has_single_bit(interval)) {
    throw input_error("the sample interval {} is not a power of two", interval);
  }
  if (text.empty() || text.size() > kMaxTextLength) {
    throw input_error("the text has {} bases, not 1 to {}", text.size(), kMaxTextLength);
  }
  if (bwt.size() != text.size()) {
    throw input_error("the text has {} bases, but the BWT has room for {}", text.size(),
                      bwt.size());
  }
  auto packing = start_thread([&] { return pack_text(job, text); });
  Sorters sorters(job, text.size());
  const Array<u64> words = packing.get();
  const u64 samples = sampled ? text.size() / interval + 1 : 0;
  const auto own_bytes = [&](u64 rows) {
    return slice_bytes(rows, interval) + samples * sizeof(u64);
  };
  sorters.plan(text.size(), interval, own_bytes);
  require_host_memory(sorters.host_bytes(interval) + own_bytes(sorters.largest_batch()),
                      "sorting the text");
  sorters.announce_plans();

  Transform result{.device = sorters.names()};
  result.samples.reserve(samples);
  Slice held;
  u64 done = 0;
  const auto store = [&] {
    const u64 early = held.primary ? *held.primary - held.first_row : held.rows;
    const u64 late = held.primary ? held.rows - early - 1 : 0;
    spell_rows(job.threads(), held, 0, bwt.subspan(done, early));
    spell_rows(job.threads(), held, early + 1, bwt.subspan(done + early, late));
    done += early + late;
    result.primary = held.primary.value_or(result.primary);
    if (sampled)
      result.samples.insert(result.samples.end(), held.samples.begin(), held.samples.end());
  };
  SideThread storing;
  sorters.sort({words.data(), text.size()}, interval, [&](Slice& slice) {
    storing.finish();
    std::swap(held, slice);
    storing.start(store);
  });
  storing.finish();
  return result;
}

}  // namespace surewarp::index
