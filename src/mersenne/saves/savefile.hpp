#pragma once

#include <string>
#include <string_view>

#include "mersenne/arithmetic/arithmetic.hpp"
#include "surewarp/mersenne.hpp"

namespace surewarp::mersenne {

inline constexpr u64 kMaxBlock = 100'000;

/// Which test a savefile belongs to.
struct TestId {
  Method method;
  u64 exponent;
  u64 b1 = 0;
};

struct Savefile {
  u64 iteration = 0;
  Residue body;  ///< for PRP the Gerbicz product, from which the value follows; else the value
  double seconds = 0;
  u64 block = 0;  ///< this and the rest for PRP only
  u64 res64 = 0;
  u64 errors = 0;
};

/// Stage 2 of P-1 after the primes up to some bound.
struct StageTwoState {
  u64 covered_to = 0;
  Residue product = 1;
};

/// PRP and LL in PRPLL's format, version 13; P-1 in one like it.
[[nodiscard]] std::string encode(const TestId& test, const Savefile& savefile);

/// Reads those, and gpuOwL's from version 9 on. Throws an input error that names the damage.
[[nodiscard]] Savefile decode(const TestId& test, std::string_view bytes);

[[nodiscard]] std::string encode_stage_two(const TestId& test, const StageTwoState& state);
[[nodiscard]] StageTwoState decode_stage_two(const TestId& test, std::string_view bytes);

/// A CRC-32, then the residue in 32-bit words: a savefile's body, or a stored proof residue.
[[nodiscard]] std::string encode_with_crc(const Residue& residue, u64 exponent);
[[nodiscard]] Residue decode_with_crc(std::string_view bytes, u64 exponent);

}  // namespace surewarp::mersenne
