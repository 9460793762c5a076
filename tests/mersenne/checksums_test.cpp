// Faults struck below the arithmetic, in device memory, must not get past its checksums.

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "core/os/system.hpp"
#include "core/parallel.hpp"
#include "forwarding_device.hpp"
#include "mersenne/fft/shape_choice.hpp"
#include "mersenne/fft/transform.hpp"
#include "mersenne/methods/methods.hpp"
#include "mersenne/methods/stage_two.hpp"
#include "support/support.hpp"

namespace surewarp::mersenne {
namespace {

using enum Register;
using compute::Buffer;

/// Lets a test change the residue after a carry pass.
class Saboteur final : public ForwardingDevice {
 public:
  using ForwardingDevice::ForwardingDevice;

  /// Calls `fault` once, after so many more carry passes.
  void strike_after(u64 passes, std::function<void()> fault) {
    passes_left_ = passes;
    fault_ = std::move(fault);
  }

  /// The residue as the kernels store it.
  void edit_points(const std::function<void(std::span<u64>)>& change) { edit(residue_, change); }

  /// The result is as smooth as a right one, so round-off shows nothing.
  void edit_digits(const std::function<void(std::span<i32>)>& change) {
    convert_("to_digits");
    edit(digits_, change);
    convert_("from_digits");
  }

  void edit_log(const std::function<void(std::span<i32>)>& change) { edit(log_, change); }

  /// From now on the first turn of a carry pass never comes, so the second waits for ever.
  void lose_a_group() {
    edit_log([](std::span<i32> words) { ++words[0]; });
    lost_groups_ = 1;
  }

  std::unique_ptr<compute::Program> compile(const compute::Source& source) override {
    return std::make_unique<Watched>(*this, ForwardingDevice::compile(source));
  }
  Buffer allocate(u64 bytes) override {
    Buffer buffer = real->allocate(bytes);
    buffers_[buffer.get()] = {buffer, bytes};
    return buffer;
  }

 private:
  class Watched final : public compute::Program {
   public:
    Watched(Saboteur& owner, std::unique_ptr<Program> real)
        : owner_(owner), real_(std::move(real)) {}

    void launch(const std::string& kernel, const compute::Grid& grid,
                std::initializer_list<compute::Argument> arguments) override {
      compute::Grid fewer = grid;
      if (kernel == "carry") fewer.groups -= owner_.lost_groups_;
      real_->launch(kernel, fewer, arguments);
      const auto handle = [&](u64 i) { return std::data(arguments)[i].handle; };
      if (kernel == "from_digits") {
        owner_.digits_ = handle(4);
        owner_.convert_ = [this, grid,
                           tables = std::array{handle(1), handle(2), handle(3)}](const char* name) {
          const auto at = [&](void* which) { return owner_.buffers_.at(which).first; };
          real_->launch(name, grid,
                        {at(owner_.residue_), at(tables[0]), at(tables[1]), at(tables[2]),
                         at(owner_.digits_)});
        };
      }
      if (kernel != "carry") return;
      owner_.residue_ = handle(0);
      owner_.log_ = handle(5);
      if (--owner_.passes_left_ == 0) owner_.fault_();
    }

   private:
    Saboteur& owner_;
    std::unique_ptr<Program> real_;
  };

  template <class Word>
  void edit(void* handle, const std::function<void(std::span<Word>)>& change) {
    const auto& [buffer, bytes] = buffers_.at(handle);
    std::vector<Word> words(bytes / sizeof(Word));
    real->read(writable_bytes_of(words), buffer);
    change(words);
    real->write(buffer, bytes_of(words));
  }

  std::map<void*, std::pair<Buffer, u64>> buffers_;
  void* residue_ = nullptr;
  void* digits_ = nullptr;
  void* log_ = nullptr;
  std::function<void(const char*)> convert_;
  u64 passes_left_ = 0;
  u32 lost_groups_ = 0;
  std::function<void()> fault_;
};

/// Primes that the shortest transforms can take in P-1 too.
constexpr std::array<std::pair<ArithmeticKind, u64>, 2> kCheckedExponents{
    {{ArithmeticKind::fp64, 39'989}, {ArithmeticKind::integer, 75'011}}};

class ExactChecksums : public ::surewarp::test::OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    device = std::make_unique<Saboteur>(run_options());
  }

  [[nodiscard]] std::unique_ptr<Arithmetic> arithmetic(ArithmeticKind kind, u64 exponent) const {
    const Shape shape = choose_shape(kind, exponent, 0, device->limits()).value();
    return ibdwt_arithmetic(*device, shape, exponent, {.checksums = true});
  }

  /// Every kind of operation, on dense values. It takes five carry passes.
  static std::optional<Residue> exercise(Arithmetic& on, u64 exponent) {
    gmp_randclass random(gmp_randinit_default);
    on.write(value, random.get_z_bits(exponent - 1));
    on.write(product, random.get_z_bits(exponent - 1));
    on.square(value, {.plus = -2});
    on.multiply_and_square(product, value, {.times = 3});
    on.copy(first_spare, value);
    on.subtract(scratch, product, first_spare);
    on.multiply(product, scratch);
    on.square(product, {});
    return on.read(product);
  }

  void expect_no_false_alarm(const Shape& shape) const {
    ForwardingDevice own_device(run_options());
    u64 exponent = shape.max_exponent() * (shape.is_integer() ? 16 : 15) / 16;
    while (std::gcd(exponent, shape.words()) > 1) --exponent;
    const auto checked = ibdwt_arithmetic(own_device, shape, exponent, {.checksums = true});
    ASSERT_TRUE(checked->has_checksums());
    EXPECT_TRUE(exercise(*checked, exponent) == exercise(*gmp_arithmetic(exponent), exponent))
        << shape.name();
  }

  std::unique_ptr<Saboteur> device;
};
RUN_ON_DEVICES(ExactChecksums, ::surewarp::test::portable_kernel_devices());

TEST_P(ExactChecksums, HaveNoRacesAndRaiseNoFalseAlarm) {
  const compute::Limits limits = device->limits();
  for (const auto kind : {ArithmeticKind::fp64, ArithmeticKind::integer}) {
    expect_no_false_alarm({make_local_fft(3, 2, limits), make_local_fft(2, 2, limits), 2, kind});
  }
}

TEST_P(ExactChecksums, HoldWithTheLargestCarries) {
  const compute::Limits limits = device->limits();
  expect_no_false_alarm({make_local_fft(7, 16, limits), make_local_fft(10, 2, limits), 9});
  if (!on_real_gpu()) return;
  std::vector<Shape> shapes;
  for (const auto kind : {ArithmeticKind::fp64, ArithmeticKind::integer}) {
    for (const u64 exponent : {57234283, 136279841, 332200007}) {
      shapes.push_back(choose_shape(kind, exponent, 0, limits).value());
    }
  }
  // GMP needs minutes for them, one after another.
  parallel_tasks(usable_cores(), shapes.size(), [&](u64 i) { expect_no_false_alarm(shapes[i]); });
}

TEST_P(ExactChecksums, AWaitForCarriesThatNeverComeEndsInAnError) {
  const auto [kind, exponent] = kCheckedExponents[0];
  if (!on_real_gpu()) device->defines["MAX_POLLS"] = 1 << 22;
  const auto stuck = arithmetic(kind, exponent);
  ASSERT_TRUE(exercise(*stuck, exponent));
  device->lose_a_group();
  stuck->square(value, {});
  EXPECT_TRUE(
      ::surewarp::test::fails_with(ErrorKind::check, "waited in vain", [&] { stuck->finish(); }));
}

TEST_P(ExactChecksums, CatchSmallErrorsInSeveralWordsThatRoundOffDoesNotShow) {
  for (const auto& [kind, exponent] : kCheckedExponents) {
    SCOPED_TRACE(name_of(kind));
    const auto checked = arithmetic(kind, exponent);
    std::mt19937_64 random(1);
    for (int trial = 0; trial < 1000; ++trial) {
      device->strike_after(1 + random() % 5, [&] {
        device->edit_digits([&](std::span<i32> digits) {
          // Opposite errors, of which a modulus 2^61 - 1 would miss one pair in 61.
          const u64 first = random() % digits.size();
          const u64 step = 1 + random() % (trial % 2 == 0 ? 61 : digits.size() / 8);
          for (int k = 0; k < 2 + trial % 4 * 2; ++k) {
            digits[(first + k * step) % digits.size()] += k % 2 == 0 ? 1 : -1;
          }
        });
      });
      ASSERT_FALSE(exercise(*checked, exponent)) << trial;
    }
    EXPECT_LT(checked->take_round_off(), 0.3);
    EXPECT_TRUE(exercise(*checked, exponent));
  }
}

TEST_P(ExactChecksums, PassAFlippedBitOnlyIfRoundingRemovedIt) {
  for (const auto& [kind, exponent] : kCheckedExponents) {
    SCOPED_TRACE(name_of(kind));
    const auto checked = arithmetic(kind, exponent);
    const auto right = exercise(*gmp_arithmetic(exponent), exponent);
    std::mt19937_64 random(2);
    int caught = 0;
    for (u64 trial = 0; trial < 640; ++trial) {
      device->strike_after(1 + random() % 5, [&] {
        device->edit_points(
            [&](std::span<u64> words) { words[random() % words.size()] ^= u64{1} << trial % 64; });
      });
      const auto result = exercise(*checked, exponent);
      ASSERT_TRUE(!result || result == right) << trial;
      caught += result ? 0 : 1;
    }
    EXPECT_GT(caught, 400);
  }
}

TEST_P(ExactChecksums, BringLucasLehmerThroughWipedMemoryAndADamagedLog) {
  for (const auto& [kind, exponent] : kCheckedExponents) {
    SCOPED_TRACE(name_of(kind));
    const Options options{.method = Method::lucas_lehmer, .iterations = 100};
    Options on_cpu = options;
    on_cpu.run.device = "cpu";
    const auto wipe = [](auto words) { std::ranges::fill(words, 0); };
    for (const std::function<void()>& fault : std::vector<std::function<void()>>{
             [&] { device->edit_points(wipe); },
             [&] { device->edit_log([](std::span<i32> words) { words[100] ^= 1; }); },
             [&] { device->edit_points(wipe), device->edit_log(wipe); }}) {
      const Job job({});
      CheckedRun run(job, exponent, [&](u64) { return arithmetic(kind, exponent); });
      device->strike_after(50, fault);
      const Result result = run_lucas_lehmer(run, options, nullptr);
      EXPECT_EQ(result.res64, test(exponent, on_cpu).res64);
      EXPECT_EQ(result.errors, 1);
    }
  }
}

TEST_P(ExactChecksums, CoverTheRunningProductOfStageTwo) {
  for (const auto& [kind, exponent] : kCheckedExponents) {
    SCOPED_TRACE(name_of(kind));
    const Job job({});
    const auto covered = [&](const ArithmeticFactory& factory, u64 victim) {
      CheckedRun run(job, exponent, factory);
      device->strike_after(victim, [&] { device->edit_digits([](auto digits) { ++digits[7]; }); });
      auto result = stage_two(run, 12345, {100}, 1000, [] { return true; }, [](const auto&) {});
      return std::pair(result, run.errors());
    };
    const auto right = covered([&](u64) { return gmp_arithmetic(exponent); }, 0).first;
    for (u64 victim = 150; victim < 160; ++victim) {
      EXPECT_EQ(covered([&](u64) { return arithmetic(kind, exponent); }, victim),
                std::pair(right, u64{1}));
    }
  }
}

TEST_P(ExactChecksums, OutlastTheirLog) {
  for (const auto& [kind, exponent] : kCheckedExponents) {
    SCOPED_TRACE(name_of(kind));
    Options options{.run = run_options(), .method = Method::lucas_lehmer, .iterations = 11'000};
    options.checksums = true;
    options.arithmetic = kind;
    const Result checked = test(exponent, options);
    options.run.device = "cpu";
    EXPECT_EQ(checked.res64, test(exponent, options).res64);
    EXPECT_EQ(checked.errors, 0);
  }
}

}  // namespace
}  // namespace surewarp::mersenne
