#include "scan/check/check.hpp"

#include <cmath>

#include "support/support.hpp"

namespace surewarp::scan {
namespace {

template <class T>
testing::AssertionResult rejects(std::vector<T> input, std::vector<T> output, const char* place,
                                 const Options& options = {}, u64 rows = 1) {
  const Plan plan = make_plan(type_of<T>(), type_of<T>(), options);
  const auto checker = Checker::create(plan);
  return test::fails_with(ErrorKind::check, place, [&] {
    checker->check({Layout::of_rows(plan, input.data(), output.data(), rows, input.size() / rows)});
    checker->check_total({.total = i64{1}});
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
  EXPECT_TRUE(rejects<u8>({3, 1, 4, 1}, {3, 4, 8, 9}, "output 2", {}, 2));
  EXPECT_TRUE(rejects<i32>({}, {}, "the total"));
}

TEST(ScanCheck, RejectsFloatsBeyondTheRoundingBound) {
  EXPECT_TRUE(rejects<float>({0x1p24F, 1, 1}, {0x1p24F, 0x1p24F, 0x1p24F}, "output 2"));
  EXPECT_TRUE(rejects<double>({1, 1}, {1, 2 + 1e-12}, "output 1"));
  EXPECT_TRUE(rejects<double>({1, 1}, {1, NAN}, "output 1"));
  EXPECT_TRUE(rejects<double>({3, 5}, {3, 15 + 1e-13}, "output 1", {.op = Operator::product}));
  EXPECT_TRUE(rejects<double>({NAN, 1}, {NAN, 1}, "output 1", {.op = Operator::max}));
  EXPECT_TRUE(rejects<double>({0, 0}, {0, 0.6931471806}, "output 1", {.op = Operator::logsumexp}));
  using Both = std::complex<double>;
  EXPECT_TRUE(rejects<Both>({{1, 2}, {3, 4}}, {{1, 2}, {4, 6 + 1e-12}}, "output 1"));
  EXPECT_TRUE(rejects<Both>({{1, 2}, {3, 4}}, {{1, 2}, {-5, 10 + 1e-13}}, "output 1",
                            {.op = Operator::product}));
  EXPECT_TRUE(rejects<double>({1e308, 1e308, -1e308}, {1e308, INFINITY, INFINITY}, "output 2"));
}

TEST(ScanCheck, FollowsFloatsToTheEndsOfTheirRange) {
  const auto accepts = [](std::vector<double> input, std::vector<double> output, Operator op) {
    const Plan plan = make_plan(Type::float64, Type::float64, {.op = op});
    Checker::create(plan)->check(
        {Layout::of_rows(plan, input.data(), output.data(), 1, input.size())});
  };
  EXPECT_NO_THROW(accepts({1e308, 1e308, -1e308}, {1e308, INFINITY, 1e308}, Operator::sum));
  EXPECT_NO_THROW(accepts({0x1p-1074, 0x1p-1074}, {0x1p-1074, 0x1p-1073}, Operator::sum));
  EXPECT_NO_THROW(accepts({0.625, 0x3p-1074, 0x1p1000, 0, INFINITY},
                          {0.625, 0x2p-1074, 0xFp-77, 0, NAN}, Operator::product));
  EXPECT_TRUE(rejects<double>({1e308, -1e308, 1e308}, {1e308, 0, 1.000001e308}, "output 2"));
  EXPECT_TRUE(rejects<double>({0.625, 0x3p-1074, 0x1p1000}, {0.625, 0x2p-1074, 0x2p-74}, "output 2",
                              {.op = Operator::product}));

  // Each of these is lost in a sum of doubles, and together they pass the bound.
  std::vector<double> crumbs(1000, 0x1p-54);
  crumbs[0] = 1;
  EXPECT_TRUE(rejects<double>(crumbs, std::vector(crumbs.size(), 1.0), "output 203 "));
}

}  // namespace
}  // namespace surewarp::scan
