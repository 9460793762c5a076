#pragma once

#include <vector>

#include "scan/cpu/staging.hpp"

namespace surewarp::scan {

/// One thread's way through a panel. It passes through cache in blocks, which hold a few runs of
/// each of its lines as rows.
class BlockScan {
 public:
  static constexpr u64 kMostLongLines = 128;

  [[nodiscard]] static u64 values_of_a_block(const Plan& plan) { return u64{32} * plan.run_size(); }

  BlockScan(SharedOutcome& shared, u64 most_lines);

  /// Goes to the start of these lines.
  void choose(u64 first_line, u64 lines);
  [[nodiscard]] std::vector<LineState>& lines() { return lines_; }
  [[nodiscard]] u64 line_count() const { return line_count_; }

  /// Moves the lines on from `start`, where they are.
  void scan(u64 start, u64 count);

  /// Totals whole units, which `skip_reduced` then adds to any state of the lines.
  void reduce(u64 start, u64 count);
  void skip_reduced(std::vector<LineState>& lines) const;

 private:
  struct Block {
    u64 start;
    u64 count;
    Rows terms;
    Rows factors;
    const u8* heads;

    [[nodiscard]] Values of_line(u64 line) const {
      return {terms[line], factors.first != nullptr ? factors[line] : nullptr, heads, count};
    }
  };

  [[nodiscard]] u64 order_of(u64 line) const;
  void start(LineState& state, u64 line) const;
  Block fetch(u64 start, u64 count);
  Rows cast(SharedOutcome::Cast function, const Rows& from, const Rows& to, const Block& block,
            Fault (*fault_at)(u64)) const;
  void scan_each_line(const Block& block, const Rows& results);

  SharedOutcome& shared_;
  const Plan& plan_;
  const Piece& piece_;
  const Arithmetic& arithmetic_;
  u64 length_;
  u64 block_;  // elements of each line
  Staging staging_;
  std::vector<u8> heads_;
  u64 first_line_ = 0;
  u64 line_count_ = 0;
  std::vector<LineState> lines_;
  std::vector<UnitTotal> units_;
};

}  // namespace surewarp::scan
