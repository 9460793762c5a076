#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "index/sort/range.hpp"
#include "index/sort/transform.hpp"

namespace surewarp::index {

/// Deals ranges of suffixes to the devices that sort them, and puts their slices back in order.
class BatchQueue {
 public:
  /// How many slices may wait for an earlier one, so that a slow card does not stop a fast one.
  static constexpr u64 kMaxEarlySlices = 8;

  /// `part_size` is the smallest batch of any device.
  BatchQueue(const Job& job, u64 rows, u64 part_size, SliceSink sink);

  struct Claim {
    u64 turn;
    SuffixRange range;
  };

  using Cutter = std::function<std::vector<SuffixRange>(u64 part_size)>;

  /// As many of the lowest parts left as fit `batch_size`. The first device to ask cuts the parts.
  [[nodiscard]] std::optional<Claim> claim(u64 batch_size, const Cutter& cut);

  /// The first row of a claim that has `rows` suffixes. Waits until the earlier ones are counted.
  [[nodiscard]] u64 place(const Claim& claim, u64 rows);

  /// A `SliceSink` that takes the slices in any order.
  void deliver(Slice& slice);

  /// After one device's failure: the others get no more work, and none waits.
  void abandon();

  /// Throws unless every row has been delivered.
  void finish() const;

 private:
  const Job& job_;
  u64 rows_;
  u64 part_size_;
  SliceSink sink_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<SuffixRange> parts_;
  u64 parts_claimed_ = 0;
  u64 turns_claimed_ = 0;
  u64 turns_placed_ = 0;
  u64 rows_placed_ = 0;
  u64 rows_delivered_ = 0;
  std::map<u64, Slice> early_;  // by first row
  bool abandoned_ = false;
};

}  // namespace surewarp::index
