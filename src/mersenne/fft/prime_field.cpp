#include "mersenne/fft/prime_field.hpp"

#include <algorithm>

#include "mersenne/arithmetic/arithmetic.hpp"
#include "mersenne/arithmetic/to_mpz.hpp"

namespace surewarp::mersenne {
namespace {

constexpr u64 kLowPowers = 2048;

i64 inverse_modulo(i64 value, i64 modulus) {
  mpz_class inverse = to_mpz(value);
  mpz_invert(inverse.get_mpz_t(), inverse.get_mpz_t(), to_mpz(modulus).get_mpz_t());
  return static_cast<i64>(low_64_bits(inverse));
}

}  // namespace

std::optional<std::array<i64, kPlanes>> primes_for(u64 points, i64 limit) {
  std::array<i64, kPlanes> primes{};
  const auto step = static_cast<i64>(points);
  u32 found = 0;
  for (i64 candidate = limit / step * step - 1; candidate > 0; candidate -= step) {
    if (mpz_probab_prime_p(to_mpz(candidate).get_mpz_t(), 1) == 0) continue;
    primes.at(found) = candidate;
    if (++found == kPlanes) return primes;
  }
  return std::nullopt;
}

PrimeField::PrimeField(i64 prime, u64 points) : prime_(prime), points_(points) {
  roots_ = powers_of(primitive_root(), points);
  // 2 is a square, as q is 7 modulo 8, and the squares' order is coprime to q + 1.
  const auto words = static_cast<i64>(2 * points);
  weights_ = powers_of(power({2, 0}, inverse_modulo(words, prime / 2)), 2 * points);
}

PrimeField::Element PrimeField::times(const Element& a, const Element& b) const {
  return {(a[0] * b[0] + (prime_ - a[1]) * b[1]) % prime_, (a[0] * b[1] + a[1] * b[0]) % prime_};
}

i64 PrimeField::inverse(i64 a) const { return inverse_modulo(a, prime_); }

PrimeField::Element PrimeField::root(u64 k, u64 order) const {
  return look_up(roots_, k % order * (points_ / order));
}

i64 PrimeField::weight(i64 phase) const {
  if (phase >= 0) return look_up(weights_, phase)[0];
  return times(look_up(weights_, 2 * points_ + phase)[0], prime_ / 2 + 1);
}

PrimeField::Element PrimeField::power(Element base, u64 exponent) const {
  Element result{1, 0};
  for (; exponent > 0; exponent /= 2, base = times(base, base)) {
    if (exponent % 2 == 1) result = times(result, base);
  }
  return result;
}

PrimeField::Element PrimeField::primitive_root() const {
  const auto has_full_order = [&](const Element& root) {
    return power(root, points_ / 4) == Element{0, 1} &&
           std::ranges::none_of(std::array<u64, 5>{3, 5, 7, 11, 13}, [&](u64 factor) {
             return points_ % factor == 0 && power(root, points_ / factor) == Element{1, 0};
           });
  };
  for (i64 real = 2;; ++real) {
    const Element root = power({real, 1}, (prime_ - 1) * ((prime_ + 1) / points_));
    if (has_full_order(root)) return root;
  }
}

PrimeField::Powers PrimeField::powers_of(const Element& base, u64 count) const {
  Powers powers{{{1, 0}}, {{1, 0}}};
  while (powers.low.size() < kLowPowers) powers.low.push_back(times(powers.low.back(), base));
  const Element stride = power(base, kLowPowers);
  while (powers.high.size() * kLowPowers < count) {
    powers.high.push_back(times(powers.high.back(), stride));
  }
  return powers;
}

PrimeField::Element PrimeField::look_up(const Powers& powers, u64 exponent) const {
  return times(powers.low[exponent % kLowPowers], powers.high[exponent / kLowPowers]);
}

}  // namespace surewarp::mersenne
