#pragma once

#include <string>
#include <string_view>

#include "mersenne/arithmetic.hpp"
#include "surewarp/mersenne.hpp"

namespace surewarp::mersenne {

inline constexpr u64 kMaxBlock = 100'000;

/// The content of a savefile in PRPLL's format, version 13.
struct Savefile {
  u64 iteration = 0;
  Residue body;  ///< for PRP the Gerbicz product, from which the value follows; for LL the value
  double seconds = 0;
  u64 block = 0;  ///< this and the rest for PRP only
  u64 res64 = 0;
  u64 errors = 0;
};

[[nodiscard]] std::string encode(Method method, u64 exponent, const Savefile& savefile);

/// Throws an input error that names the damage.
[[nodiscard]] Savefile decode(Method method, u64 exponent, std::string_view bytes);

/// The iteration that decides a test.
[[nodiscard]] constexpr u64 last_iteration(Method method, u64 exponent) {
  return method == Method::prp ? exponent : exponent - 2;
}

}  // namespace surewarp::mersenne
