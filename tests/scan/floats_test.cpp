// What users count on in sums of floats, and the arithmetic that only floats have.

#include <numeric>

#include "core/os/file.hpp"
#include "scan/values.hpp"

namespace surewarp::scan {
namespace {

constexpr double kInfinite = std::numeric_limits<double>::infinity();

class ScanFloats : public test::OnDevice {
 protected:
  /// The values are rounded to the type.
  std::vector<double> scanned(const std::vector<double>& values, Type type, Options options = {},
                              const Segments& segments = {}) {
    std::vector<char> bytes(values.size() * size_of(type));
    for (u64 i = 0; i < values.size(); ++i) {
      const Scalar element = to_scalar(values[i], type).value();
      std::memcpy(&bytes[i * size_of(type)], &element, size_of(type));
    }
    const MutableView array(bytes.data(), values.size(), type);
    options.run = {.device = run_options().device, .threads = 3};
    options.verify = true;
    scan_array(array, array, options, segments);
    std::vector<double> outputs(values.size());
    for (u64 i = 0; i < values.size(); ++i) outputs[i] = std::get<double>(number_at(array, i));
    return outputs;
  }
};

/// Stretches of zeros of every length end at every kind of edge.
std::vector<double> with_zeros(u64 count, double scale) {
  std::vector<double> values(count);
  for (u64 i = 0; i < count; ++i) {
    const bool is_zero =
        scramble(i) % 3 == 0 || scramble(i / 24) % 3 == 0 || scramble(i / 3000) % 4 == 0;
    values[i] =
        is_zero ? 0
                : scale * std::ldexp(scramble(~i) % 1000 / 1000.0 - 0.5, -static_cast<int>(i % 40));
  }
  return values;
}

TEST_P(ScanFloats, SumsNeverFallAndZerosChangeNothing) {
  for (const Type type : {Type::float64, Type::float32, Type::bfloat16}) {
    const u64 count = 2 * make_plan(type, type, {}).group_size() + 5000;
    auto values = with_zeros(count, 1);
    const Cuts cuts = Cuts::varied<double>(count);
    for (const bool segmented : {false, true}) {
      for (double& value : values) value = segmented ? std::abs(value) : value;
      const auto sums =
          scanned(values, type, {}, segmented ? Segments::by_flags(cuts.flags) : Segments{});
      for (u64 i = 1; i < count; ++i) {
        const double rise = segmented && cuts.flags[i] != 0 ? 0 : sums[i] - sums[i - 1];
        ASSERT_TRUE(values[i] == 0 ? rise == 0 : rise * values[i] >= 0)
            << name_of(type) << " " << i;
      }
    }
  }
}

TEST_P(ScanFloats, ProductsOfSharesNeverRiseAndOnesChangeNothing) {
  auto values = with_zeros(kGroupSize<double> + 5000, 1e-3);
  for (double& value : values) value = 1 - std::abs(value);
  const auto products = scanned(values, Type::float64, {.op = Operator::product});
  for (u64 i = 1; i < values.size(); ++i) {
    ASSERT_TRUE(values[i] == 1 ? products[i] == products[i - 1] : products[i] <= products[i - 1])
        << i;
  }
}

TEST_P(ScanFloats, OnlyAnOutputOverflowsAndNoPartialSum) {
  for (const auto& [type, large] :
       {std::pair{Type::float64, 0x1p1023}, {Type::bfloat16, 0x1p127}}) {
    for (const u64 place : {u64{22}, u64{200}, u64{20'000}, kGroupSize<u16> + 3}) {
      std::vector<double> values(place + 40'000);
      values[0] = -1.5 * large;
      values[place] = values[place + 1] = large;
      EXPECT_EQ(scanned(values, type).back(), large / 2) << place;
    }
    EXPECT_EQ(scanned({large, large, -large, -large, 3}, type),
              (std::vector<double>{large, kInfinite, large, 0, 3}));
  }
}

TEST_P(ScanFloats, HalvesAreSummedInAWiderTypeAndRoundedOnce) {
  const std::vector<double> ones(5000, 1);
  EXPECT_EQ(scanned(ones, Type::float16).back(), 5000);
  EXPECT_EQ(scanned(ones, Type::bfloat16).back(), 4992);
  EXPECT_EQ(scanned({65504, 16, -32}, Type::float16),
            (std::vector<double>{65504, kInfinite, 65472}));
}

TEST_P(ScanFloats, LogarithmsOfSumsKeepSmallTermsAndTakeAnyMagnitude) {
  const Options log{.op = Operator::logsumexp};
  for (const Type type : {Type::float64, Type::float32}) {
    const double unit = type == Type::float64 ? 0x1p-50 : 0x1p-21;
    EXPECT_NEAR(scanned({0, -40}, type, log).back() / std::exp(-40.0), 1, unit);
    EXPECT_EQ(
        scanned({-kInfinite, -kInfinite, 0x1p100, -0x1p100, kInfinite, kInfinite, 1}, type, log),
        (std::vector{-kInfinite, -kInfinite, 0x1p100, 0x1p100, kInfinite, kInfinite, kInfinite}));
    EXPECT_TRUE(std::isnan(scanned({1, NAN, kInfinite, 2}, type, log).back()));
    const auto logs = scanned(std::vector<double>(20'000, 0), type, log);
    for (u64 i = 0; i < logs.size(); ++i) ASSERT_NEAR(logs[i], std::log1p(i), unit * logs[i]);
  }
}

RUN_ON_DEVICES(ScanFloats, test::cuda_job_devices());

TEST(ScanHalves, EveryValueAndEveryTieRoundsToEven) {
  const auto expect_for = []<class Half>(Half half, int digits, u16 infinity) {
    const int bias = infinity >> digits;
    const auto value_of = [&](u32 bits) {
      const u32 field = bits >> (digits - 1);
      const u32 fraction =
          (bits & ((1U << (digits - 1)) - 1)) | (field > 0 ? 1U << (digits - 1) : 0);
      return std::ldexp(fraction, static_cast<int>(std::max(field, 1U)) - bias - digits + 1);
    };
    for (half.bits = 0; half.bits < infinity; ++half.bits) {
      const u16 bits = half.bits;
      const double tie = (value_of(bits) + value_of(bits + 1)) / 2;
      ASSERT_EQ(static_cast<float>(half), value_of(bits));
      ASSERT_EQ(Half(-tie).bits, 0x8000 | (bits + bits % 2));
      ASSERT_EQ(Half(std::nextafter(tie, 0.0)).bits, bits);
      ASSERT_EQ(Half(std::nextafter(tie, kInfinite)).bits, bits + 1);
    }
    EXPECT_EQ(static_cast<float>(half), kInfinite);
    EXPECT_EQ(Half(1e300).bits, infinity);
    EXPECT_TRUE(std::isnan(static_cast<float>(Half(-NAN))));
  };
  expect_for(Float16(), 11, 0x7C00);
  expect_for(BFloat16(), 8, 0x7F80);
}

TEST(ScanRecurrence, FactorsMayLeaveTheRangeOfDoubleTogether) {
  std::vector<double> factors(20'000, 1e10);
  std::vector<double> terms(factors.size());
  terms[terms.size() - 2] = 3;
  const std::vector shape{u64{terms.size()}};
  linear_recurrence({{factors.data(), shape}, {terms.data(), shape}, {terms.data(), shape}});
  EXPECT_EQ(terms.back(), 3e10);
}

}  // namespace
}  // namespace surewarp::scan
