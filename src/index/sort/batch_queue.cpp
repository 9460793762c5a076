#include "index/sort/batch_queue.hpp"

#include <algorithm>
#include <utility>

#include "core/errors.hpp"

namespace surewarp::index {

BatchQueue::BatchQueue(const Job& job, u64 rows, u64 part_size, SliceSink sink)
    : job_(job), rows_(rows), part_size_(part_size), sink_(std::move(sink)) {}

std::optional<BatchQueue::Claim> BatchQueue::claim(u64 batch_size, const Cutter& cut) {
  const std::scoped_lock lock(mutex_);
  if (abandoned_) return std::nullopt;
  if (parts_.empty()) parts_ = rows_ > part_size_ ? cut(part_size_) : std::vector<SuffixRange>(1);
  if (parts_claimed_ == parts_.size()) return std::nullopt;
  const u64 low = parts_[parts_claimed_].low;
  parts_claimed_ = std::min<u64>(parts_claimed_ + batch_size / part_size_, parts_.size());
  return Claim{turns_claimed_++, {low, parts_[parts_claimed_ - 1].high}};
}

u64 BatchQueue::place(const Claim& claim, u64 rows) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return abandoned_ || turns_placed_ == claim.turn; });
  ++turns_placed_;
  changed_.notify_all();
  return std::exchange(rows_placed_, rows_placed_ + rows);
}

void BatchQueue::deliver(Slice& slice) {
  std::unique_lock lock(mutex_);
  const u64 first_row = slice.first_row;
  changed_.wait(lock, [&] {
    return abandoned_ || first_row == rows_delivered_ || early_.size() < kMaxEarlySlices;
  });
  if (abandoned_) return;
  if (first_row != rows_delivered_) {
    std::swap(early_[first_row], slice);
    return;
  }
  for (;;) {
    const u64 rows = slice.rows;
    sink_(slice);
    rows_delivered_ += rows;
    auto next = early_.extract(rows_delivered_);
    if (!next) break;
    slice = std::move(next.mapped());
  }
  changed_.notify_all();
  job_.progress("sorting", rows_delivered_, rows_);
}

void BatchQueue::abandon() {
  const std::scoped_lock lock(mutex_);
  abandoned_ = true;
  changed_.notify_all();
}

void BatchQueue::finish() const {
  if (rows_delivered_ != rows_) throw internal_error("the batches did not hold every suffix once");
}

}  // namespace surewarp::index
