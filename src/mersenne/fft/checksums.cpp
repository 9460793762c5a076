#include "mersenne/fft/checksums.hpp"

#include <array>
#include <numeric>
#include <random>

#include "mersenne/fft/tables.hpp"

namespace surewarp::mersenne {
namespace {

// Eight carries times a doubled limb fit 63 bits. The others are as in kernels/carry_sums.cl.
constexpr u64 kLimbBits = 27;
constexpr u64 kPieceBits = 22;
constexpr u64 kHalfBits = 15;
constexpr u64 kEntryWords = 12;

constexpr u64 kLogWords = kEntryWords * (1 + Checksums::kLoggedPasses);

constexpr auto kKept = static_cast<Register>(~u32{0});

/// 2 is a square modulo a prime that is 7 modulo 8, and the squares form a group of odd order. If
/// that is coprime to the length, 2 has a root of that degree.
i64 random_prime(u64 words) {
  constexpr i64 kEighths = i64{1} << (2 * kLimbBits - 3);
  std::random_device random;
  while (true) {
    const i64 candidate = 8 * std::uniform_int_distribution(kEighths / 2, kEighths - 1)(random) + 7;
    if (std::gcd(candidate / 2, words) == 1 &&
        mpz_probab_prime_p(mpz_class(candidate).get_mpz_t(), 25) > 0) {
      return candidate;
    }
  }
}

}  // namespace

bool Checksums::are_sound(const Shape& shape, u64 bits) {
  return std::gcd(bits, shape.words()) == 1;
}

u64 Checksums::device_bytes(const Shape& shape) {
  return sizeof(i64) * (shape.height() + 4 * shape.width()) + sizeof(i32) * kLogWords;
}

Checksums::Checksums(compute::Device& device, const Shape& shape, u64 bits)
    : device_(device),
      prime_(random_prime(shape.words())),
      half_(prime_ / 2 + 1),
      log_(device.upload(std::vector(kLogWords, 0))) {
  mpz_class degree = shape.words();
  mpz_invert(degree.get_mpz_t(), degree.get_mpz_t(), mpz_class(prime_ / 2).get_mpz_t());
  const i64 root = power(2, degree.get_ui());
  carry_factor_ = 1 - power(root, bits);
  const auto factor_of = [&](u64 word) {
    const u64 phase = phase_of(word, shape, bits);
    return Factor{phase, power(root, phase)};
  };
  for (u64 i = 0; i < shape.height(); ++i) heights_.push_back(factor_of(i * 2 * shape.width()));
  for (u64 word = 0; word < 2 * shape.width(); ++word) columns_.push_back(factor_of(word));

  std::vector<i64> table;
  for (const u64 phase : height_phases(shape, bits)) {
    const i64 value = power(root, phase);
    table.push_back(value % (i64{1} << kLimbBits) | value >> kLimbBits << 32);
  }
  // The kernel doubles a weight whose phases did not wrap, where the transform halves the others.
  for (const Factor& column : columns_) {
    table.push_back(times(column.value, half_));
    table.push_back(times(table.back(), i64{1} << kLimbBits));
  }
  factors_ = device.upload(table);
}

void Checksums::keep(Register from) { copy(kKept, from); }

void Checksums::product(Register to, Affine then) {
  pending_.push_back({Operation::Kind::product, to, to, kKept, then});
  ++pending_passes_;
}

void Checksums::difference(Register to, Register a, Register b) {
  pending_.push_back({Operation::Kind::difference, to, a, b});
}

void Checksums::copy(Register to, Register from) {
  pending_.push_back({Operation::Kind::copy, to, from, from});
}

// One step may take two passes.
bool Checksums::log_is_full() const { return pending_passes_ + 2 > kLoggedPasses; }

void Checksums::empty_log() {
  std::vector<i32> log(kEntryWords * (1 + std::exchange(pending_passes_, 0)));
  device_.finish();
  device_.read(writable_bytes_of(log), log_);
  device_.write(log_, bytes_of(std::vector(kLogWords, 0)));
  std::span<const i32> entry(log);
  for (const auto& [kind, to, a, b, then] : std::exchange(pending_, {})) {
    Wide sum = sums_[a];
    if (kind == Operation::Kind::difference) sum -= sums_[b];
    if (kind == Operation::Kind::product) {
      entry = entry.subspan(kEntryWords);
      // The addend went in with the carries, but came out of no word.
      sum = sum * sums_[b] * then.times + then.plus +
            Wide{carry_factor_} * (logged_sum(entry) - then.plus);
    }
    sums_[to] = modulo(sum);
  }
}

void Checksums::set(Register to, std::span<const i32> digits) {
  empty_log();
  sums_[to] = sum_of(digits);
}

bool Checksums::confirm(Register which, std::span<const i32> digits) {
  empty_log();
  return sums_[which] == sum_of(digits);
}

i64 Checksums::modulo(Wide value) const {
  const auto rest = static_cast<i64>(value % prime_);
  return rest < 0 ? rest + prime_ : rest;
}

i64 Checksums::power(i64 base, u64 exponent) const {
  i64 result = 1;
  for (; exponent > 0; exponent /= 2, base = times(base, base)) {
    if (exponent % 2 == 1) result = times(result, base);
  }
  return result;
}

i64 Checksums::sum_of(std::span<const i32> digits) const {
  const u64 words = digits.size();
  Wide total = 0;
  for (auto digit = digits.begin(); const Factor& height : heights_) {
    Wide row = 0;
    for (const Factor& column : columns_) {
      row += Wide{column.value << (height.phase + column.phase < words ? 1 : 0)} * *digit++;
    }
    total += times(modulo(row), height.value);
  }
  return times(modulo(total), half_);
}

i64 Checksums::logged_sum(std::span<const i32> entry) const {
  std::array<Wide, 2> halves{};
  for (u64 at = 0; at < kEntryWords; ++at) {
    halves.at(at / 6) += Wide{entry[at]} << (at / 2 % 3 * kPieceBits + at % 2 * kHalfBits);
  }
  return modulo(halves[0] + (Wide{modulo(halves[1])} << 64));
}

}  // namespace surewarp::mersenne
