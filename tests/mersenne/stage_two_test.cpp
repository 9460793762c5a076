// Stage 2 must leave out no prime, and take few products.

#include "mersenne/methods/stage_two.hpp"

#include <gmock/gmock.h>

#include <map>

#include "mersenne/arithmetic/spectra.hpp"
#include "mersenne/arithmetic/to_mpz.hpp"
#include "mersenne/fft/headroom.hpp"
#include "mersenne/fft/shape_choice.hpp"
#include "mersenne/methods/stage_two_plan.hpp"
#include "support/support.hpp"

namespace surewarp::mersenne {
namespace {

bool is_prime(u64 n) { return mpz_probab_prime_p(to_mpz(n).get_mpz_t(), 25) > 0; }

std::vector<u64> primes_in(u64 above, u64 last) {
  std::vector<u64> primes;
  for (u64 n = above + 1; n <= last; ++n) {
    if (is_prime(n)) primes.push_back(n);
  }
  return primes;
}

/// For each prime q a "lane": a prime modulus in which y has the order q. So the lane of a product
/// is zero exactly if a factor of it is a multiple of y^q - 1. A residue has a limb for each lane.
struct Lanes {
  explicit Lanes(std::vector<u64> primes) : orders(std::move(primes)) {
    orders.push_back(1'000'000'289);  // never covered, so the whole is never zero
    for (const u64 q : orders) {
      u64 modulus = 2 * q + 1;
      while (!is_prime(modulus)) modulus += 2 * q;
      mpz_class root = 1;
      for (mpz_class base = 2; root == 1; ++base) {
        mpz_powm(root.get_mpz_t(), base.get_mpz_t(), to_mpz(modulus / q).get_mpz_t(),
                 to_mpz(modulus).get_mpz_t());
      }
      y += root << (64 * moduli.size());
      moduli.push_back(modulus);
    }
  }

  [[nodiscard]] std::vector<u64> missed_by(const Residue& product) const {
    std::vector<u64> missed;
    for (mp_size_t lane = 0; lane + 1 < std::ssize(orders); ++lane) {
      if (mpz_getlimbn(product.get_mpz_t(), lane) != 0) missed.push_back(orders[lane]);
    }
    return missed;
  }

  std::vector<u64> orders, moduli;
  Residue y;
  u64 products = 0;
  std::vector<RoomForSums> rooms;
  bool checksums = true;
  std::function<void(u32 slots)> on_allocation = [](u32) {};
  u64 product_to_spoil = 0;
};

/// It also holds its user to the rules about spoiled registers, differences and sums.
class LaneArithmetic final : public Arithmetic {
 public:
  LaneArithmetic(Lanes& lanes, u64 words) : lanes_(lanes), words_(words) {}

  void write(Register to, const Residue& residue) override {
    registers_[to] = each([&](u64 lane) {
      return residue == 1 ? 1 : mpz_getlimbn(residue.get_mpz_t(), static_cast<mp_size_t>(lane));
    });
  }

  std::optional<Residue> read(Register from) override {
    const std::vector<u64>& limbs = plain(from).limbs;
    Residue residue;
    mpz_import(residue.get_mpz_t(), limbs.size(), -1, sizeof(u64), 0, 0, limbs.data());
    return residue;
  }

  u64 res64(Register from) override { return plain(from).limbs[0]; }

  void square(Register x, Affine then) override {
    multiply_by(x, plain(x));
    registers_[x] = each([&](u64 lane) { return plain(x).limbs[lane] + then.plus; });
  }

  void multiply_and_square(Register product, Register x, Affine then) override {
    multiply_by(product, plain(x));
    square(x, then);
  }

  void multiply(Register product, Register x) override { multiply_by(product, take(x)); }

  void subtract(Register to, Register a, Register b) override {
    Value difference = each([&, &left = plain(a), &right = plain(b)](u64 lane) {
      return left.limbs[lane] + lanes_.moduli[lane] - right.limbs[lane];
    });
    difference.is_plain = false;
    registers_[to] = difference;
  }

  void copy(Register to, Register from) override { registers_[to] = plain(from); }
  [[nodiscard]] bool has_checksums() const override { return lanes_.checksums; }
  [[nodiscard]] u64 max_registers() const override { return 127; }
  void finish() override {}
  double take_round_off() override { return 0; }
  [[nodiscard]] u64 transform_words() const override { return words_; }

  [[nodiscard]] std::vector<RoomForSums> rooms_for_sums(u64 /*registers*/) const override {
    return lanes_.rooms;
  }

  std::unique_ptr<Spectra> make_spectra(u32 slots) override {
    lanes_.on_allocation(slots);
    return std::make_unique<Slots>(*this, slots);
  }

 private:
  __extension__ using Wide = unsigned __int128;

  struct Value {
    std::vector<u64> limbs;
    bool is_plain = true;
    bool is_sum = false;
  };

  class Slots final : public Spectra {
   public:
    Slots(LaneArithmetic& owner, u32 count) : owner_(owner), slots_(count) {}

    void keep(u32 slot, Register x) override { slots_.at(slot) = owner_.take(x); }

    void multiply(Register product, u32 slot) override {
      if (slots_.at(slot).is_sum) require(owner_.read(product) == owner_.ones());
      owner_.multiply_by(product, slots_[slot]);
    }

    void correlate(const Correlation& c) override {
      require(c.count <= Correlation::kMaxCount && c.count + 2 * c.half <= c.ring);
      for (u32 j = 0; j < c.count; ++j) {
        std::vector<Wide> sums(owner_.lanes_.moduli.size());
        for (u32 i = 0; i <= 2 * c.half; ++i) {
          const Value& tap = slots_.at(c.tap(i));
          const Value& input = slots_.at(c.input(j + i));
          require(!tap.is_sum && !input.is_sum && !tap.limbs.empty() && !input.limbs.empty());
          for (u64 lane = 0; lane < sums.size(); ++lane) {
            sums[lane] += Wide{tap.limbs[lane]} * input.limbs[lane];
          }
        }
        (slots_[c.input(j)] = owner_.each([&](u64 lane) { return sums[lane]; })).is_sum = true;
      }
    }

   private:
    LaneArithmetic& owner_;
    std::vector<Value> slots_;
  };

  static void require(bool rule) {
    if (!rule) throw std::logic_error("a rule of Arithmetic is broken");
  }

  template <class OfLane>
  [[nodiscard]] Value each(OfLane of_lane) const {
    Value value{lanes_.moduli};
    for (u64 lane = 0; u64& limb : value.limbs) limb = of_lane(lane++) % limb;
    return value;
  }

  const Residue& ones() {
    if (ones_ == 0) ones_ = mersenne_number(64 * lanes_.moduli.size()) / mersenne_number(64);
    return ones_;
  }

  const Value& plain(Register which) {
    require(registers_.at(which).is_plain);
    return registers_.at(which);
  }

  Value take(Register which) {
    require(registers_.contains(which));
    return std::move(registers_.extract(which).mapped());
  }

  void multiply_by(Register product, const Value& x) {
    const u64 fault = ++lanes_.products == lanes_.product_to_spoil ? 1 : 0;
    registers_[product] = each([&, &left = plain(product)](u64 lane) {
      return Wide{left.limbs[lane]} * x.limbs.at(lane) + fault;
    });
  }

  Lanes& lanes_;
  u64 words_;
  std::map<Register, Value> registers_;
  Residue ones_;
};

CheckedRun run_on(const Job& job, Lanes& lanes) {
  return {job, 127, [&](u64 words) { return std::make_unique<LaneArithmetic>(lanes, words); }};
}

Residue whole_stage_two(CheckedRun& run, const Lanes& lanes, u64 b1, u64 b2) {
  return stage_two(run, lanes.y, {b1}, b2, [] { return true; }, [](const auto&) {}).value();
}

constexpr u64 kAnySlots = 1000;

TEST(StageTwo, EitherWayCoversEveryPrimeAtEveryStrideAndAcrossAnyStop) {
  const Job job({});
  for (const u64 stride : {6, 30, 60, 150, 210, 330, 510}) {
    // From the first of these the polynomial's chirp has a mirror image, and from the second none.
    for (const u64 b1 : {u64{17}, stride * baby_steps(stride).size() + 11}) {
      const u64 b2 = b1 + std::min<u64>(40 * stride, 2500) + scramble(stride + b1) % stride;
      Lanes lanes(primes_in(b1, b2));
      for (const auto cover : {cover_by_pairing, cover_by_polynomial}) {
        CheckedRun run = run_on(job, lanes);
        lanes.products = 0;
        const u64 stop = b1 + scramble(b2) % (b2 - b1) / 2;
        const auto part = cover(run, {lanes.y, stride, {b1}, b2, [&](u64 q) { return q < stop; }});
        StageTwoState state = part.value();
        EXPECT_THAT(lanes.missed_by(state.product), testing::Each(testing::Gt(state.covered_to)));
        if (state.covered_to < b2) {
          state = cover(run, {lanes.y, stride, state, b2, [](u64) { return true; }}).value();
        }
        EXPECT_EQ(state.covered_to, b2);
        EXPECT_THAT(lanes.missed_by(state.product), testing::IsEmpty()) << stride << " from " << b1;
        EXPECT_EQ(run.products(), lanes.products);
      }
    }
  }
}

TEST(StageTwo, MissesWhatLiesBeyondItsBounds) {
  const Job job({});
  Lanes lanes({20011, 30011, 50021});
  CheckedRun run = run_on(job, lanes);
  const auto state =
      cover_by_polynomial(run, {lanes.y, 210, {25000}, 35000, [](u64) { return true; }});
  EXPECT_THAT(lanes.missed_by(state.value().product), testing::ElementsAre(20011, 50021));
}

TEST(StageTwo, MakesDoWithLessMemoryAndSurvivesAFaultWithoutChecksums) {
  std::string notices;
  const Job job({.on_notice = [&](std::string_view line) { notices += line; }});
  Lanes lanes({1009, 499'979, 999'983});
  lanes.rooms = {{0, 1000, kAnySlots, 1}};
  lanes.checksums = false;
  lanes.product_to_spoil = 5000;
  lanes.on_allocation = [](u32 slots) {
    if (slots > polynomial_slots(24)) throw resource_error("no room");
  };
  CheckedRun run = run_on(job, lanes);
  EXPECT_THAT(lanes.missed_by(whole_stage_two(run, lanes, 1000, 1'000'000)), testing::IsEmpty());
  EXPECT_EQ(run.errors(), 1);
  EXPECT_THAT(notices, testing::HasSubstr("less memory: no roomstage 2 evaluates a polynomial of "
                                          "degree 48 at a stride of 210"));
}

TEST(StageTwo, MovesToALongerTransformOnlyWhereThatRepays) {
  const Job job({});
  Lanes lanes({});
  lanes.rooms = {{0, 17, kAnySlots, 1}, {5, 1000, kAnySlots, 1.9}};
  for (const auto& [b2, words] : {std::pair{100'000, 0}, {3'000'000, 5}}) {
    CheckedRun run = run_on(job, lanes);
    std::ignore = whole_stage_two(run, lanes, 1000, b2);
    EXPECT_EQ(run.arithmetic().transform_words(), words);
  }
}

TEST(StageTwo, TakesAtMost55ProductsFor100PrimesIn8GiB) {
  constexpr u64 kP = 136'279'841;
  constexpr double kPrimes = 1'779'361;
  const compute::Limits card{8 * kGiB, 99 * kKiB, 1024, 46, 100 * kKiB, 36 * kMiB};
  const Job job({});
  for (const auto& [kind, headroom] :
       {std::pair{ArithmeticKind::fp64, kP / 15}, {ArithmeticKind::integer, u64{0}}}) {
    Lanes lanes({1'000'003, 29'999'999});
    lanes.rooms = rooms_for_sums_from(choose_shape(kind, kP + headroom, 0, card).value(), kP, card,
                                      kPolynomialRegisters);
    CheckedRun run = run_on(job, lanes);
    EXPECT_THAT(lanes.missed_by(whole_stage_two(run, lanes, 1'000'000, 30'000'000)),
                testing::IsEmpty());
    EXPECT_LT(lanes.products, 0.55 * kPrimes);
  }
}

TEST(StageTwo, EstimatesTheNumberOfPrimes) {
  for (const auto& [bound, primes] :
       {std::pair{1e4, 1229.0}, {1e6, 78498}, {1e8, 5761455}, {1e11, 4118054813}}) {
    EXPECT_NEAR(primes_up_to(static_cast<u64>(bound)) / primes, 1, 0.005);
  }
}

}  // namespace
}  // namespace surewarp::mersenne
