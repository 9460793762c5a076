#include "mersenne/digits.hpp"

#include <algorithm>
#include <cstdlib>

namespace surewarp::mersenne {
namespace {

/// The digits' widths, one after another.
class Widths {
 public:
  Widths(u64 bits, u64 count) : count_(count), small_(bits / count), big_words_(bits % count) {}

  u64 next() {
    const bool big = phase_ < big_words_;
    phase_ += (big ? count_ : 0) - big_words_;
    return small_ + (big ? 1 : 0);
  }

 private:
  u64 count_;
  u64 small_;
  u64 big_words_;
  u64 phase_ = 0;
};

}  // namespace

void to_digits(const mpz_class& value, u64 bits, std::span<i32> digits) {
  const std::span limbs(mpz_limbs_read(value.get_mpz_t()), mpz_size(value.get_mpz_t()));
  const auto limb = [&](u64 index) { return index < limbs.size() ? limbs[index] : 0; };
  Widths widths(bits, digits.size());
  u64 position = 0;
  i64 carry = 0;
  for (i32& digit : digits) {
    const u64 width = widths.next();
    const u64 shift = position % 64;
    const u64 window = limb(position / 64) >> shift | limb(position / 64 + 1) << 1 << (63 - shift);
    const i64 sum = static_cast<i64>(window & ((u64{1} << width) - 1)) + carry;
    carry = (sum + (i64{1} << (width - 1))) >> width;
    digit = static_cast<i32>(sum - (carry << width));
    position += width;
  }
  digits[0] += static_cast<i32>(carry);
}

std::optional<mpz_class> from_digits(std::span<const i32> digits, u64 bits) {
  const auto limb_count = static_cast<mp_size_t>(bits / 64 + 1);
  mpz_class value;
  mp_limb_t* limb = mpz_limbs_write(value.get_mpz_t(), limb_count);
  Widths widths(bits, digits.size());
  u64 pending = 0;
  u64 pending_bits = 0;
  i64 carry = 0;
  for (const i64 digit : digits) {
    const u64 width = widths.next();
    if (std::abs(digit) > i64{4} << width) return std::nullopt;
    const auto field = static_cast<u64>(digit + carry) & ((u64{1} << width) - 1);
    carry = (digit + carry) >> width;
    pending |= field << pending_bits;
    pending_bits += width;
    if (pending_bits >= 64) {
      *limb++ = pending;
      pending_bits -= 64;
      pending = field >> (width - pending_bits);
    }
  }
  *limb = pending;
  mpz_limbs_finish(value.get_mpz_t(), limb_count);
  return value + carry;
}

}  // namespace surewarp::mersenne
