#include "scan/check.hpp"

#include "support/support.hpp"

namespace surewarp::scan {
namespace {

template <class T>
testing::AssertionResult rejects(std::vector<T> input, std::vector<T> output, const char* place,
                                 const Options& options = {}) {
  return test::fails_with(ErrorKind::check, place,
                          [&] { Checker<T, T>(options).check(input, output); });
}

TEST(ScanCheck, RejectsWrongIntegers) {
  EXPECT_TRUE(rejects<i64>({3, 1, 4}, {3, 4, 9}, "output 2 is 9"));
  EXPECT_TRUE(rejects<i64>({3, 1, 4}, {3, 4, 8}, "output 0", {.exclusive = true}));
  EXPECT_TRUE(rejects<i32>({3, 1, 4}, {3, 1, 4}, "output 2", {.op = Operator::min}));
  EXPECT_TRUE(rejects<i32>({INT32_MAX, 1}, {INT32_MAX, INT32_MIN}, "output 1"));
  EXPECT_TRUE(test::fails_with(ErrorKind::check, "the total",
                               [] { Checker<i32, i32>({}).check_total(1); }));
}

TEST(ScanCheck, RejectsFloatsBeyondTheRoundingBound) {
  EXPECT_TRUE(rejects<float>({0x1p24F, 1, 1}, {0x1p24F, 0x1p24F, 0x1p24F}, "output 2"));
  EXPECT_TRUE(rejects<double>({1, 1}, {1, 2 + 1e-12}, "output 1"));
  EXPECT_TRUE(rejects<double>({1, 1}, {1, NAN}, "output 1"));
  EXPECT_TRUE(rejects<double>({NAN, 1}, {NAN, 1}, "output 1", {.op = Operator::max}));
  EXPECT_TRUE(rejects<double>({1e308, 1e308, -1e308}, {1e308, INFINITY, INFINITY}, "output 2"));
}

}  // namespace
}  // namespace surewarp::scan
