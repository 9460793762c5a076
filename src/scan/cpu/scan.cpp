#include "scan/cpu/scan.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "core/parallel.hpp"
#include "scan/cpu/block_scan.hpp"
#include "scan/cpu/short_lines.hpp"

// Threads take panels of lines. If there are too few, they take sections of the panels in turn, as
// a chained scan: each reduces its section, which brings it into cache, waits for the state of the
// section before and passes it on, and then writes its outputs. So memory is read once, not twice.
namespace surewarp::scan {
namespace {

constexpr u64 kSectionBytes = 256 * kKiB;

/// Lets the sections of a panel hand on its state in order. Not by std::atomic::wait, which in
/// GCC 12 can miss its notice on a system without futexes.
class Turns {
 public:
  void wait_for(u64 section) {
    constexpr int kLooksBeforeSleeping = 16;
    const auto has_come = [&] { return turn_ == section; };
    for (int look = 0; look < kLooksBeforeSleeping; ++look) {
      if (has_come()) return;
      std::this_thread::yield();
    }
    std::unique_lock lock(mutex_);
    passed_.wait(lock, has_come);
  }

  void pass_on() {
    {
      const std::scoped_lock lock(mutex_);
      ++turn_;
    }
    passed_.notify_all();
  }

 private:
  alignas(64) std::atomic<u64> turn_{0};
  std::mutex mutex_;
  std::condition_variable passed_;
};

struct Chained {
  Turns turns;
  std::vector<LineState> lines;

  /// Brings `scan` to the start of its section, and leaves the state at that section's end.
  void take_turn(BlockScan& scan, u64 turn, u64 section, bool is_last) {
    if (!is_last) scan.reduce(turn * section, section);
    turns.wait_for(turn);
    if (turn > 0) scan.lines() = lines;
    lines = scan.lines();
    if (!is_last) scan.skip_reduced(lines);
    turns.pass_on();
  }
};

/// Neighbours that lie across are taken by whole lines of cache, and short rows by the block. Whole
/// lines must fit the cache.
u64 lines_of_a_panel(const Plan& plan, const Layout& layout, std::optional<RowHolds> short_rows,
                     u64 threads) {
  const u64 lines = layout.lines();
  const u64 in_cache =
      std::bit_floor(divide_up(2 * kSectionBytes / size_of(plan.value_type), layout.along.size));
  const u64 most =
      short_rows ? std::min(WholeLines::kMostLines, in_cache) : BlockScan::kMostLongLines;
  if (layout.lies_across()) {
    return std::min(
        {lines, round_up(divide_up(lines, threads), 64 / size_of(plan.output_type)), most});
  }
  const u64 of_a_block = std::max<u64>(BlockScan::values_of_a_block(plan) / layout.along.size, 1);
  const u64 multiple = short_rows == RowHolds::position ? 32 : 1;
  return std::min({lines, round_up(of_a_block, multiple), most});
}

/// Takes `grain` tasks at a time from those that are left. A failure leaves none.
template <class Work>
void take_tasks(std::atomic<u64>& next, u64 tasks, u64 grain, const Work& work) {
  try {
    for (u64 first = 0; (first = next.fetch_add(grain)) < tasks;) {
      for (u64 task = first; task < std::min(first + grain, tasks); ++task) work(task);
    }
  } catch (...) {
    next = tasks;
    throw;
  }
}

}  // namespace

Outcome scan_on_cpu(const Plan& plan, const Piece& piece, unsigned threads,
                    const std::function<void(u64)>& after) {
  const Layout& layout = piece.layout;
  const u64 length = layout.along.size;
  const u64 lines = layout.lines();
  const u64 section_values = kSectionBytes / size_of(plan.value_type);
  threads =
      static_cast<unsigned>(std::min<u64>(threads, divide_up(layout.count(), section_values)));
  SharedOutcome shared(plan, piece, threads);
  const std::optional<RowHolds> short_rows = ShortLines::rows_for(shared);
  const u64 width = lines_of_a_panel(plan, layout, short_rows, threads);
  const u64 panels = divide_up(lines, width);
  const u64 section = round_up(divide_up(section_values, width), plan.unit_size());
  const u64 sections = divide_up(length, section);
  std::vector<Chained> chains(panels < threads && sections > 1 ? panels : 0);
  const u64 tasks = chains.empty() ? panels : panels * sections;
  // Few panels at a time would have the threads queue for them.
  const u64 grain = chains.empty() ? divide_up(section_values / 4, width * length) : 1;

  std::atomic<u64> next{0};
  run_on_threads(static_cast<unsigned>(std::min<u64>(threads, tasks)), [&] {
    BlockScan scan(shared, width);
    std::optional<ShortLines> short_lines;
    if (short_rows) short_lines.emplace(shared, *short_rows, width);
    const auto scan_section = [&](u64 start) {
      const u64 size = std::min(section, length - start);
      scan.scan(start, size);
      if (after) after(size * scan.line_count());
    };
    take_tasks(next, tasks, grain, [&](u64 task) {
      const u64 first_line = task % panels * width;
      const u64 line_count = std::min(width, lines - first_line);
      if (short_lines && short_lines->scan(first_line, line_count)) {
        if (after) after(line_count * length);
        return;
      }
      scan.choose(first_line, line_count);
      if (chains.empty()) {
        for (u64 start = 0; start < length; start += section) scan_section(start);
        return;
      }
      const u64 turn = task / panels;
      chains[task % panels].take_turn(scan, turn, section, turn + 1 == sections);
      scan_section(turn * section);
    });
    finish_writes();
  });
  return shared.outcome();
}

}  // namespace surewarp::scan
