// Every type, operator and kind of segment, on every device.

#include <rapidcheck.h>

#include "core/os/file.hpp"
#include "scan/values.hpp"

namespace surewarp::scan {
namespace {

__extension__ using Int128 = __int128;

/// One serial pass in 128 bits.
struct Exact {
  std::vector<Int128> outputs;
  std::optional<u64> first_overflow;

  Exact(const std::vector<i64>& input, const std::vector<u8>& heads, Type type,
        const Options& options) {
    const u32 bits = 8 * size_of(type);
    const Int128 lowest = kind_of(type) == 'i' ? -(Int128{1} << (bits - 1)) : 0;
    const Int128 highest = lowest + (Int128{1} << bits) - 1;
    const std::array<Int128, 7> identities{0, 1, highest, lowest, highest | lowest, 0, 0};
    const auto op = static_cast<u64>(options.op);
    const Int128 start = options.initial ? std::get<i64>(*options.initial) : identities[op];
    Int128 value = start;
    for (u64 i = 0; i < input.size(); ++i) {
      if (heads[i] != 0) value = start;
      if (options.exclusive) outputs.push_back(value);
      const Int128 x = input[i];
      const Int128 v = lowest + ((value - lowest) & (highest - lowest));
      value = std::array{v + x, v * x, std::min(v, x), std::max(v, x), v & x, v | x, v ^ x}[op];
      if (!options.exclusive) outputs.push_back(value);
      if (!first_overflow && (outputs[i] < lowest || outputs[i] > highest)) first_overflow = i;
    }
  }
};

template <class Integer>
std::vector<u8> packed(const std::vector<Integer>& values, Type type) {
  std::vector<u8> bytes(values.size() * size_of(type));
  for (u64 i = 0; i < values.size(); ++i) {
    std::memcpy(&bytes[i * size_of(type)], &values[i], size_of(type));
  }
  return bytes;
}

class ScanOperators : public test::OnDevice {
 protected:
  /// Holds the device's outputs to `--verify`'s serial pass, and to the bits of one CPU thread.
  void expect_checked_and_as_on_cpu(View input, Type type, Options options,
                                    const Segments& segments = {}) {
    std::vector<u64> expected(2 * input.count);
    std::vector<u64> output(2 * input.count);
    options.run.device = run_options().device;
    const Result result = scan_array(input, {output.data(), input.count, type}, options, segments);
    options.verify = true;
    options.run = {.device = "cpu", .threads = 1};
    const Result on_cpu =
        scan_array(input, {expected.data(), input.count, type}, options, segments);
    EXPECT_TRUE(output == expected)
        << name_of(input.type) << " to " << name_of(type) << ", " << input.count << " elements";
    EXPECT_EQ(to_text(result.total.value()), to_text(on_cpu.total.value()));  // a NaN too
    EXPECT_EQ(to_text(result.total_imaginary), to_text(on_cpu.total_imaginary));
  }

  template <class T>
  void expect_segments_across_groups(Operator op, bool exclusive) {
    const u64 count = 2 * kGroupSize<T> + 777;
    const Cuts cuts = Cuts::varied<T>(count);
    auto values = random_values<T>(count);
    for (T& value : values) value = op == Operator::product ? 1 + std::fmod(value, 1e-3) : value;
    const u64 two_groups_at_most = 4 * kMiB;
    expect_checked_and_as_on_cpu(
        values, type_of<T>(),
        {.op = op,
         .exclusive = exclusive,
         .initial = 3,
         .run = {.device_memory = two_groups_at_most, .threads = 3}},
        exclusive ? Segments::by_keys(cuts.keys) : Segments::by_offsets(cuts.offsets));
  }

  template <class T>
  std::vector<T> scanned(std::vector<T> values, Options options, const Segments& segments = {}) {
    options.run.device = run_options().device;
    options.verify = true;
    scan_array(values, values, options, segments);
    return values;
  }
};

TEST_P(ScanOperators, IntegersAgreeWithExactArithmetic) {
  EXPECT_TRUE(rc::check([&](bool exclusive, bool wrap, bool has_initial) {
    const auto pick = [](int below) { return *rc::gen::resize(100, rc::gen::inRange(0, below)); };
    const auto type = static_cast<Type>(1 + pick(8));
    const int size = pick(150);
    const int spread = 1 + pick(100);
    std::vector<i64> values;
    std::vector<u8> heads;
    for (int i = 0; i < size; ++i) {
      values.push_back(pick(spread + 1) - (kind_of(type) == 'i' ? spread / 2 : 0));
      heads.push_back(pick(spread) == 0 ? 1 : 0);
    }
    Options options{.op = static_cast<Operator>(pick(7)), .exclusive = exclusive, .wrap = wrap};
    if (has_initial) options.initial = i64{pick(100)};
    const Exact exact(values, heads, type, options);

    options.run = run_options();
    std::vector<u8> bytes = packed(values, type);
    std::optional<u64> overflow;
    try {
      scan_array({bytes.data(), values.size(), type}, {bytes.data(), values.size(), type}, options,
                 Segments::by_flags(heads));
    } catch (const OverflowError& error) {
      overflow = error.index();
    }
    RC_ASSERT(overflow == (wrap ? std::nullopt : exact.first_overflow));
    if (!overflow) RC_ASSERT(bytes == packed(exact.outputs, type));
  }));
}

TEST_P(ScanOperators, EveryPairOfTypesTakesEveryOperator) {
  for (u64 pair = 0, turn = 0; pair < kTypes.size() * kTypes.size(); ++pair) {
    const Type from = kTypes[pair / kTypes.size()].type;
    const Type to = kTypes[pair % kTypes.size()].type;
    if (is_complex(from) && !is_complex(to)) continue;
    constexpr u64 kCount = kWarpRuns * kRunSize<u32> + 50;
    const std::vector<Operator> operators = operators_for(to);
    for (const Operator op : operators) {
      if (from != to && op != operators[pair % operators.size()] && op != Operator::sum) continue;
      const auto elements = elements_for(from, to, op, kCount, pair);
      expect_checked_and_as_on_cpu({elements.data(), kCount, from}, to,
                                   {.op = op, .exclusive = turn++ % 2 == 0, .wrap = true});
    }
  }
}

TEST_P(ScanOperators, EveryOperatorCrossesGroupsWithTheSameBits) {
  for (const Type type : {Type::uint8, Type::int32, Type::int64, Type::float16, Type::bfloat16,
                          Type::float32, Type::float64, Type::complex64, Type::complex128}) {
    for (u64 turn = size_of(type); const Operator op : operators_for(type)) {
      const bool shares_its_code = op == Operator::min || op == Operator::bit_or ||
                                   op == Operator::bit_and ||
                                   (is_float(type) && size_of(type) == 2 && op != Operator::sum);
      if (shares_its_code) continue;
      const Options options{
          .op = op, .exclusive = ++turn % 2 == 0, .wrap = true, .run = {.threads = 3}};
      const Plan plan = make_plan(type, type, options);
      const u64 count = (on_real_gpu() ? 4 : 1) * plan.group_size() + 2 * plan.unit_size() + 77;
      const auto elements = elements_for(type, type, op, count, turn);
      const Cuts cuts = Cuts::varied<float>(turn % 3 == 0 ? count : 0);
      expect_checked_and_as_on_cpu({elements.data(), count, type}, type, options,
                                   turn % 3 == 0 ? Segments::by_flags(cuts.flags) : Segments{});
    }
  }
}

TEST_P(ScanOperators, SegmentedSumsOnEachSideOfEveryEdge) {
  for (const u64 size : sizes_around_unit_edges<float>()) {
    expect_checked_and_as_on_cpu(random_values<float>(size), Type::float32,
                                 {.exclusive = size % 2 == 0},
                                 Segments::by_flags(Cuts::varied<float>(size).flags));
  }
}

TEST_P(ScanOperators, SegmentsCrossGroupsAndPiecesWithTheSameBits) {
  expect_segments_across_groups<double>(Operator::sum, false);
  expect_segments_across_groups<float>(Operator::sum, true);
  expect_segments_across_groups<double>(Operator::product, true);
}

TEST_P(ScanOperators, ExactOperatorsCrossTheBlocksOfThreads) {
  constexpr u64 kCount = 150'000;
  const Cuts cuts = Cuts::varied<float>(kCount);
  auto reals = random_values<float>(kCount);
  reals[50] = reals[70'000] = -NAN;
  auto odd = random_values<std::int16_t>(kCount);
  for (std::int16_t& value : odd) value |= 1;
  for (const bool exclusive : {false, true}) {
    const Segments segments = exclusive ? Segments::by_flags(cuts.flags) : Segments{};
    Options options{
        .op = Operator::min, .exclusive = exclusive, .wrap = true, .run = {.threads = 3}};
    expect_checked_and_as_on_cpu(std::span(reals).subspan(exclusive ? 0 : 51), Type::float32,
                                 options, segments);
    options.op = Operator::product;
    expect_checked_and_as_on_cpu(odd, exclusive ? Type::int16 : Type::int64, options, segments);
  }
}

TEST_P(ScanOperators, ProductsOfEveryMagnitudeHaveTheSameBits) {
  const auto expect_for = [&]<class T>(T special) {
    using Limits = std::numeric_limits<T>;
    auto values = random_values<T>(4 * kWarpRuns * kRunSize<T> + 1);
    for (u64 i = 0; i < values.size(); ++i) {  // a walk in and out of the type's range
      int exponent = 0;
      values[i] = std::frexp(values[i], &exponent) * T{1.4};
      if (i % 7 == 0) values[i] *= i % 8 < 4 ? Limits::min() / 16 : Limits::max() / 2;
      if (i % 7 == 1) values[i] *= 6;
    }
    values[values.size() * 2 / 3] = special;
    for (const bool exclusive : {false, true}) {
      const Options options{.op = Operator::product, .exclusive = exclusive};
      std::vector<T> expected(values.size());
      const Segments segments = exclusive ? Segments::by_rows(values.size()) : Segments{};
      scan_array(values, expected, options, segments);
      EXPECT_TRUE(bytes_of(scanned(values, options, segments)) == bytes_of(expected)) << special;
    }
  };
  expect_for(-0.0F);
  expect_for(-NAN);
  expect_for(double{INFINITY});
  expect_for(5e-324);
}

TEST_P(ScanOperators, OneSegmentHasTheBitsOfNone) {
  const auto values = random_values<double>(kGroupSize<double> + kUnitSize<double>);
  EXPECT_TRUE(scanned(values, {.initial = 0.1}) ==
              scanned(values, {.initial = 0.1}, Segments::by_offsets(std::array{0})));
}

TEST_P(ScanOperators, ExclusiveSegmentMayTotalOutOfRange) {
  for (const u64 length : {u64{5}, u64{kRunSize<i32>}, u64{kUnitSize<i32>}, kGroupSize<i32>}) {
    std::vector<i32> values(length + 2);
    values[0] = values[length - 1] = INT32_MAX;
    const Options options{.exclusive = true, .run = {.device_memory = 2 * kMiB}};
    EXPECT_EQ(scanned(values, options, Segments::by_offsets(std::vector{length}))[length], 0);
    EXPECT_TRUE(test::fails_with(ErrorKind::input, "index " + std::to_string(length) + ";", [&] {
      scanned(values, options, Segments::by_offsets(std::vector{length + 1}));
    }));
  }
}

TEST_P(ScanOperators, ProductsOverflowAtTheExactEdge) {
  const Options product{.op = Operator::product};
  EXPECT_EQ(scanned<i64>({-(i64{1} << 32), i64{1} << 31}, product).back(), INT64_MIN);
  EXPECT_EQ(scanned<u64>({0xFFFFFFFF, 0x100000001}, product).back(), UINT64_MAX);
  EXPECT_THROW(scanned<i64>({INT64_MIN, -1}, product), OverflowError);
  EXPECT_THROW(scanned<u64>({u64{1} << 32, u64{1} << 32}, product), OverflowError);
  EXPECT_THROW(scanned<std::int8_t>({-128, -1}, product), OverflowError);
  EXPECT_THROW(scanned<u64>({UINT64_MAX, 1}, {}), OverflowError);
}

TEST_P(ScanOperators, ProductOfAStretchMayLeaveTheRangeOfDouble) {
  std::vector<double> values(500, 1e200);
  values[0] = 0;
  EXPECT_EQ(scanned(values, {.op = Operator::product}).back(), 0);
  EXPECT_EQ(scanned<double>({0x1p-1000, 0x1p-74, 0.25, 0x1p1000, 0x1p1000, 0x1p1000, 0x1p-1000},
                            {.op = Operator::product}),
            (std::vector<double>{0x1p-1000, 5e-324, 0, 0x1p-76, 0x1p924, INFINITY, 0x1p924}));
}

TEST_P(ScanOperators, EachSegmentOfAnExclusiveSumStartsWithPlainZero) {
  const auto output =
      scanned<float>({-0.0F, 1, -0.0F, 2}, {.exclusive = true}, Segments::by_rows(2));
  EXPECT_EQ(bytes_of(output), bytes_of(std::array{0.0F, -0.0F, 0.0F, -0.0F}));
}

RUN_ON_DEVICES(ScanOperators, test::cuda_job_devices());

}  // namespace
}  // namespace surewarp::scan
