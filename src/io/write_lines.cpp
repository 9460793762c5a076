#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "core/os/memory.hpp"
#include "core/parallel.hpp"
#include "io/output.hpp"

namespace surewarp::io {
namespace {

/// Shares of the lines, which any thread formats and one writes in order. No thread waits while
/// the ring has room.
class ShareRing {
 public:
  using Format = std::function<void(u64, u64, std::string&)>;
  /// Takes a text, and the number of lines before it.
  using Write = std::function<void(std::string_view, u64)>;
  static constexpr u64 kFewestLines = 64;

  ShareRing(u64 count, unsigned threads)
      : count_(count),
        shares_(std::min(kMostShares, 8 * u64{threads})),
        // A string that grows takes up to three times its size.
        share_bytes_(available_host_memory() / 4 / shares_.size()) {}

  /// `write` is null on all threads but one.
  void work(const Format& format, const Write* write) try {
    for (std::unique_lock lock(mutex_); !has_failed_;) {
      if (write != nullptr && oldest().is_ready) {
        write_oldest(lock, *write);
      } else if (next_line_ < count_ && begun_ - written_ < shares_.size()) {
        format_next(lock, format);
      } else if (next_line_ == count_ && (write == nullptr || written_ == begun_)) {
        return;
      } else {
        changed_.wait(lock);
      }
    }
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    has_failed_ = true;
    changed_.notify_all();
    throw;
  }

 private:
  static constexpr u64 kMostShares = 32;
  static constexpr u64 kMostLines = 16 * kKiB;

  struct alignas(64) Share {  // apart, since each thread moves the end of its text
    std::string text;
    u64 first_line = 0;
    bool is_ready = false;
  };

  Share& oldest() { return shares_[written_ % shares_.size()]; }

  void format_next(std::unique_lock<std::mutex>& lock, const Format& format) {
    Share& share = shares_[begun_++ % shares_.size()];
    const u64 lines = std::min(share_lines_, count_ - next_line_);
    share.first_line = next_line_;
    next_line_ += lines;
    lock.unlock();
    share.text.clear();
    format(share.first_line, share.first_line + lines, share.text);
    lock.lock();
    share_lines_ =
        std::clamp(share_bytes_ / (1 + u64{share.text.size()} / lines), kFewestLines, kMostLines);
    share.is_ready = true;
    if (&share == &oldest()) changed_.notify_all();
  }

  void write_oldest(std::unique_lock<std::mutex>& lock, const Write& write) {
    Share& share = oldest();
    lock.unlock();
    write(share.text, share.first_line);
    lock.lock();
    share.is_ready = false;
    ++written_;
    changed_.notify_all();
  }

  u64 count_;
  std::vector<Share> shares_;
  u64 share_bytes_;
  u64 share_lines_ = kFewestLines;  // until a share has told a line's length
  u64 next_line_ = 0;
  u64 begun_ = 0;  // shares
  u64 written_ = 0;
  bool has_failed_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace

void write_lines(const Job& job, OutputFile& file, std::string_view stage, u64 count,
                 const ShareRing::Format& format) {
  const auto threads =
      static_cast<unsigned>(std::min<u64>(job.threads(), 1 + count / ShareRing::kFewestLines));
  ShareRing ring(count, threads);
  const ShareRing::Write write = [&](std::string_view text, u64 done) {
    if (!stage.empty()) job.progress(stage, done, count);
    file.write(text);
  };
  // The callbacks are due on the caller's thread.
  run_on_threads(threads, [&, caller = std::this_thread::get_id()] {
    ring.work(format, std::this_thread::get_id() == caller ? &write : nullptr);
  });
}

}  // namespace surewarp::io
