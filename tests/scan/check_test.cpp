#include "scan/check/check.hpp"

#include <cmath>

#include "support/support.hpp"

namespace surewarp::scan {
namespace {

template <class T>
testing::AssertionResult rejects(std::vector<T> input, std::vector<T> output, const char* place,
                                 const Options& options = {}, const Segments& segments = {}) {
  const auto checker = Checker::create(make_plan(type_of<T>(), type_of<T>(), options));
  return test::fails_with(ErrorKind::check, place, [&] {
    checker->check({input.data(), output.data(), input.size(), segments});
    checker->check_total(1);
  });
}

TEST(ScanCheck, RejectsWrongIntegers) {
  EXPECT_TRUE(rejects<i64>({3, 1, 4}, {3, 4, 9}, "output 2 is 9"));
  EXPECT_TRUE(rejects<i64>({3, 1, 4}, {3, 4, 8}, "output 0", {.exclusive = true}));
  EXPECT_TRUE(rejects<i32>({3, 1, 4}, {3, 1, 4}, "output 2", {.op = Operator::min}));
  EXPECT_TRUE(rejects<i32>({INT32_MAX, 1}, {INT32_MAX, INT32_MIN}, "output 1"));
  EXPECT_TRUE(rejects<u8>({16, 16}, {16, 0}, "output 1", {.op = Operator::product}));
  EXPECT_TRUE(rejects<u8>({3, 1}, {3, 3}, "output 1", {.op = Operator::bit_xor}));
  EXPECT_TRUE(rejects<u8>({3, 1}, {3, 4}, "output 0", {.initial = 1}));
  EXPECT_TRUE(rejects<u8>({3, 1, 4, 1}, {3, 4, 8, 9}, "output 2", {}, Segments::by_rows(2)));
  EXPECT_TRUE(rejects<i32>({}, {}, "the total"));
}

TEST(ScanCheck, RejectsFloatsBeyondTheRoundingBound) {
  EXPECT_TRUE(rejects<float>({0x1p24F, 1, 1}, {0x1p24F, 0x1p24F, 0x1p24F}, "output 2"));
  EXPECT_TRUE(rejects<double>({1, 1}, {1, 2 + 1e-12}, "output 1"));
  EXPECT_TRUE(rejects<double>({1, 1}, {1, NAN}, "output 1"));
  EXPECT_TRUE(rejects<double>({3, 5}, {3, 15 + 1e-13}, "output 1", {.op = Operator::product}));
  EXPECT_TRUE(rejects<double>({NAN, 1}, {NAN, 1}, "output 1", {.op = Operator::max}));
  EXPECT_TRUE(rejects<double>({1e308, 1e308, -1e308}, {1e308, INFINITY, INFINITY}, "output 2"));
}

}  // namespace
}  // namespace surewarp::scan
