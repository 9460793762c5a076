#include "mersenne/fft/transform.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "core/os/system.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "device/cuda/nvrtc.hpp"
#include "device/select.hpp"
#include "mersenne/fft/digits.hpp"
#include "support/support.hpp"
#include "surewarp/mersenne.hpp"

namespace surewarp::mersenne {
namespace {

constexpr compute::Limits kPortable{kGiB, 32 * kKiB, 256};
constexpr compute::Limits kHopper{kGiB, 227 * kKiB, 1024};

mpz_class dense_number(u64 bits, u64 seed) {
  gmp_randclass random(gmp_randinit_default);
  random.seed(seed);
  return random.get_z_bits(bits);
}

class Transform : public test::OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    const Job job(run_options());
    device = compute::open(job, select_device(job, KernelKind::portable, true));
  }

  [[nodiscard]] LocalFft fft(u32 outer, u32 second) const {
    return make_local_fft(outer, second, device->limits());
  }

  /// Runs every kernel on dense values, beside GMP.
  void expect_exact(const Shape& shape, u64 exponent) const {
    SCOPED_TRACE(shape.name() + " at " + std::to_string(exponent));
    const Residue x = reduce(dense_number(exponent, 1), exponent);
    const Residue y = reduce(dense_number(exponent, 2), exponent);
    const auto arithmetic = ibdwt_arithmetic(*device, shape, exponent);
    arithmetic->write(Register::value, x);
    arithmetic->write(Register::product, y);
    arithmetic->square(Register::value, {.plus = -2});
    arithmetic->multiply_and_square(Register::product, Register::value, {});
    const Residue squared = reduce(x * x - 2, exponent);
    EXPECT_TRUE(arithmetic->read(Register::value) == reduce(squared * squared, exponent));
    EXPECT_TRUE(arithmetic->read(Register::product) == reduce(squared * y, exponent));
    EXPECT_EQ(arithmetic->res64(Register::product), low_64_bits(reduce(squared * y, exponent)));
    EXPECT_LT(arithmetic->take_round_off(), 0.35);
  }

  /// The further kernels of P-1, which need a bit to spare in each word.
  void expect_exact_with_headroom(const Shape& shape) const {
    const u64 exponent = shape.max_exponent() * 15 / 16;
    const Residue x = dense_number(exponent - 1, 1);
    const Residue y = dense_number(exponent - 1, 2);
    const auto arithmetic = ibdwt_arithmetic(*device, shape, exponent);
    arithmetic->write(Register::value, x);
    arithmetic->write(Register::product, y);
    arithmetic->square(Register::value, {.times = 3});
    arithmetic->copy(Register::first_spare, Register::value);
    arithmetic->subtract(Register::scratch, Register::product, Register::first_spare);
    arithmetic->multiply(Register::product, Register::scratch);
    EXPECT_TRUE(arithmetic->read(Register::product) == reduce(y * (y - 3 * x * x), exponent));
  }

  std::unique_ptr<compute::Device> device;
};
RUN_ON_DEVICES(Transform, test::portable_kernel_devices());

TEST_P(Transform, EveryRadixMatchesGmpAtTheMostBitsAWord) {
  for (const Shape& shape : {Shape{fft(16, 2), fft(15, 4), 14}, Shape{fft(13, 2), fft(12, 8), 11},
                             Shape{fft(2, 2), fft(2, 2), 48}, Shape{fft(7, 16), fft(10, 2), 9},
                             Shape{make_halved_local_fft(8, 4), make_halved_local_fft(6, 16), 5}}) {
    expect_exact(shape, shape.max_exponent());
  }
}

TEST_P(Transform, WorksOnAnExponentFarTooSmallForItsShape) {
  expect_exact({fft(4, 2), fft(3, 2)}, 61);
}

TEST_P(Transform, HasNoRaces) {
  const Shape shape{fft(3, 2), fft(2, 2), 2};
  expect_exact(shape, shape.max_exponent());
  expect_exact_with_headroom({make_halved_local_fft(3, 2), make_halved_local_fft(2, 2), 2});
}

TEST_P(Transform, ShowsTheRoundOffOfOverfullWords) {
  const Shape shape{fft(4, 2), fft(3, 2)};
  const u64 exponent = shape.max_exponent() + 3 * shape.words() / 2;
  const auto arithmetic = ibdwt_arithmetic(*device, shape, exponent);
  arithmetic->write(Register::value, dense_number(exponent - 1, 3));
  arithmetic->square(Register::value, {});
  EXPECT_GT(arithmetic->take_round_off(), 0.45);
  EXPECT_EQ(arithmetic->take_round_off(), 0);
}

TEST_P(Transform, LongShapesMatchGmp) {
  if (!on_real_gpu()) GTEST_SKIP() << "too slow without a GPU";
  for (const u64 exponent : {57234283, 150000001}) {
    const Shape shape = choose_shape(exponent, 0, device->limits()).value();
    expect_exact(shape, shape.max_exponent());
    if (exponent < 100000000) expect_exact_with_headroom(shape);
  }
}

/// 2^127 - 1 divides the modulus when 127 divides the exponent, so GMP can confirm even the
/// longest squarings in linear time.
testing::AssertionResult squares_rightly(compute::Device& device, const Shape& shape,
                                         u64 exponent) {
  constexpr u64 kSmall = 127;
  exponent -= exponent % kSmall;
  const auto arithmetic = ibdwt_arithmetic(device, shape, exponent);
  mpz_class value = dense_number(exponent - 1, exponent);
  arithmetic->write(Register::value, value);
  for (int i = 0; i < 8; ++i) {
    arithmetic->square(Register::value, {.plus = -2});
    value = reduce(value, kSmall);
    value = reduce(value * value - 2, kSmall);
  }
  const auto result = arithmetic->read(Register::value);
  const double round_off = arithmetic->take_round_off();
  if (result && reduce(*result, kSmall) == value && round_off < 0.35)
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << shape.name() << " at " << exponent << ", round-off " << round_off;
}

/// NVIDIA's OpenCL compiles one program at a time, for minutes in all. With SUREWARP_SWEEP_PART
/// set to 0/16, 1/16 and so on, several processes share the lengths.
TEST_P(Transform, EveryLengthWorksAtItsFewestAndMostBits) {
  if (!on_real_gpu()) GTEST_SKIP() << "too slow without a GPU";
  const std::vector<Shape> shapes = useful_shapes(device->limits());
  const u64 step = GetParam() == "cuda" ? 1 : 4;
  const char* setting = std::getenv("SUREWARP_SWEEP_PART");
  const auto fields = split(setting != nullptr ? setting : "0/1", "/");
  const u64 part = parse_number<u64>(fields.at(0)).value();
  const u64 parts = parse_number<u64>(fields.at(1)).value();
  parallel_tasks(usable_cores(), divide_up(shapes.size(), step), [&](u64 task) {
    if (task % parts != part) return;
    const u64 i = shapes.size() - 1 - task * step;
    const Job job(run_options());
    const auto own_device = compute::open(job, select_device(job, KernelKind::portable, true));
    const u64 most = shapes[i].max_exponent();
    EXPECT_TRUE(squares_rightly(*own_device, shapes[i], most));
    EXPECT_TRUE(
        squares_rightly(*own_device, shapes[i], i > 0 ? shapes[i - 1].max_exponent() : most / 2));
  });
}

TEST(TransformKernels, CompileAsCuda) {
  if (!cuda::has_nvrtc()) GTEST_SKIP() << "NVRTC is not installed";
  const u64 exponent = 332200007;
  const Shape shape = choose_shape(exponent, 0, kHopper).value();
  std::vector<compute::Source> sources = transform_sources(shape, exponent, false);
  sources.push_back(transform_sources(shape, exponent, true)[0]);
  for (const auto& source : sources) {
    EXPECT_TRUE(cuda::compile_with_nvrtc(compute::full_text(source), 90).starts_with("\177ELF"));
  }
}

TEST(Shapes, FitTheDeviceAndStepGently) {
  for (const compute::Limits& limits : {kPortable, kHopper}) {
    u64 previous = 0;
    for (const Shape& shape : useful_shapes(limits)) {
      for (const LocalFft& fft : {shape.column, shape.row}) {
        EXPECT_LE(fft.local_bytes(), limits.local_bytes);
        EXPECT_LE(fft.threads, 256);
      }
      EXPECT_TRUE(previous < kMiB || shape.words() <= previous * 5 / 4) << shape.name();
      previous = shape.words();
    }
    EXPECT_TRUE(choose_shape(kMaxExponent, 0, limits));
  }
}

RC_GTEST_PROP(Digits, AreBalancedAndKeepTheValue, (u64 seed, bool all_ones)) {
  const auto count = *rc::gen::inRange<u64>(1, 300);
  const u64 bits = 8 * count + seed % (14 * count);
  const mpz_class value = all_ones ? mersenne_number(bits) : dense_number(bits, seed);
  std::vector<i32> digits(count);
  to_digits(value, bits, digits, 1);
  mpz_class sum;
  for (u64 j = 0; j < count; ++j) {
    RC_ASSERT(std::abs(digits[j]) <= 1 << (bits / count));
    sum += mpz_class(digits[j]) << divide_up(bits * j, count);
  }
  RC_ASSERT((sum - value) % mersenne_number(bits) == 0);
  RC_ASSERT(reduce(from_digits(digits, bits, 1).value(), bits) == value % mersenne_number(bits));
  digits[seed % count] = 1 << 28;
  RC_ASSERT(!from_digits(digits, bits, 1));
}

TEST(Digits, JoinUpAcrossThreads) {
  for (const u64 count : {65537, 300000}) {
    const u64 bits = 18 * count + 12345;
    for (const mpz_class& value :
         {dense_number(bits - 1, count), mpz_class(mersenne_number(bits) - 1), mpz_class(1)}) {
      std::vector<i32> digits(count);
      to_digits(value, bits, digits, 3);
      EXPECT_TRUE(reduce(from_digits(digits, bits, 3).value(), bits) == value);
      for (i32& digit : digits) digit *= -3;
      EXPECT_TRUE(reduce(from_digits(digits, bits, 3).value(), bits) == reduce(-3 * value, bits));
    }
  }
}

RC_GTEST_PROP(Reduce, AgreesWithDivision, (u64 seed, bool negative)) {
  const auto exponent = *rc::gen::inRange<u64>(2, 200);
  const mpz_class value = dense_number(seed % 1000, seed) * (negative ? -1 : 1);
  const mpz_class modulus = mersenne_number(exponent);
  RC_ASSERT(reduce(value, exponent) == (value % modulus + modulus) % modulus);
}

}  // namespace
}  // namespace surewarp::mersenne
