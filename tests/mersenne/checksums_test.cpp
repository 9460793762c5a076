// Faults struck below the arithmetic, in device memory, must not get past its checksums.

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "device/select.hpp"
#include "mersenne/fft/transform.hpp"
#include "mersenne/methods/methods.hpp"
#include "mersenne/methods/stage_two.hpp"
#include "support/support.hpp"

namespace surewarp::mersenne {
namespace {

using enum Register;
using compute::Buffer;

/// Passes all on to a real device, and lets a test change the residue after a carry pass.
class Saboteur final : public compute::Device {
 public:
  explicit Saboteur(std::unique_ptr<compute::Device> real) : real_(std::move(real)) {}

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

  [[nodiscard]] compute::Limits limits() const override { return real_->limits(); }
  std::unique_ptr<compute::Program> compile(const compute::Source& source) override {
    return std::make_unique<Watched>(*this, real_->compile(source));
  }
  Buffer allocate(u64 bytes) override {
    Buffer buffer = real_->allocate(bytes);
    buffers_[buffer.get()] = {buffer, bytes};
    return buffer;
  }
  void write(const Buffer& to, std::string_view bytes) override { real_->write(to, bytes); }
  void read_at(std::span<char> to, const Buffer& from, u64 offset) override {
    real_->read_at(to, from, offset);
  }
  void copy(const Buffer& to, const Buffer& from, u64 bytes) override {
    real_->copy(to, from, bytes);
  }
  void finish() override { real_->finish(); }

 private:
  class Watched final : public compute::Program {
   public:
    Watched(Saboteur& owner, std::unique_ptr<Program> real)
        : owner_(owner), real_(std::move(real)) {}

    void launch(const std::string& kernel, const compute::Grid& grid,
                std::initializer_list<compute::Argument> arguments) override {
      real_->launch(kernel, grid, arguments);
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
    real_->read(writable_bytes_of(words), buffer);
    change(words);
    real_->write(buffer, bytes_of(words));
  }

  std::unique_ptr<compute::Device> real_;
  std::map<void*, std::pair<Buffer, u64>> buffers_;
  void* residue_ = nullptr;
  void* digits_ = nullptr;
  void* log_ = nullptr;
  std::function<void(const char*)> convert_;
  u64 passes_left_ = 0;
  std::function<void()> fault_;
};

// A prime that leaves the shortest transform a bit to spare in each word, for P-1.
constexpr u64 kCheckedExponent = 39'989;

class ExactChecksums : public ::surewarp::test::OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    device = std::make_unique<Saboteur>(open());
  }

  [[nodiscard]] std::unique_ptr<compute::Device> open() const {
    const Job job(run_options());
    return compute::open(job, select_device(job, KernelKind::portable, true));
  }

  [[nodiscard]] std::unique_ptr<Arithmetic> arithmetic() const {
    const Shape shape = choose_shape(kCheckedExponent, 0, device->limits()).value();
    return ibdwt_arithmetic(*device, shape, kCheckedExponent, {.checksums = true});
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
    u64 exponent = shape.max_exponent() * 15 / 16;
    while (std::gcd(exponent, shape.words()) > 1) --exponent;
    const auto checked = ibdwt_arithmetic(*device, shape, exponent, {.checksums = true});
    ASSERT_TRUE(checked->has_checksums());
    EXPECT_TRUE(exercise(*checked, exponent) == exercise(*gmp_arithmetic(exponent), exponent))
        << shape.name();
  }

  std::unique_ptr<Saboteur> device;
};
RUN_ON_DEVICES(ExactChecksums, ::surewarp::test::portable_kernel_devices());

TEST_P(ExactChecksums, HaveNoRacesAndRaiseNoFalseAlarm) {
  const compute::Limits limits = device->limits();
  expect_no_false_alarm({make_local_fft(3, 2, limits), make_local_fft(2, 2, limits), 2});
}

TEST_P(ExactChecksums, HoldWithTheLargestCarries) {
  const compute::Limits limits = device->limits();
  expect_no_false_alarm({make_local_fft(7, 16, limits), make_local_fft(10, 2, limits), 9});
  if (!on_real_gpu()) return;
  for (const u64 exponent : {57234283, 136279841, 332200007}) {
    expect_no_false_alarm(choose_shape(exponent, 0, limits).value());
  }
}

TEST_P(ExactChecksums, CatchSmallErrorsInSeveralWordsThatRoundOffDoesNotShow) {
  const auto checked = arithmetic();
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
    ASSERT_FALSE(exercise(*checked, kCheckedExponent)) << trial;
  }
  EXPECT_LT(checked->take_round_off(), 0.3);
  EXPECT_TRUE(exercise(*checked, kCheckedExponent));
}

TEST_P(ExactChecksums, PassAFlippedBitOnlyIfRoundingRemovedIt) {
  const auto checked = arithmetic();
  const auto right = exercise(*gmp_arithmetic(kCheckedExponent), kCheckedExponent);
  std::mt19937_64 random(2);
  int caught = 0;
  for (u64 trial = 0; trial < 640; ++trial) {
    device->strike_after(1 + random() % 5, [&] {
      device->edit_points(
          [&](std::span<u64> words) { words[random() % words.size()] ^= u64{1} << trial % 64; });
    });
    const auto result = exercise(*checked, kCheckedExponent);
    ASSERT_TRUE(!result || result == right) << trial;
    caught += result ? 0 : 1;
  }
  EXPECT_GT(caught, 400);
}

TEST_P(ExactChecksums, BringLucasLehmerThroughWipedMemoryAndADamagedLog) {
  const Options options{.method = Method::lucas_lehmer, .iterations = 100};
  Options on_cpu = options;
  on_cpu.run.device = "cpu";
  const auto wipe = [](auto words) { std::ranges::fill(words, 0); };
  for (const std::function<void()>& fault : std::vector<std::function<void()>>{
           [&] { device->edit_points(wipe); },
           [&] { device->edit_log([](std::span<i32> words) { words[100] ^= 1; }); },
           [&] { device->edit_points(wipe), device->edit_log(wipe); }}) {
    const Job job({});
    CheckedRun run(job, kCheckedExponent, [&](u64) { return arithmetic(); });
    device->strike_after(50, fault);
    const Result result = run_lucas_lehmer(run, options, nullptr);
    EXPECT_EQ(result.res64, test(kCheckedExponent, on_cpu).res64);
    EXPECT_EQ(result.errors, 1);
  }
}

TEST_P(ExactChecksums, CoverTheRunningProductOfStageTwo) {
  const Job job({});
  const auto covered = [&](const ArithmeticFactory& factory, u64 victim) {
    CheckedRun run(job, kCheckedExponent, factory);
    device->strike_after(victim, [&] { device->edit_digits([](auto digits) { ++digits[7]; }); });
    auto result = stage_two(run, 12345, {100}, 1000, [] { return true; }, [](const auto&) {});
    return std::pair(result, run.errors());
  };
  const auto right = covered([](u64) { return gmp_arithmetic(kCheckedExponent); }, 0).first;
  for (u64 victim = 150; victim < 160; ++victim) {
    EXPECT_EQ(covered([&](u64) { return arithmetic(); }, victim), std::pair(right, u64{1}));
  }
}

TEST_P(ExactChecksums, OutlastTheirLog) {
  Options options{.run = run_options(), .method = Method::lucas_lehmer, .iterations = 11'000};
  options.checksums = true;
  const Result checked = test(kCheckedExponent, options);
  options.run.device = "cpu";
  EXPECT_EQ(checked.res64, test(kCheckedExponent, options).res64);
  EXPECT_EQ(checked.errors, 0);
}

}  // namespace
}  // namespace surewarp::mersenne
