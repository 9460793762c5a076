#include <gtest/gtest.h>

#include <stdexcept>
#include <string>
#include <thread>

#include "io/output.hpp"
#include "support/support.hpp"

namespace surewarp::io {
namespace {

/// Every third line is left out.
void put_numbers(u64 begin, u64 end, std::string& text) {
  for (u64 i = begin; i < end; ++i) text += i % 3 == 0 ? "" : std::to_string(i) + '\n';
}

TEST(WriteLines, KeepTheirOrderAndReportOnTheCallersThread) {
  const test::TemporaryFolder folder;
  for (const unsigned threads : {1, 2, 7}) {
    for (const u64 count : {0, 1, 64, 65, 700'001}) {
      RunOptions run{.threads = threads};
      run.on_progress = [caller = std::this_thread::get_id()](const Progress&) {
        return std::this_thread::get_id() == caller;
      };
      OutputFile file(folder / "lines");
      write_lines(Job(run), file, "writing", count, put_numbers);
      file.commit();
      std::string expected;
      put_numbers(0, count, expected);
      EXPECT_TRUE(test::contents(folder / "lines") == expected) << threads << " " << count;
    }
  }
}

TEST(WriteLines, AFailureOnAnyThreadEndsAll) {
  const test::TemporaryFolder folder;
  OutputFile file(folder / "lines");
  RunOptions run{.threads = 3};
  const auto fail_midway = [](u64 begin, u64 end, std::string& /*text*/) {
    if (begin <= 500'000 && 500'000 < end) throw std::range_error("midway");
  };
  EXPECT_THROW(write_lines(Job(run), file, "", 9'000'000, fail_midway), std::range_error);
  run.on_progress = [](const Progress&) { return false; };
  EXPECT_THROW(write_lines(Job(run), file, "writing", 9'000'000, put_numbers), Error);
}

}  // namespace
}  // namespace surewarp::io
