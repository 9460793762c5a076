#pragma once

// A savefile is a line of text, then a residue in 32-bit words, lowest first. Those of PRP and
// Lucas-Lehmer are gpuOwL's and PRPLL's; the others are ours, in the same manner.

#include <string>
#include <string_view>

#include "mersenne/methods/recurrence.hpp"
#include "surewarp/mersenne.hpp"

namespace surewarp::mersenne {

inline constexpr u64 kMaxBlock = 100'000;

enum class Work { prp, lucas_lehmer, p_minus_1, certificate };

/// Which test a savefile belongs to.
struct TestId {
  Work work;
  u64 exponent;
  u64 b1 = 0;
  u32 start_crc = 0;  ///< of a certificate's start value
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

/// PRP and LL in PRPLL's format, version 13, and the others in one like it.
[[nodiscard]] std::string encode(const TestId& test, const Savefile& savefile);

/// Reads those, and gpuOwL's from version 9 on. Throws an input error that names the damage.
[[nodiscard]] Savefile decode(const TestId& test, std::string_view bytes);

[[nodiscard]] std::string encode_stage_two(const TestId& test, const StageTwoState& state);
[[nodiscard]] StageTwoState decode_stage_two(const TestId& test, std::string_view bytes);

/// A span that a stop left unchecked. `origin` is words that name the state at its start.
[[nodiscard]] std::string encode_unchecked(u64 exponent, const std::string& origin,
                                           const State& state);
[[nodiscard]] State decode_unchecked(u64 exponent, const std::string& origin,
                                     std::string_view bytes);

/// A CRC-32, then the residue in 32-bit words: a savefile's body, or a stored proof residue.
[[nodiscard]] std::string encode_with_crc(const Residue& residue, u64 exponent);
[[nodiscard]] Residue decode_with_crc(std::string_view bytes, u64 exponent);

}  // namespace surewarp::mersenne
