// A device that makes mistakes must still give the right residue, or none.

#include <gmock/gmock.h>

#include <set>

#include "device/select.hpp"
#include "mersenne/arithmetic/to_mpz.hpp"
#include "mersenne/fft/shape_choice.hpp"
#include "mersenne/fft/transform.hpp"
#include "mersenne/methods/methods.hpp"
#include "mersenne/methods/stage_two.hpp"
#include "support/support.hpp"

namespace surewarp::mersenne {
namespace {

// A composite, since its residue has more to get wrong. The values are in data/mersenne/full.tsv.
constexpr u64 kExponent = 1277;
constexpr u64 kPrpRes64 = 0x076d5c08e15214ed;
constexpr u64 kLucasLehmerRes64 = 0x5613a480590e78ba;

enum class Fault { flipped_bit, zeroed_register, zeroed_memory, impossible_word, out_of_memory };

/// Strikes the operations for which `strikes(number of the operation)` holds; memory runs out at
/// the registers for whose numbers it does. It hides any checksums, since it strikes above them.
class FaultyArithmetic final : public Arithmetic {
 public:
  FaultyArithmetic(std::unique_ptr<Arithmetic> sound, Fault fault, std::function<bool(u64)> strikes)
      : sound_(std::move(sound)), fault_(fault), strikes_(std::move(strikes)) {
    for (const Register each : kAll) sound_->write(each, 1);
  }

  void write(Register to, const Residue& residue) override {
    sound_->write(to, residue);
    tick(to);
  }

  std::optional<Residue> read(Register from) override {
    tick(from);
    return std::exchange(unreadable_, false) ? std::nullopt : sound_->read(from);
  }

  void square(Register x, Affine then) override {
    sound_->square(x, then);
    tick(x);
  }

  void multiply_and_square(Register product, Register x, Affine then) override {
    sound_->multiply_and_square(product, x, then);
    tick(scramble(operations_) % 2 == 0 ? product : x);
  }

  u64 res64(Register from) override { return sound_->res64(from); }

  void multiply(Register product, Register x) override {
    sound_->multiply(product, x);
    sound_->write(x, 1);  // spoiled, but a fault may yet want to read it
    tick(product);
  }

  void subtract(Register to, Register a, Register b) override { sound_->subtract(to, a, b); }

  void copy(Register to, Register from) override {
    if (fault_ == Fault::out_of_memory && strikes_(static_cast<u64>(to)))
      throw resource_error("no room");
    sound_->copy(to, from);
  }

  [[nodiscard]] u64 max_registers() const override { return sound_->max_registers(); }
  void finish() override { sound_->finish(); }
  double take_round_off() override { return sound_->take_round_off(); }
  [[nodiscard]] u64 transform_words() const override { return sound_->transform_words(); }

 private:
  static constexpr std::array kAll{Register::value, Register::product, Register::scratch};

  void tick(Register target) {
    if (fault_ == Fault::out_of_memory || !strikes_(operations_++)) return;
    if (fault_ == Fault::flipped_bit) {
      sound_->write(target, *sound_->read(target) ^ mpz_class(1)
                                                        << scramble(operations_) % kExponent);
    }
    for (const Register each : kAll) {
      const bool zeroed =
          fault_ == Fault::zeroed_memory || (fault_ == Fault::zeroed_register && each == target);
      if (zeroed) sound_->write(each, 0);
    }
    unreadable_ = fault_ == Fault::impossible_word;
  }

  std::unique_ptr<Arithmetic> sound_;
  Fault fault_;
  std::function<bool(u64)> strikes_;
  u64 operations_ = 0;
  bool unreadable_ = false;
};

std::vector<std::string> notices;

Result run_with_faults(Method method, Fault fault, const std::function<bool(u64)>& strikes,
                       const ArithmeticFactory& sound, const SaveFolder* folder = nullptr,
                       u64 exponent = kExponent) {
  notices.clear();
  const Job job({.on_notice = [](std::string_view line) { notices.emplace_back(line); }});
  CheckedRun run(job, exponent, [&](u64 min_words) {
    return std::make_unique<FaultyArithmetic>(sound(min_words), fault, strikes);
  });
  const Options options{.method = method, .block = 100, .b1 = 400};
  if (method == Method::p_minus_1) return run_p_minus_1(run, options, folder);
  return (method == Method::prp ? run_prp : run_lucas_lehmer)(run, options, folder);
}

std::unique_ptr<Arithmetic> exact(u64 /*min_words*/) { return gmp_arithmetic(kExponent); }

TEST(Faults, OneAtEveryOperationOfATestIsSurvived) {
  constexpr u64 kSmall = 257;
  const mpz_class modulus = mersenne_number(kSmall);
  const auto power_of_3 = [&](mpz_class power) {
    mpz_powm(power.get_mpz_t(), mpz_class(3).get_mpz_t(), power.get_mpz_t(), modulus.get_mpz_t());
    return power;
  };
  mpz_class smooth = 1;
  for (u64 k = 2; k <= 400; ++k) smooth = lcm(smooth, to_mpz(k));
  mpz_class s = 4;
  for (u64 k = 0; k < kSmall - 2; ++k) s = (s * s - 2) % modulus;
  const auto sound = [](u64) { return gmp_arithmetic(kSmall); };
  for (const auto& [method, residue] :
       {std::pair{Method::prp, power_of_3(modulus - 1)},
        {Method::lucas_lehmer, s},
        {Method::p_minus_1, power_of_3(to_mpz(2 * kSmall) * smooth)}}) {
    u64 operations = 0;
    const auto count = [&](u64 number) { return operations = number + 1, false; };
    ASSERT_EQ(run_with_faults(method, Fault::flipped_bit, count, sound, nullptr, kSmall).errors, 0);
    u64 noticed = 0;
    for (u64 victim = 0; victim < operations; ++victim) {
      const Result result = run_with_faults(
          method, static_cast<Fault>(scramble(victim) % 4), [&](u64 n) { return n == victim; },
          sound, nullptr, kSmall);
      ASSERT_EQ(result.res64, low_64_bits(residue)) << "after a fault in operation " << victim;
      noticed += result.errors;
    }
    // The few others strike a value that is never used.
    EXPECT_GE(noticed, operations - 10);
  }
}

TEST(Faults, OneInTheCheckItselfCostsNoWork) {
  u64 operations = 0;
  const auto strikes = [&](u64 number) { return operations = number + 1, number == 1250; };
  const Result result = run_with_faults(Method::prp, Fault::flipped_bit, strikes, exact);
  EXPECT_EQ(result.res64, kPrpRes64);
  EXPECT_EQ(result.errors, 1);
  EXPECT_LT(operations, 1700);  // redoing the span would take 1200 more
}

TEST(Faults, AreTracedToTheResidueOrTheProduct) {
  // Operations 0 and 1 write the first value and the first product.
  for (const auto& [victim, side] : {std::pair{0U, "the residue"}, {1U, "the check's product"}}) {
    run_with_faults(Method::prp, Fault::flipped_bit, [&](u64 n) { return n == victim; }, exact);
    EXPECT_THAT(notices, testing::Contains(testing::HasSubstr(side)));
  }
}

/// The product of stage 2 from 100 to `b2`, and the number of errors.
std::pair<Residue, u64> stage_two_with(Fault fault, const std::function<bool(u64)>& strikes,
                                       u64 b2) {
  const Job job({});
  CheckedRun run(job, kExponent,
                 [&](u64) { return std::make_unique<FaultyArithmetic>(exact(0), fault, strikes); });
  const auto product = stage_two(run, 12345, {100}, b2, [] { return true; }, [](const auto&) {});
  return {product.value(), run.errors()};
}

TEST(Faults, AnywhereInStageTwoAreSurvivedWithoutChecksums) {
  u64 operations = 0;
  const Residue right =
      stage_two_with(
          Fault::flipped_bit, [&](u64 n) { return operations = n + 1, false; }, 400)
          .first;
  u64 noticed = 0;
  for (u64 victim = 0; victim < operations; ++victim) {
    const auto [product, errors] = stage_two_with(
        static_cast<Fault>(scramble(victim) % 4), [&](u64 n) { return n == victim; }, 400);
    ASSERT_TRUE(product == right) << "after a fault in operation " << victim;
    noticed += errors;
  }
  EXPECT_GT(noticed, operations / 2);  // the others strike values that are not used again
}

/// The same product with the stride 6, by GMP's own modular powers.
Residue plain_stage_two(u64 b2) {
  const mpz_class modulus = mersenne_number(kExponent);
  Residue product = 1;
  u64 last_giant = 0;
  for (mpz_class q = 100; mpz_nextprime(q.get_mpz_t(), q.get_mpz_t()), q <= to_mpz(b2);) {
    const u64 giant = (low_64_bits(q) + 3) / 6 * 6;
    if (std::exchange(last_giant, giant) == giant) continue;
    mpz_class power = 12345;
    mpz_powm(power.get_mpz_t(), power.get_mpz_t(), to_mpz(giant * giant).get_mpz_t(),
             modulus.get_mpz_t());
    product = product * (power + modulus - 12345) % modulus;
  }
  return product;
}

TEST(Faults, OfAllocationGiveStageTwoAShorterStride) {
  const auto with_registers = [](u64 count) {
    return stage_two_with(Fault::out_of_memory, [=](u64 n) { return n >= count; }, 50'000);
  };
  // Each of the strides 420, 210, 30 and 6 gives another product.
  std::set<Residue> products;
  for (const u64 count : {55, 54, 30, 10}) products.insert(with_registers(count).first);
  EXPECT_EQ(products.size(), 4);
  EXPECT_TRUE(with_registers(kStageTwoMinRegisters) == std::pair(plain_stage_two(50'000), u64{0}));
  EXPECT_TRUE(
      ::surewarp::test::fails_with(ErrorKind::resource, "no room", [&] { with_registers(7); }));
}

TEST(Faults, InTheCpusMemoryAreCaughtByItsChecksums) {
  static void* (*allocate)(std::size_t);
  static void* (*reallocate)(void*, std::size_t, std::size_t);
  static void (*release)(void*, std::size_t);
  static mp_limb_t* latest_residue;
  mp_get_memory_functions(&allocate, &reallocate, &release);
  const Residue dense = mersenne_number(kExponent) / 7;
  for (const Register victim : {Register::value, Register::product, Register::first_spare}) {
    for (const u64 flipped : {0, 1}) {
      const auto gmp = exact(0);
      ASSERT_TRUE(gmp->has_checksums());
      gmp->write(Register::value, dense);
      gmp->write(Register::product, dense);
      gmp->write(Register::first_spare, 5);
      const auto watch = [](std::size_t bytes) {
        void* block = allocate(bytes);
        if (bytes >= kExponent / 8) latest_residue = static_cast<mp_limb_t*>(block);
        return block;
      };
      mp_set_memory_functions(watch, reallocate, release);
      gmp->write(victim, dense);
      mp_set_memory_functions(allocate, reallocate, release);
      latest_residue[3] ^= flipped;
      gmp->square(Register::value, {.times = 3, .plus = -2});
      gmp->subtract(Register::scratch, Register::first_spare, Register::value);
      gmp->multiply(Register::product, Register::scratch);
      EXPECT_EQ(gmp->read(Register::product).has_value(), flipped == 0);
    }
  }
}

TEST(Faults, ThatNeverStopGiveNoResultAndNoSavefile) {
  const ::surewarp::test::TemporaryFolder parent;
  for (const Method method : {Method::prp, Method::lucas_lehmer}) {
    for (const Fault fault : {Fault::flipped_bit, Fault::zeroed_memory}) {
      const Options options{.method = method, .folder = parent.path()};
      const SaveFolder folder(test_id(kExponent, options), options);
      const u64 period = fault == Fault::flipped_bit ? 500 : 1;
      EXPECT_TRUE(::surewarp::test::fails_with(ErrorKind::check, "computes wrongly", [&] {
        run_with_faults(method, fault, [&](u64 n) { return n % period == 0; }, exact, &folder);
      }));
    }
  }
  EXPECT_THAT(parent.names(), testing::IsEmpty());
}

class FaultsOnDevice : public ::surewarp::test::OnDevice {
 protected:
  std::unique_ptr<compute::Device> open() {
    const Job job(run_options());
    return compute::open(job, select_device(job, KernelKind::portable, true));
  }
};
RUN_ON_DEVICES(FaultsOnDevice, ::surewarp::test::portable_kernel_devices());

TEST_P(FaultsOnDevice, RollBackToTheVerifiedState) {
  const auto device = open();
  for (const auto kind : {ArithmeticKind::fp64, ArithmeticKind::integer}) {
    const Shape shape = choose_shape(kind, kExponent, 0, device->limits()).value();
    const auto sound = [&](u64) { return ibdwt_arithmetic(*device, shape, kExponent); };
    const auto strikes = [](u64 number) { return number == 700; };
    const Result prp = run_with_faults(Method::prp, Fault::flipped_bit, strikes, sound);
    const Result ll = run_with_faults(Method::lucas_lehmer, Fault::zeroed_register, strikes, sound);
    EXPECT_EQ(prp.res64, kPrpRes64);
    EXPECT_EQ(ll.res64, kLucasLehmerRes64);
    EXPECT_EQ(prp.errors + ll.errors, 2);
  }
}

TEST_P(FaultsOnDevice, ThatShowInTheSelfTestStopTheWorkBeforeItStarts) {
  const auto device = open();
  for (const auto kind : {ArithmeticKind::fp64, ArithmeticKind::integer}) {
    const Shape shape = choose_shape(kind, kExponent, 0, device->limits()).value();
    const auto sound = [&](u64) { return ibdwt_arithmetic(*device, shape, kExponent); };
    EXPECT_TRUE(::surewarp::test::fails_with(ErrorKind::check, "at the start", [&] {
      run_with_faults(Method::prp, Fault::flipped_bit, [](u64 n) { return n % 3 == 0; }, sound);
    }));
  }
}

TEST_P(FaultsOnDevice, ATransformTooShortIsReplaced) {
  const auto device = open();
  for (const auto kind : {ArithmeticKind::fp64, ArithmeticKind::integer}) {
    // Two bits a word too many for the shortest.
    const u64 too_large = kind == ArithmeticKind::fp64 ? 47161 : 81001;
    const Job job({});
    CheckedRun run(job, too_large, [&](u64 min_words) {
      return ibdwt_arithmetic(*device, choose_shape(kind, 2, min_words, device->limits()).value(),
                              too_large);
    });
    const Result result = run_prp(run, {.iterations = 100}, nullptr);
    EXPECT_EQ(result.res64, test(too_large, {.run = {.device = "cpu"}, .iterations = 100}).res64);
    EXPECT_EQ(result.errors, 2);
    EXPECT_GT(result.transform_words, 2048);
  }
}

}  // namespace
}  // namespace surewarp::mersenne
