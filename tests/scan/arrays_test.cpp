#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/os/file.hpp"
#include "core/os/memory.hpp"
#include "core/parallel.hpp"
#include "scan/plan/key_history.hpp"
#include "scan/values.hpp"
#include "surewarp/scan.hpp"

namespace surewarp::scan {
namespace {

using test::fails_with;

constexpr i32 kMax32 = std::numeric_limits<i32>::max();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <class T>
std::vector<u64> sizes_around_edges() {
  std::vector<u64> sizes = sizes_around_unit_edges<T>();
  for (const u64 edge : {u64{8} * kUnitSize<T>, kGroupSize<T>}) {
    sizes.insert(sizes.end(), {edge - 1, edge, edge + 1});
  }
  return sizes;
}

class Scan : public test::OnDevice {
 protected:
  template <class Out, class In>
  std::vector<Out> scanned(const std::vector<In>& input, Options options = {}) {
    options.run.device = run_options().device;
    std::vector<Out> output(input.size());
    result = scan_array(input, output, options);
    return output;
  }

  template <class In, class Out>
  void expect_wrapping_sums(u64 size) {
    const auto input = random_values<In>(size);
    std::vector<Out> sums(size + 1);
    for (u64 i = 0; i < size; ++i)
      sums[i + 1] = static_cast<Out>(static_cast<u64>(sums[i]) + input[i]);
    for (const bool exclusive : {false, true}) {
      const auto output = scanned<Out>(input, {.exclusive = exclusive, .wrap = true});
      EXPECT_TRUE(std::equal(output.begin(), output.end(), sums.begin() + !exclusive)) << size;
      EXPECT_EQ(result.total, Number(i64{sums.back()})) << size;
    }
  }

  /// Every prefix of an array must give a prefix of the bits that one CPU thread gives for all.
  template <class T>
  void expect_one_order() {
    const u64 count = 2 * kGroupSize<T> + 777;
    const auto input = random_values<T>(count);
    std::vector<T> sums(count + 1);
    scan_array(input, std::span(sums).subspan(1),
               {.verify = true, .run = {.device = "cpu", .threads = 1}});
    auto sizes = sizes_around_edges<T>();
    sizes.push_back(count);
    for (const u64 size : sizes) {
      const std::vector<T> part(input.begin(), input.begin() + size);
      for (const bool exclusive : {false, true}) {
        // Room for one group on a card, so that the last case goes in three pieces.
        const auto output =
            scanned<T>(part, {.exclusive = exclusive,
                              .run = {.device_memory = exclusive ? 2 * kMiB : 0, .threads = 3}});
        EXPECT_TRUE(bytes_of(output) == bytes_of(std::span(sums).subspan(!exclusive, size)))
            << size;
        EXPECT_EQ(result.total, Number(double{sums[size]})) << size;
      }
    }
  }

  template <class T>
  void expect_extremes() {
    const auto input = random_values<T>(2 * kUnitSize<T> + 5);
    std::vector<T> expected(input.size());
    std::partial_sum(input.begin(), input.end(), expected.begin(),
                     [](T a, T b) { return std::min(a, b); });
    EXPECT_EQ(scanned<T>(input, {.op = Operator::min, .verify = true}), expected);
    const T lowest =
        std::is_integral_v<T> ? std::numeric_limits<T>::min() : -std::numeric_limits<T>::infinity();
    std::exclusive_scan(input.begin(), input.end(), expected.begin(), lowest,
                        [](T a, T b) { return std::max(a, b); });
    EXPECT_EQ(scanned<T>(input, {.op = Operator::max, .exclusive = true, .verify = true}),
              expected);
  }

  template <class T>
  void expect_overflow_in_every_lane() {
    using Limits = std::numeric_limits<T>;
    constexpr u64 kCount = 2 * 32 / sizeof(T) + 3;
    for (u64 at = 1; at < kCount; at += GetParam() == "cpu" ? 1 : 9) {
      const auto index_with = [&](Operator op, T first, T term) {
        std::vector<T> input(kCount, op == Operator::sum ? 0 : 1);
        input[0] = first;
        input[at] = term;
        return overflow_index(input, {.op = op});
      };
      EXPECT_EQ(index_with(Operator::sum, Limits::max() - 1, 1), std::nullopt);
      EXPECT_EQ(index_with(Operator::sum, Limits::max() - 1, 2), at);
      EXPECT_EQ(index_with(Operator::product, Limits::max() / 2, 2), std::nullopt);
      EXPECT_EQ(index_with(Operator::product, Limits::max() / 2 + 1, 2), at);
      EXPECT_EQ(index_with(Operator::sum, Limits::is_signed ? Limits::min() : 1, T(-1)), at);
      EXPECT_EQ(index_with(Operator::product, Limits::is_signed ? Limits::min() : 2, T(-1)), at);
    }
  }

  template <class T = i32>
  std::optional<u64> overflow_index(const std::vector<T>& input, const Options& options = {}) {
    try {
      scanned<T>(input, options);
    } catch (const OverflowError& error) {
      return error.index();
    }
    return std::nullopt;
  }

  Result result;
};

TEST_P(Scan, SumsInt32OnEachSideOfEveryEdge) {
  for (const u64 size : sizes_around_edges<i32>()) expect_wrapping_sums<i32, i32>(size);
}

TEST_P(Scan, SumsIntoInt64OnEachSideOfEveryEdge) {
  for (const u64 size : sizes_around_edges<i64>()) {
    expect_wrapping_sums<i32, i64>(size);
    expect_wrapping_sums<i64, i64>(size);
  }
}

TEST_P(Scan, FloatsHaveTheSameBitsForAnyDeviceLengthAndPieces) { expect_one_order<float>(); }
TEST_P(Scan, DoublesHaveTheSameBitsForAnyDeviceLengthAndPieces) { expect_one_order<double>(); }

TEST_P(Scan, FindsRunningExtremes) {
  expect_extremes<i32>();
  expect_extremes<i64>();
  expect_extremes<float>();
  expect_extremes<double>();
}

TEST_P(Scan, EmptyArrayTotalsZero) {
  scanned<double>(std::vector<double>{}, {.verify = true});
  EXPECT_EQ(result.count, 0);
  EXPECT_FALSE(std::signbit(std::get<double>(result.total.value())));
}

TEST_P(Scan, FloatSumDoesNotStickAtTwoToThe24) {
  std::vector<float> input(1001, 1);
  input[0] = 0x1p24F;
  EXPECT_EQ(scanned<float>(input).back(), 0x1p24F + 1000);
}

TEST_P(Scan, KeepsNegativeZeroAndSubnormalsAndMakesNansUniform) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const std::vector input{-0.0, 5e-324, kInfinity, -kInfinity, std::nan("7"), 1.0};
  const auto bits = [&](Operator op) {
    return std::string(bytes_of(scanned<double>(input, {.op = op, .verify = true})));
  };
  EXPECT_EQ(bits(Operator::sum), bytes_of(std::array{-0.0, 5e-324, kInfinity, nan, nan, nan}));
  EXPECT_EQ(bits(Operator::min), bytes_of(std::array{-0.0, -0.0, -0.0, -kInfinity, nan, nan}));

  const float narrow_nan = std::numeric_limits<float>::quiet_NaN();
  const std::vector narrow{1.0F, -narrow_nan, 2.0F};
  EXPECT_EQ(bytes_of(scanned<float>(narrow, {})),
            bytes_of(std::array{1.0F, narrow_nan, narrow_nan}));
}

TEST_P(Scan, ReportsTheFirstOutputToOverflow) {
  for (const u64 index :
       {u64{1}, u64{kRunSize<i32>} - 1, u64{kUnitSize<i32>}, kGroupSize<i32> + 5}) {
    std::vector<i32> input(index + 2 * kUnitSize<i32>, kMax32);
    std::fill_n(input.begin() + 1, index - 1, 0);
    EXPECT_EQ(overflow_index(input), index);
    EXPECT_EQ(overflow_index(input, {.exclusive = true, .run = {.device_memory = 2 * kMiB}}),
              index + 1);
  }
  EXPECT_EQ(overflow_index({-kMax32, -1, -1}), 2);
}

TEST_P(Scan, EveryIntegerOverflowsAtItsEdgeInEveryLane) {
  std::apply([&](auto... each) { (expect_overflow_in_every_lane<decltype(each)>(), ...); },
             std::tuple<std::int8_t, u8, std::int16_t, u16, i32, u32, i64, u64>());
}

TEST_P(Scan, PartialSumThatWrapsIsNoOverflow) {
  std::vector<i32> input(3 * kUnitSize<i32>);
  input[0] = -kMax32;
  input[kUnitSize<i32>] = input[kUnitSize<i32> + 1] = kMax32;
  EXPECT_EQ(scanned<i32>(input, {.verify = true}).back(), kMax32);
}

TEST_P(Scan, ExclusiveOutputsStandWhenOnlyTheTotalOverflows) {
  EXPECT_EQ(scanned<i32>(std::vector{kMax32, 1}, {.exclusive = true, .verify = true}),
            (std::vector{0, kMax32}));
  EXPECT_EQ(result.total, std::nullopt);
}

TEST_P(Scan, AgreesWithExactArithmeticInPlace) {
  EXPECT_TRUE(rc::check([&](std::vector<i32> values) {
    std::vector<i64> exact(values.size());
    std::inclusive_scan(values.begin(), values.end(), exact.begin(), std::plus(), i64{0});
    const auto beyond =
        std::ranges::find_if(exact, [](i64 sum) { return !std::in_range<i32>(sum); });
    RC_ASSERT(overflow_index(values).value_or(values.size()) ==
              static_cast<u64>(beyond - exact.begin()));
    scan_array(values, values, {.wrap = true, .verify = true, .run = run_options()});
    RC_ASSERT(values == std::vector<i32>(exact.begin(), exact.end()));
  }));
}

TEST_P(Scan, SumsThirtyFiveMillion) {
  if (GetParam().starts_with("emulator")) GTEST_SKIP() << "too slow under the emulator";
  expect_wrapping_sums<i32, i64>(35'000'000);
}

TEST_P(Scan, FloatsAreTheSameOnEveryRunUnderFullLoad) {
  if (!on_real_gpu()) GTEST_SKIP() << "only a real card has many groups in flight";
  const auto input = random_values<double>(35'000'000);
  std::vector<double> expected(input.size());
  scan_array(input, expected, {.run = {.device = "cpu"}});
  for (int run = 0; run < 3; ++run) EXPECT_TRUE(scanned<double>(input) == expected);
}

TEST_P(Scan, GoesPastTwoToThe32) {
  constexpr u64 kCount = (u64{1} << 32) + 1;
  if (available_host_memory() < 64 * kGiB) GTEST_SKIP() << "needs a host with 64 GiB";
  if (GetParam().starts_with("emulator")) GTEST_SKIP() << "too slow under the emulator";
  const auto values = host_array<i32>(kCount);
  const auto sum_of_first = [](u64 count) {
    return static_cast<u32>(count == 0 ? 0 : scramble(count));
  };
  parallel_ranges(16, kCount, kMiB, [&](u64 begin, u64 end) {
    for (u64 i = begin; i < end; ++i)
      values[i] = static_cast<i32>(sum_of_first(i + 1) - sum_of_first(i));
  });
  result = scan_array(values.span(), values.span(), {.wrap = true, .run = run_options()});
  EXPECT_EQ(result.count, kCount);
  parallel_ranges(16, kCount, 64 * kMiB, [&](u64 begin, u64 end) {
    while (begin < end && static_cast<u32>(values[begin]) == sum_of_first(begin + 1)) ++begin;
    EXPECT_EQ(begin, end);
  });
}

TEST_P(Scan, RefusesACardTooSmallForOneGroup) {
  if (route().api == Api::cpu) GTEST_SKIP() << "the CPU has no device memory";
  EXPECT_TRUE(fails_with(ErrorKind::resource, "--device-memory", [&] {
    scanned<i64>(std::vector<i64>(1'000'000), {.run = {.device_memory = kMiB / 2}});
  }));
}

TEST_P(Scan, StopsWhenTheCallerAsks) {
  EXPECT_TRUE(fails_with(ErrorKind::cancelled, "", [&] {
    scanned<i32>(std::vector{1}, {.run = {.on_progress = [](const Progress&) { return false; }}});
  }));
}

RUN_ON_DEVICES(Scan, test::cuda_job_devices());

TEST(ScanArguments, AreChecked) {
  std::vector<i32> values(10);
  std::vector<i64> wide(10);
  std::vector<double> reals(10);
  const std::span span(values);
  const auto refused = [](const char* words, View input, MutableView output,
                          const Options& options = {}, const Segments& segments = {}) {
    return fails_with(ErrorKind::input, words,
                      [&] { scan_array(input, output, options, segments); });
  };
  EXPECT_TRUE(refused("overlap", span.first(9), span.last(9)));
  EXPECT_TRUE(refused("overlap", {wide.data(), 10, Type::int32}, wide));
  EXPECT_TRUE(refused("has 9", span.first(9), wide));
  EXPECT_TRUE(refused("null", {nullptr, 10, Type::int32}, wide));
  EXPECT_TRUE(refused("aligned", {bytes_of(values).data() + 1, 1, Type::int32}, {wide.data(), 1}));
  EXPECT_TRUE(refused("take integers", reals, reals, {.op = Operator::bit_or}));
  EXPECT_TRUE(refused("1.5 does not fit", wide, wide, {.initial = 1.5}));
  EXPECT_TRUE(refused("does not fit", values, values, {.initial = i64{1} << 31}));
  EXPECT_TRUE(refused("9 flags", wide, wide, {}, Segments::by_flags(span.first(9))));
  EXPECT_TRUE(refused("keys and the output overlap", values, wide, {}, Segments::by_keys(wide)));
  EXPECT_TRUE(refused("offset 1 is 2", wide, wide, {}, Segments::by_offsets(std::array{3, 2})));
  EXPECT_TRUE(refused("offset 0 is -1", wide, wide, {}, Segments::by_offsets(std::array{-1})));
  EXPECT_TRUE(refused("not float64", wide, wide, {}, Segments::by_offsets(reals)));
  EXPECT_TRUE(refused("whole rows of 3", wide, wide, {}, Segments::by_rows(3)));
  EXPECT_TRUE(refused("whole rows of 0", wide, wide, {}, Segments::by_rows(0)));
  // NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange)
  const View undeclared(values.data(), 10, static_cast<Type>(99));
  EXPECT_TRUE(refused("none of those", undeclared, reals));
  EXPECT_TRUE(refused("none of those", wide, wide, {}, Segments::by_keys(undeclared)));
  EXPECT_TRUE(refused("none of those", wide, wide, {.op = static_cast<Operator>(99)}));
  EXPECT_TRUE(refused("none of those", wide, wide, {}, {static_cast<Segments::Kind>(99)}));
  // NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange)
  EXPECT_EQ(scan_array(span.first(5), span.last(5)).count, 5);
}

TEST(ScanTypes, TableAgreesWithTheCompiler) {
  for (const TypeTraits& row : kTypes) {
    with_type(row.type, [&]<class T>(T /*stored*/) {
      EXPECT_EQ(size_of(row.type), sizeof(T)) << row.name;
      EXPECT_EQ(is_float(row.type), std::is_floating_point_v<decltype(number_of(T{}))>) << row.name;
      EXPECT_EQ(is_complex(row.type), kIsComplex<T>) << row.name;
      EXPECT_EQ(row.kind == 'u', std::is_unsigned_v<T>) << row.name;
    });
  }
}

TEST(ScanKeys, WarnOnceIfOneComesBack) {
  const auto warnings = [](const std::vector<double>& keys) {
    std::string all;
    std::vector<i64> values(keys.size());
    scan_array(values, values, {.run = {.on_warning = [&](std::string_view text) { all += text; }}},
               Segments::by_keys(keys));
    return all;
  };
  EXPECT_EQ(warnings({7, 7, -1, 0, NAN, 3, NAN}), "");
  EXPECT_EQ(warnings({7, 0, 2, -0.0, 7}), KeyHistory::warning("-0 at index 3"));
}

TEST(ScanKeys, FullHistoryStillKnowsItsFirstKeys) {
  KeyHistory history(2);
  for (const char* key : {"a", "b", "c", "d", "e", "f"}) EXPECT_FALSE(history.comes_back(key));
  EXPECT_TRUE(history.comes_back("b"));
}

}  // namespace
}  // namespace surewarp::scan
