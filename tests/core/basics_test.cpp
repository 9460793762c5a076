#include <gmock/gmock.h>

#include <algorithm>
#include <condition_variable>
#include <thread>

#include "core/errors.hpp"
#include "core/hash.hpp"
#include "core/job.hpp"
#include "core/os/memory.hpp"
#include "core/os/process.hpp"
#include "core/os/shared_mutex.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "support/support.hpp"

namespace surewarp {
namespace {

using test::fails_with;

TEST(Text, NumbersAreDecimalWholeAndInRange) {
  EXPECT_EQ(parse_number<u64>("010"), 10);
  EXPECT_EQ(parse_number<double>("+1.5e2"), 150);
  for (const char* bad : {"", "-1", "+-1", "1x", " 1", "0x10", "18446744073709551616"}) {
    EXPECT_FALSE(parse_number<u64>(bad)) << bad;
  }
}

TEST(Text, SizesTakeTheUsualUnits) {
  EXPECT_EQ(parse_bytes("4G"), 4 * kGiB);
  EXPECT_EQ(parse_bytes("1.5gb"), 1536 * kMiB);
  EXPECT_EQ(parse_bytes("512 MiB"), 512 * kMiB);
  EXPECT_EQ(parse_bytes("1000"), 1000);
  for (const char* bad : {"", "G", "-1G", "4X", "4Gx", "1.2.3M", "99999999T"}) {
    EXPECT_FALSE(parse_bytes(bad)) << bad;
  }
  EXPECT_EQ(format_bytes(1536 * kMiB), "1.5 GiB");
  EXPECT_EQ(format_bytes(~u64{0}), "16.0 EiB");
}

TEST(Text, QuotingDisarmsControlBytes) {
  EXPECT_EQ(quote("a\x1b[2J\n"), "'a\\x1b[2J\\x0a'");
  EXPECT_EQ(quote("Größe 日本"), "'Größe 日本'");
  EXPECT_EQ(quote("\xef\xbb\xbf-\xc2\xa0-\xe9"), R"('\xef\xbb\xbf-\xc2\xa0-\xe9')");
  EXPECT_LT(quote(std::string(1000, 'x')).size(), 60);
}

TEST(Text, EscapingKeepsAllButControls) {
  for (const char* text : {"Zoë\tŁ 日本 😀 \\x0a", "Latin-1 \xe9t\xe9"}) {
    EXPECT_EQ(escape_controls(text), text);
  }
  EXPECT_EQ(escape_controls("\r\n\x7f\x9b\xc2\x9b\xe2\x80\xa8", "\n"),
            "\\x0d\n\\x7f\\x9b\\xc2\\x9b\\xe2\\x80\\xa8");
}

TEST(Job, PollingRepeatsTheLastReportAndCanCancel) {
  std::vector<std::string> seen;
  const Job job({.on_progress = [&](const Progress& progress) {
    seen.push_back(fmt::format("{} {}/{}", progress.stage, progress.done, progress.total));
    return seen.size() < 2;
  }});
  job.progress(std::string("sorting"), 1, 4);
  EXPECT_TRUE(fails_with(ErrorKind::cancelled, "", [&] { job.poll(); }));
  EXPECT_THAT(seen, testing::ElementsAre("sorting 1/4", "sorting 1/4"));
}

TEST(Hashes, MatchThePublishedCheckValues) {
  EXPECT_EQ(crc32("123456789"), 0xCBF43926);
  EXPECT_EQ(sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST(Hashes, Blake2bIsThatOfPythonsHashlibAroundTheEndOfABlock) {
  EXPECT_EQ(blake2b_64(std::string(0, '\xe9')), 0xB4B2797457A0A6E4);
  EXPECT_EQ(blake2b_64(std::string(127, '\xe9')), 0xC5A98D7DDF43325C);
  EXPECT_EQ(blake2b_64(std::string(128, '\xe9')), 0x999B77E4131279EB);
  EXPECT_EQ(blake2b_64(std::string(129, '\xe9')), 0x435F31DEE00FB11E);
  EXPECT_EQ(blake2b_64(std::string(1000, '\xe9')), 0x98E4852ECA9DEDB2);
}

TEST(Parallel, RangesCoverEachIndexOnce) {
  std::vector<int> visits(1001);
  parallel_ranges(5, visits.size(), 17, [&](u64 begin, u64 end) {
    for (u64 i = begin; i < end; ++i) ++visits[i];
  });
  EXPECT_EQ(std::ranges::count(visits, 1), visits.size());
}

TEST(Parallel, AFailureStopsTheRestAndReachesTheCaller) {
  EXPECT_TRUE(fails_with(ErrorKind::check, "seven", [] {
    parallel_tasks(3, u64{1} << 60, [](u64 task) {
      if (task == 7) throw check_error("seven");
    });
  }));
}

/// Each thread waits for all the others.
void meet(unsigned threads, const std::function<void()>& then) {
  std::mutex mutex;
  std::condition_variable arrived;
  unsigned present = 0;
  parallel_tasks(threads, threads, [&](u64) {
    std::unique_lock lock(mutex);
    ++present;
    arrived.notify_all();
    arrived.wait(lock, [&] { return present == threads; });
    lock.unlock();
    then();
  });
}

TEST(Parallel, KeptThreadsServeLaterCallsButNotNestedOnes) {
  thread_local int calls = 0;
  std::atomic<int> served_before{0};
  const KeptThreads kept;
  {
    const KeptThreads inner;
    meet(4, [] { calls = 1; });
  }
  meet(2, [] { meet(3, [] {}); });
  EXPECT_THROW(meet(4, [] { throw check_error("all fail"); }), Error);
  meet(6, [&] { served_before += calls; });
  EXPECT_EQ(served_before, 4);
}

TEST(Parallel, ASideThreadKeepsItsStepsInOrderAndHandsOnAFailure) {
  std::string order;
  {
    SideThread side;
    for (const char letter : {'a', 'b', 'c'}) side.start([&, letter] { order += letter; });
    side.start([] { throw check_error("fourth"); });
    EXPECT_TRUE(fails_with(ErrorKind::check, "fourth", [&] { side.start([&] { order += '!'; }); }));
    side.start([&] { order += 'd'; });
  }
  EXPECT_EQ(order, "abcd");
}

TEST(Parallel, ASideThreadQueuesStepsAndDropsThoseBehindAFailure) {
  std::string order;
  std::promise<void> gate;
  SideThread side;
  side.enqueue([&] { order += 'a'; });
  side.enqueue([opened = gate.get_future().share()] { opened.wait(); });
  side.enqueue([&] { order += 'b'; });
  side.enqueue([] { throw check_error("fourth"); });
  side.enqueue([&] { order += '!'; });
  side.finish(4);
  EXPECT_EQ(order, "a");
  gate.set_value();
  EXPECT_TRUE(fails_with(ErrorKind::check, "fourth", [&] { side.finish(1); }));
  side.finish();
  EXPECT_EQ(order, "ab");
}

TEST(Parallel, ASharedMutexKeepsItsFirstTwoUsersApart) {
  std::vector<SharedMutex> mutexes(1000);
  std::atomic<u64> arrivals{0};
  std::atomic<int> inside{0};
  std::atomic<int> overlaps{0};
  const auto visit = [&](auto /*lock*/) {
    if (++inside > 1) ++overlaps;
    std::this_thread::yield();
    --inside;
  };
  parallel_tasks(2, 2, [&](u64 thread) {
    for (u64 round = 0; round < mutexes.size(); ++round) {
      for (++arrivals; arrivals < 2 * (round + 1);) std::this_thread::yield();
      SharedMutex& mutex = mutexes[round];
      thread == 0 ? visit(std::unique_lock(mutex)) : visit(std::shared_lock(mutex));
    }
  });
  EXPECT_EQ(overlaps, 0);
}

TEST(Memory, MoreThanThereIsIsRefusedWithTheAmounts) {
  EXPECT_TRUE(fails_with(ErrorKind::resource, "the job needs 1.0 PiB of memory, but only",
                         [] { require_host_memory(u64{1} << 50, "the job"); }));
  EXPECT_TRUE(fails_with(ErrorKind::resource, "out of memory",
                         [] { std::ignore = host_array<u8>(u64{1} << 60); }));
  EXPECT_THAT(as_error(std::bad_alloc()).what(),
              testing::ContainsRegex("out of memory: .* filled .+ .iB .*; .+ .iB is available"));
}

}  // namespace
}  // namespace surewarp
