// Any axis and strides. The Python package's tests hold random layouts against NumPy.

#include <fmt/format.h>

#include <numeric>

#include "core/os/file.hpp"
#include "scan/values.hpp"

namespace surewarp::scan {
namespace {

template <class T>
std::vector<T> column_of(const std::vector<T>& matrix, u64 columns, u64 column) {
  std::vector<T> values(matrix.size() / columns);
  for (u64 i = 0; i < values.size(); ++i) values[i] = matrix[i * columns + column];
  return values;
}

class ScanTensors : public test::OnDevice {
 protected:
  template <class T>
  void expect_columns_as_alone(u64 rows, u64 columns, Options options) {
    auto matrix = random_values<T>(rows * columns);
    if (options.op == Operator::product) {
      for (T& value : matrix) value = static_cast<T>(1 + std::fmod(value, 1e-3));
    }
    const auto input = matrix;
    options.run = {.device = run_options().device, .threads = 2};
    const MutableTensor tensor(matrix.data(), {rows, columns});
    const Result result = scan_tensor(tensor, tensor, 0, options);
    options.run.device = "cpu";
    for (const u64 column : {u64{0}, columns - 1}) {
      auto alone = column_of(input, columns, column);
      const Result of_column = scan_array(alone, alone, options);
      EXPECT_TRUE(bytes_of(column_of(matrix, columns, column)) == bytes_of(alone)) << rows;
      EXPECT_TRUE(column == 0 || result.total == of_column.total);
    }
  }
};

TEST_P(ScanTensors, EachColumnHasTheBitsThatItHasAlone) {
  expect_columns_as_alone<float>(kUnitSize<float> + 99, 9, {.exclusive = true, .initial = 0.1});
  expect_columns_as_alone<float>(3000, 8, {.op = Operator::product, .reverse = true});
  expect_columns_as_alone<double>(3 * kUnitSize<double>, 8, {.op = Operator::product});
  expect_columns_as_alone<double>(1000, 3, {.verify = true});
  expect_columns_as_alone<i32>(1000, 9, {.wrap = true});
  if (route().api != Api::cpu) return;
  expect_columns_as_alone<double>(kGroupSize<double> + 777, 2, {.op = Operator::logsumexp});
  expect_columns_as_alone<double>(2 * kGroupSize<double> + 777, 8, {});
  expect_columns_as_alone<float>(100, 2000, {});
}

TEST_P(ScanTensors, ShortLinesOfAnyMagnitudeHaveTheBitsThatTheyHaveAlone) {
  constexpr u64 kLength = 7;
  constexpr u64 kLines = 1100;
  constexpr std::array kExtremes{1e308, 1e308, -1e308, 1e-320, 0.0, -0.0, HUGE_VAL, double{NAN}};
  auto rows = random_values<double>(kLines * kLength);
  // Only late, so that the CPU's earlier panels keep to the quick form.
  for (u64 i = 0; i < 200; ++i)
    rows[rows.size() - 1 - i * i % 97] = kExtremes[i % kExtremes.size()];
  for (const Operator op : {Operator::sum, Operator::product, Operator::min, Operator::logsumexp}) {
    for (const bool exclusive : {false, true}) {
      Options options{.op = op, .exclusive = exclusive, .initial = 0.3, .run = {.device = "cpu"}};
      auto expected = rows;
      Result last;
      for (u64 line = 0; line < kLines; ++line) {
        const auto alone = std::span(expected).subspan(line * kLength, kLength);
        last = scan_array(alone, alone, options);
      }
      options.run.device = run_options().device;
      std::vector<double> results(rows.size());
      const Result result = scan_tensor({rows.data(), {kLines, kLength}},
                                        {results.data(), {kLines, kLength}}, 1, options);
      EXPECT_TRUE(bytes_of(results) == bytes_of(expected)) << static_cast<int>(op);
      EXPECT_EQ(bytes_of(std::vector{std::get<double>(result.total.value())}),
                bytes_of(std::vector{std::get<double>(last.total.value())}));
    }
  }
}

TEST(ScanShortLines, GoPastTheCaches) {
  constexpr u64 kLength = 13;
  constexpr u64 kLines = 330'001;
  std::vector<i64> values(kLines * kLength);
  std::iota(values.begin(), values.end(), 0);
  std::vector<i64> sums(values.size());
  for (const auto& [shape, axis, step] : {std::tuple{std::vector{kLines, kLength}, 1, u64{1}},
                                          {std::vector{kLength, kLines}, 0, kLines}}) {
    scan_tensor({values.data(), shape}, {sums.data(), shape}, axis,
                {.run = {.device = "cpu", .threads = 2}});
    u64 wrong = 0;
    for (u64 i = 0; i < sums.size(); ++i) {
      wrong += sums[i] != values[i] + (i / step % kLength > 0 ? sums[i - step] : 0) ? 1 : 0;
    }
    EXPECT_EQ(wrong, 0) << axis;
  }
}

TEST_P(ScanTensors, NarrowerOutputFailsOnlyAtAValueThatDoesNotFit) {
  std::vector<i64> values(kGroupSize<i64> + 9);
  values[0] = -100;
  values[1] = 200;
  std::vector<std::int8_t> output(values.size());
  const Options options{.run = {.device = run_options().device, .threads = 1}};
  EXPECT_EQ(scan_array(values, output, options).total, Number(i64{100}));
  EXPECT_EQ(output.back(), 100);
  values[values.size() - 3] = 28;
  values[values.size() - 2] = INT64_MAX;
  EXPECT_TRUE(test::fails_with(ErrorKind::input,
                               fmt::format("overflows int8 at index {};", values.size() - 3),
                               [&] { scan_array(values, output, options); }));
}

TEST_P(ScanTensors, OverflowLeavesTheInputAsItWas) {
  constexpr u64 kRows = 50;
  constexpr u64 kColumns = 9;
  std::vector<i32> values(kRows * kColumns, 1);
  values[40 * kColumns + 3] = values[41 * kColumns + 3] = INT32_MAX - 400;
  const auto before = values;
  const MutableTensor tensor(values.data(), {kRows, kColumns});
  const auto fails_at = [&](const char* place, std::optional<int> axis, Options options) {
    options.run = run_options();
    return test::fails_with(ErrorKind::input, place,
                            [&] { scan_tensor(tensor, tensor, axis, options); });
  };
  EXPECT_TRUE(fails_at("index 372;", std::nullopt, {}));
  EXPECT_TRUE(fails_at("index 372;", std::nullopt, {.op = Operator::product}));
  EXPECT_TRUE(fails_at("index (41, 3);", 0, {}));
  EXPECT_TRUE(fails_at("index (39, 3);", 0, {.exclusive = true, .reverse = true}));
  EXPECT_EQ(values, before);
}

RUN_ON_DEVICES(ScanTensors, test::cuda_job_devices());

TEST(ScanTensorArguments, AreChecked) {
  std::vector<i32> values(12, 1);
  std::vector<i32> sums(12, 7);
  const Tensor from(values.data(), {3, 4});
  const MutableTensor to(sums.data(), {3, 4});
  const auto refused = [](const char* words, const Tensor& in, const MutableTensor& out,
                          int axis = 0, const Options& options = {}, const Segments& by = {}) {
    return test::fails_with(ErrorKind::input, words,
                            [&] { scan_tensor(in, out, axis, options, by); });
  };
  EXPECT_TRUE(refused("shape (3, 4) has no axis -3", from, to, -3));
  EXPECT_TRUE(refused("shape (4, 3), not (3, 4)", from, {sums.data(), {4, 3}}));
  EXPECT_TRUE(refused("not (3, 5)", from, to, 1, {.include_initial = true}));
  EXPECT_TRUE(refused("not both", from, to, 1, {.exclusive = true, .include_initial = true}));
  EXPECT_TRUE(refused("not both", from, to, 1, {}, Segments::by_rows(2)));
  EXPECT_TRUE(refused("but 1 strides", {values.data(), {3, 4}, {1}}, to));
  EXPECT_TRUE(refused("no memory holds", {values.data(), {3, 4}, {INT64_MIN, 1}}, to));
  EXPECT_TRUE(refused("no memory holds", {values.data(), {u64{1} << 32, u64{1} << 32}}, to));
  EXPECT_TRUE(refused("overlap one another", from, {sums.data(), {3, 4}, {3, 1}}));
  EXPECT_TRUE(refused("overlap in part", {sums.data(), {3, 4}, {1, 3}}, to));
  EXPECT_EQ(sums, std::vector(12, 7));
}

}  // namespace
}  // namespace surewarp::scan
