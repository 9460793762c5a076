#include "mersenne/fft/transform.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "core/os/system.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "device/cuda/nvrtc.hpp"
#include "device/select.hpp"
#include "forwarding_device.hpp"
#include "mersenne/arithmetic/to_mpz.hpp"
#include "mersenne/fft/digits.hpp"
#include "mersenne/fft/shape_choice.hpp"
#include "mersenne/fft/sources.hpp"
#include "support/support.hpp"
#include "surewarp/mersenne.hpp"

namespace surewarp::mersenne {
namespace {

using enum ArithmeticKind;

constexpr compute::Limits kPortable{kGiB, 32 * kKiB, 256, 60, 64 * kKiB};
constexpr compute::Limits kGeforce{kGiB, 99 * kKiB, 1024, 46, 100 * kKiB, 36 * kMiB};
constexpr compute::Limits kHopper{kGiB, 227 * kKiB, 1024, 132, 228 * kKiB, 50 * kMiB};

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
    device = std::make_unique<ForwardingDevice>(run_options());
  }

  [[nodiscard]] LocalFft fft(u32 outer, u32 second) const {
    return make_local_fft(outer, second, device->limits());
  }

  /// Runs every kernel on dense values, beside GMP.
  void expect_exact(const Shape& shape, u64 exponent) const {
    SCOPED_TRACE(name_of(shape.kind) + (" " + shape.name()) + " at " + std::to_string(exponent));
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
    EXPECT_LT(arithmetic->take_round_off(), 0.4);
  }

  /// The further kernels of P-1, which in fp64 need a bit to spare in each word.
  void expect_exact_with_headroom(const Shape& shape) const {
    const u64 exponent = shape.max_exponent() * (shape.is_integer() ? 16 : 15) / 16;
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

  std::unique_ptr<ForwardingDevice> device;
};
RUN_ON_DEVICES(Transform, test::portable_kernel_devices());

TEST_P(Transform, EveryRadixMatchesGmpAtTheMostBitsAWord) {
  for (const Shape& shape : {Shape{fft(16, 2), fft(15, 4), 14}, Shape{fft(13, 2), fft(12, 8), 11},
                             Shape{fft(2, 2), fft(2, 2), 48}, Shape{fft(7, 16), fft(10, 2), 9},
                             Shape{make_halved_local_fft(8, 4), make_halved_local_fft(6, 16), 5}}) {
    expect_exact(shape, shape.max_exponent());
  }
}

TEST_P(Transform, EveryIntegerRadixMatchesGmpAtTheMostBitsAWord) {
  if (!on_real_gpu()) device->defines["TRAP_OVERFLOW"] = 1;
  for (const Shape& shape :
       {Shape{fft(16, 2), fft(15, 4), 14, integer}, Shape{fft(7, 16), fft(24, 2), 1, integer},
        Shape{fft(10, 8), fft(12, 2), 6, integer}}) {
    expect_exact(shape, shape.max_exponent());
  }
}

TEST_P(Transform, TheBuildThatTrapsOnOverflowDoesTrap) {
  if (on_real_gpu()) GTEST_SKIP() << "a card runs the kernels as users do";
  device->defines["TRAP_OVERFLOW"] = 1;
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const Shape shape{fft(2, 2), fft(2, 2), 1, integer};
  compute::Source source = transform_sources(shape, 61, false, device->limits())[1];
  source.text += "KERNEL(1, 1) twice(GLOBAL i32* x) { *x = sum_of(*x, *x); }";
  const auto twice = [&](i32 x) {
    device->compile(source)->launch("twice", {1, 1}, {device->upload(std::array{x})});
    device->finish();
  };
  twice((1 << 30) - 1);
  EXPECT_DEATH(twice(1 << 30), "");
}

TEST_P(Transform, WorksOnAnExponentFarTooSmallForItsShape) {
  for (const auto kind : {fp64, integer}) expect_exact({fft(4, 2), fft(3, 2), 1, kind}, 61);
}

TEST_P(Transform, IntegerWordsMayFillOneLimbOrTwo) {
  const Shape shape{fft(4, 2), fft(3, 2), 1, integer};
  for (const u64 bits : {19, 29}) expect_exact(shape, bits * shape.words() + 1001);
  // In a long transform, a word of the square passes 64 bits even so.
  const Shape longer{fft(7, 16), fft(24, 2), 1, integer};
  expect_exact(longer, 57 * longer.words() / 2 + 1);
}

TEST_P(Transform, SquaresTheExtremeValues) {
  for (const auto kind : {fp64, integer}) {
    const Shape shape{fft(4, 2), fft(3, 2), 1, kind};
    const u64 exponent = shape.max_exponent();
    const auto arithmetic = ibdwt_arithmetic(*device, shape, exponent);
    const Residue top = Residue(1) << (exponent - 1);
    for (const Residue& x : std::vector<Residue>{0, 1, mersenne_number(exponent) - 1, top, top - 1,
                                                 top + (Residue(1) << exponent / 3) + 5}) {
      arithmetic->write(Register::value, x);
      arithmetic->square(Register::value, {.plus = -2});
      EXPECT_TRUE(arithmetic->read(Register::value) == reduce(x * x - 2, exponent));
    }
  }
}

TEST_P(Transform, HasNoRaces) {
  const Shape shape{fft(3, 2), fft(2, 2), 2};
  expect_exact(shape, shape.max_exponent());
  expect_exact_with_headroom({make_halved_local_fft(3, 2), make_halved_local_fft(2, 2), 2});
  expect_exact_with_headroom({fft(3, 2), fft(2, 2), 2, integer});
}

TEST_P(Transform, ShowsTheRoundOffOfOverfullWords) {
  for (const auto kind : {fp64, integer}) {
    const Shape shape{fft(4, 2), fft(3, 2), 1, kind};
    const u64 exponent = shape.max_exponent() + 3 * shape.words() / 2;
    const auto arithmetic = ibdwt_arithmetic(*device, shape, exponent);
    arithmetic->write(Register::value, dense_number(exponent - 1, 3));
    arithmetic->square(Register::value, {});
    EXPECT_GT(arithmetic->take_round_off(), 0.45);
    EXPECT_EQ(arithmetic->take_round_off(), 0);
  }
}

TEST_P(Transform, IntegerWordsStayAsFarFromOverflowAsTheirLimitAssumes) {
  const Shape shape = on_real_gpu()
                          ? choose_shape(integer, 145'000'000, 0, device->limits()).value()
                          : Shape{fft(4, 2), fft(3, 2), 1, integer};
  const auto arithmetic = ibdwt_arithmetic(*device, shape, shape.max_exponent());
  arithmetic->write(Register::value, dense_number(shape.max_exponent() - 1, 4));
  for (int i = 0; i < 1000; ++i) arithmetic->square(Register::value, {});
  const double worst = arithmetic->take_round_off();
  EXPECT_GT(worst, 0.2);
  EXPECT_LT(worst, 0.38);
}

TEST_P(Transform, LongShapesMatchGmp) {
  if (!on_real_gpu()) GTEST_SKIP() << "too slow without a GPU";
  for (const auto kind : {fp64, integer}) {
    for (const u64 exponent : {57234283, 150000001}) {
      const Shape shape = choose_shape(kind, exponent, 0, device->limits()).value();
      expect_exact(shape, shape.max_exponent());
      if (exponent < 100000000) expect_exact_with_headroom(shape);
    }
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
  if (result && reduce(*result, kSmall) == value && round_off < 0.4)
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << shape.name() << " at " << exponent << ", round-off " << round_off;
}

/// NVIDIA's OpenCL compiles one program at a time, for minutes in all. With SUREWARP_SWEEP_PART
/// set to 0/16, 1/16 and so on, several processes share the lengths and the cores.
TEST_P(Transform, EveryLengthWorksAtItsFewestAndMostBits) {
  if (!on_real_gpu()) GTEST_SKIP() << "too slow without a GPU";
  std::vector<Shape> shapes = useful_shapes(fp64, device->limits());
  std::ranges::copy(useful_shapes(integer, device->limits()), std::back_inserter(shapes));
  const u64 step = GetParam() == "cuda" ? 1 : 4;
  const char* setting = std::getenv("SUREWARP_SWEEP_PART");
  const auto fields = split(setting != nullptr ? setting : "0/1", "/");
  const u64 part = parse_number<u64>(fields.at(0)).value();
  const u64 parts = parse_number<u64>(fields.at(1)).value();
  const auto threads = static_cast<unsigned>(divide_up(usable_cores(), parts));
  parallel_tasks(threads, divide_up(shapes.size(), step), [&](u64 task) {
    if (task % parts != part) return;
    const u64 i = shapes.size() - 1 - task * step;
    const Job job(run_options());
    const auto own_device = compute::open(job, select_device(job, KernelKind::portable, true));
    const u64 most = shapes[i].max_exponent();
    EXPECT_TRUE(squares_rightly(*own_device, shapes[i], most));
    EXPECT_TRUE(squares_rightly(
        *own_device, shapes[i],
        i > 0 && shapes[i - 1].kind == shapes[i].kind ? shapes[i - 1].max_exponent() : most / 2));
  });
}

TEST(TransformKernels, CompileAsCuda) {
  if (!cuda::has_nvrtc()) GTEST_SKIP() << "NVRTC is not installed";
  const u64 exponent = 332200007;
  for (const auto kind : {fp64, integer}) {
    const Shape shape = choose_shape(kind, exponent, 0, kHopper).value();
    for (const auto& source : transform_sources(shape, exponent, true, kHopper)) {
      EXPECT_TRUE(cuda::compile_with_nvrtc(compute::full_text(source), 90).starts_with("\177ELF"));
    }
  }
}

TEST(Shapes, FitTheDeviceAndStepGently) {
  for (const compute::Limits& limits : {kPortable, kGeforce, kHopper}) {
    for (const auto kind : {fp64, integer}) {
      u64 previous = 0;
      for (const Shape& shape : useful_shapes(kind, limits)) {
        for (const Pass pass : {Pass::columns, Pass::rows}) {
          EXPECT_LE(shape.local_bytes(pass), limits.local_bytes);
          EXPECT_LE(shape.fft(pass).threads, limits.group_size);
        }
        // Few long lengths have three large primes.
        const bool sparse = kind == integer && previous > 600'000'000;
        EXPECT_TRUE(previous < 20'000'000 || sparse || shape.max_exponent() <= previous * 5 / 4)
            << shape.name();
        previous = shape.max_exponent();
      }
      EXPECT_GE(previous, kind == fp64 ? kMaxExponent : 550'000'000);
    }
  }
}

TEST(Shapes, ToBeTimedIncludeSomeWhereTwoGroupsShare64KiB) {
  constexpr compute::Limits kRadeon{kGiB, 64 * kKiB, 256, 60, 64 * kKiB};
  for (const auto kind : {fp64, integer}) {
    for (const u64 exponent : {80'000'000, 145'000'000, 332'000'000}) {
      const Shape chosen = choose_shape(kind, exponent, 0, kRadeon).value();
      const auto candidates = candidate_shapes(chosen, exponent, 0, kRadeon);
      EXPECT_EQ(candidates.at(0), chosen);
      EXPECT_LE(candidates.size(), 8);
      for (const Shape& shape : candidates) EXPECT_GE(shape.max_exponent(), exponent);
      EXPECT_TRUE(std::ranges::any_of(candidates, [](const Shape& shape) {
        return std::max(shape.local_bytes(Pass::columns), shape.local_bytes(Pass::rows)) <=
               32 * kKiB;
      }));
    }
  }
}

RC_GTEST_PROP(Digits, AreBalancedAndKeepTheValue, (u64 seed, bool all_ones)) {
  const auto count = *rc::gen::inRange<u64>(1, 300);
  const u64 bits = 8 * count + seed % (32 * count);
  const mpz_class value = all_ones ? mersenne_number(bits) : dense_number(bits, seed);
  std::vector<i64> digits(count);
  to_digits<i64>(value, bits, digits, 1);
  mpz_class sum;
  for (u64 j = 0; j < count; ++j) {
    RC_ASSERT(std::abs(digits[j]) <= i64{1} << (bits / count));
    sum += to_mpz(digits[j]) << divide_up(bits * j, count);
  }
  RC_ASSERT((sum - value) % mersenne_number(bits) == 0);
  RC_ASSERT(reduce(from_digits<i64>(digits, bits, 1).value(), bits) ==
            value % mersenne_number(bits));
  digits[seed % count] = i64{1} << 50;
  RC_ASSERT(!from_digits<i64>(digits, bits, 1));
}

TEST(Digits, JoinUpAcrossThreads) {
  for (const u64 count : {65537, 300000}) {
    const u64 bits = 18 * count + 12345;
    for (const mpz_class& value :
         {dense_number(bits - 1, count), mpz_class(mersenne_number(bits) - 1), mpz_class(1)}) {
      std::vector<i64> digits(count);
      to_digits<i64>(value, bits, digits, 3);
      EXPECT_TRUE(reduce(from_digits<i64>(digits, bits, 3).value(), bits) == value);
      for (i64& digit : digits) digit *= -3;
      EXPECT_TRUE(reduce(from_digits<i64>(digits, bits, 3).value(), bits) ==
                  reduce(-3 * value, bits));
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
