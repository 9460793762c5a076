#pragma once

#include <array>
#include <string>
#include <vector>

#include "index/transform.hpp"

namespace surewarp::index {

/// Lays the symbols out as a .bwt file has them: without the primary row, and with the counts of
/// the four bases so far before every 128.
class BwtBlocks {
 public:
  explicit BwtBlocks(unsigned threads) : threads_(threads) {}

  /// Sets `blocks` to those that the slice completes.
  void add(const Slice& slice, std::vector<u64>& blocks);

  /// The short block, if there is one, and the total counts.
  [[nodiscard]] std::string tail() const;

  [[nodiscard]] std::array<u64, 4> totals() const;

 private:
  unsigned threads_;
  std::array<u64, 4> counts_{};      // in the complete blocks
  std::array<u64, 4> unfinished_{};  // the symbols after them
  u64 unfinished_size_ = 0;
};

}  // namespace surewarp::index
