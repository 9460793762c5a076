#include "index/sort/buckets.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <mutex>
#include <numeric>
#include <utility>
#include <vector>

#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "core/vectors.hpp"
#include "device/cpu_executor.hpp"
#include "index/sort/bucket_sorter.hpp"
#include "index/sort/prefixes.hpp"

namespace surewarp::index {
namespace {

constexpr u32 kMaxPrefixBases = 7;
static_assert(1 + kMaxPrefixBases + kRadixBits / 2 <= kBasesGiven);
/// With more, a pass would write to more pages than the processor keeps the addresses of.
constexpr u64 kMaxBucketsAPass = 2 * kKiB;
constexpr u64 kWantedBucketSize = 48 * kKiB;
/// With fewer, threads would idle for long at the end of a pass.
constexpr unsigned kLeastShares = 32;
constexpr u64 kWordsBetweenPolls = 64 * kKiB;

/// Consecutive buckets that are sorted together.
struct Pass {
  u64 first;
  u64 end;
  bool in_batches;
};

class Buckets {
 public:
  Buckets(const Job& job, std::string_view stage, const SuffixOrder& order, Workspace workspace,
          u64 total, ExactRows exact, const EntrySink& sink)
      : job_(job),
        stage_(stage),
        order_(order),
        format_(order.text.length),
        total_(total),
        exact_(exact),
        sink_(sink),
        end_(order.text.length + (order.ranks != nullptr ? 1 : 0)),
        words_(divide_up(end_, kWordBases)) {
    // Part of the workspace is the threads' spare memory, in which each would like a bucket to fit.
    const u64 all_words = workspace.bytes / sizeof(u64);
    const u64 all_spare_words =
        std::clamp(job.threads() * kWantedBucketSize, all_words / 16, all_words / 8);
    threads_ = static_cast<unsigned>(std::clamp<u64>(all_spare_words / kKiB, 1, job.threads()));
    spare_words_ = std::min(all_spare_words / threads_, BucketSorter::kMaxSpareWords);
    const u64 wanted_size = std::min(kWantedBucketSize, all_spare_words / 4);
    const u64 passes = divide_up(total * sizeof(u64), workspace.bytes);
    const u64 most_buckets = std::min(passes * kMaxBucketsAPass, spare_words_ / 4);
    while (prefix_bases_ < kMaxPrefixBases && total / buckets() > wanted_size &&
           4 * buckets() <= most_buckets)
      ++prefix_bases_;
    // A share is part of the text for one task. Its counts must fit 32 bits.
    const u64 shares_wanted = threads_ > 1 ? std::max(4 * threads_, kLeastShares) : 1;
    share_words_ = std::min(divide_up(words_, shares_wanted), 64 * kMiB);
    earlier_ = workspace.take<u32>(shares() * buckets());
    rest_ = workspace;
    spare_ = workspace.take<u64>(threads_ * spare_words_);
    capacity_ = workspace.bytes / kAlignment * kAlignment / sizeof(u64);
    entries_ = workspace.take<u64>(capacity_);
  }

  void sort() {
    count();
    for (const Pass& pass : plan_passes()) {
      if (pass.in_batches) {
        sort_by_batches(pass);
        continue;
      }
      parallel_tasks(threads_, shares(), [&](u64 share) { deal(pass, share); });
      sort_buckets(pass);
      sink_(starts_[pass.first], {entries_, entries_ + rows_of(pass.first, pass.end)});
    }
  }

 private:
  [[nodiscard]] u64 buckets() const { return u64{1} << (2 * prefix_bases_); }
  [[nodiscard]] u32 prefix_shift() const { return 64 - 2 * prefix_bases_; }
  [[nodiscard]] u64 shares() const { return divide_up(words_, share_words_); }
  [[nodiscard]] u64 rows_of(u64 first, u64 end) const { return starts_[end] - starts_[first]; }

  [[nodiscard]] SuffixRange range_of(u64 first, u64 end) const {
    return {.least_bases = first << prefix_shift(), .most_bases = (end << prefix_shift()) - 1};
  }

  /// Reads a share of the text. `whole(word, end)` takes blocks of words whose suffixes are all
  /// being sorted and all follow a base. `each(position)` takes the others that are being sorted.
  template <class Whole, class Each>
  void read_share(u64 share, Whole whole, Each each) const {
    const u64 end = std::min(words_, (share + 1) * share_words_);
    const bool sorts_all = order_.ranks != nullptr;
    const u64 whole_end = sorts_all ? std::min(end, words_ - 1) : 0;
    for (u64 word = share * share_words_; word < end;) {
      if (word > 0 && word + kBlockWords <= whole_end) {
        job_.poll();
        const u64 count =
            std::min(kWordsBetweenPolls, (whole_end - word) / kBlockWords * kBlockWords);
        in_widest_vectors([=] { whole(word, word + count); });
        word += count;
        continue;
      }
      if (word % kWordsBetweenPolls == 0) job_.poll();
      u32 members = sorts_all ? ~0U : order_.cover.samples_in_word(word);
      for (; members != 0; members &= members - 1) {
        const u64 position = word * kWordBases + trailing_zeros(members);
        if (position < end_) each(position);
      }
      ++word;
    }
  }

  void count() {
    const u64* words = order_.text.words;
    const u32 shift = prefix_shift();
    parallel_tasks(threads_, shares(), [&](u64 share) {
      u32* counts = earlier_ + share * buckets();
      std::fill_n(counts, buckets(), 0);
      read_share(
          share, [=](u64 word, u64 end) { count_prefixes(words, word, end, shift, counts); },
          [=](u64 position) { ++counts[bases_at(words, position) >> shift]; });
    });
    starts_.assign(buckets() + 1, 0);
    for (u64 i = 0; i < shares() * buckets(); ++i) {
      u64& sum = starts_[i % buckets() + 1];
      sum += std::exchange(earlier_[i], static_cast<u32>(sum));
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    if (starts_.back() != total_)
      throw internal_error("the buckets did not hold every suffix once");
  }

  [[nodiscard]] std::vector<Pass> plan_passes() const {
    // The other threads must not wait long for the one that has the largest bucket.
    const u64 largest =
        std::min({capacity_, kMaxBatchSize, std::max(total_ / 8 / threads_, 2 * kMiB)});
    std::vector<Pass> passes;
    for (u64 bucket = 0; bucket < buckets(); ++bucket) {
      const u64 rows = rows_of(bucket, bucket + 1);
      if (rows == 0) continue;
      const bool in_batches = rows > largest;
      // Few rows between two large buckets are not worth a pass of their own.
      if (in_batches && passes.size() > 1 && passes.end()[-2].in_batches &&
          rows_of(passes.back().first, bucket) < total_ / 64) {
        passes.pop_back();
      }
      if (passes.empty() || passes.back().in_batches != in_batches ||
          (!in_batches && rows_of(passes.back().first, bucket + 1) > capacity_)) {
        passes.push_back({bucket, 0, in_batches});
      }
      passes.back().end = bucket + 1;
    }
    return passes;
  }

  void deal(const Pass& pass, u64 share) const {
    std::vector<u64*> places(buckets());
    for (u64 i = pass.first; i < pass.end; ++i)
      places[i] = entries_ + rows_of(pass.first, i) + earlier_[share * buckets() + i];
    // The bases start one before the suffix.
    const auto put = [next = places.data(), format = format_, shift = prefix_shift()](u64 position,
                                                                                      u64 bases) {
      u64* place = next[bases << 2 >> shift]++;
      *place = format.entry(bases << (66 - shift), position, bases >> 62);
      prefetch(place + 8);
    };
    const u64* words = order_.text.words;
    const SuffixRange range = range_of(pass.first, pass.end);
    read_share(
        share,
        [=](u64 word, u64 end) {
          for (; word < end; word += kBlockWords)
            for_prefixes_within(words, word, range.least_bases, range.most_bases, put);
        },
        [=](u64 position) {
          const u64 bases = position > 0 ? bases_at(words, position - 1) : words[0] >> 2;
          if (bases << 2 >= range.least_bases && bases << 2 <= range.most_bases)
            put(position, bases);
        });
  }

  void sort_buckets(const Pass& pass) {
    std::vector<u64> largest_first(pass.end - pass.first);
    std::iota(largest_first.begin(), largest_first.end(), pass.first);
    std::ranges::sort(largest_first, std::greater(), [&](u64 i) { return rows_of(i, i + 1); });
    std::atomic<u64> taken{0};
    parallel_tasks(threads_, threads_, [&](u64 thread) {
      BucketSorter sorter(job_, order_,
                          {spare_ + thread * spare_words_, spare_ + (thread + 1) * spare_words_});
      try {
        for (u64 i = taken++; i < largest_first.size(); i = taken++)
          sort_bucket(sorter, pass, largest_first[i]);
      } catch (...) {
        taken = largest_first.size();
        throw;
      }
    });
  }

  void sort_bucket(BucketSorter& sorter, const Pass& pass, u64 bucket) {
    const u64 rows = rows_of(bucket, bucket + 1);
    // An entry does not mark the whole text, so its bucket is put in full order.
    const bool has_primary = bucket == order_.text.words[0] >> prefix_shift();
    u64* entries = entries_ + rows_of(pass.first, bucket);
    sorter.sort({entries, entries + rows}, prefix_bases_,
                {exact_.first_row + starts_[bucket], has_primary ? 1 : exact_.interval});
    report(rows);
  }

  void sort_by_batches(const Pass& pass) {
    const CpuExecutor executor(job_.threads(), [&] { job_.poll(); });
    Batch batch(rest_, std::min(batch_size_within(rest_.bytes), kMaxBatchSize));
    const ExactRows exact{exact_.first_row + starts_[pass.first], exact_.interval};
    sort_in_batches(executor, order_, order_.text, batch, range_of(pass.first, pass.end),
                    rows_of(pass.first, pass.end), exact, [&](u64 first_row, u64 rows) {
                      u64* entries = Workspace(batch.spare).take<u64>(rows);
                      executor.for_each("make entries", rows, [&](u64 i) {
                        const u8 tag = batch.tags[i];
                        entries[i] =
                            format_.entry(0, position_from(tag, batch.pairs.values[i]), tag & 3);
                      });
                      report(rows);
                      sink_(first_row - exact_.first_row, {entries, entries + rows});
                    });
  }

  void report(u64 more_rows) {
    const std::scoped_lock lock(report_mutex_);
    job_.progress(stage_, rows_sorted_ += more_rows, total_);
  }

  const Job& job_;
  std::string_view stage_;
  SuffixOrder order_;
  EntryFormat format_;
  u64 total_;
  ExactRows exact_;
  const EntrySink& sink_;

  unsigned threads_;
  u32 prefix_bases_ = 1;
  u64 end_;  // of the positions that are sorted
  u64 words_;
  u64 share_words_;
  u32* earlier_;             // for each share and bucket: the bucket's members in earlier shares
  std::vector<u64> starts_;  // each bucket's first row
  Workspace rest_{};         // for batches, or else for what follows
  u64* spare_;
  u64 spare_words_;  // of each thread
  u64* entries_;
  u64 capacity_;

  std::mutex report_mutex_;
  u64 rows_sorted_ = 0;
};

}  // namespace

void sort_in_buckets(const Job& job, std::string_view stage, const SuffixOrder& order,
                     Workspace workspace, u64 total, ExactRows exact, const EntrySink& sink) {
  Buckets(job, stage, order, workspace, total, exact, sink).sort();
}

}  // namespace surewarp::index
