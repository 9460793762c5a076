#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "surewarp/run.hpp"

namespace surewarp::mersenne {

inline constexpr std::uint64_t kMaxExponent = 2'000'000'000;

enum class Method {
  prp,           ///< Fermat's test to base 3, under the Gerbicz check
  lucas_lehmer,  ///< a proof of primality, under the pair invariant
};

struct Options {
  RunOptions run;
  Method method = Method::prp;
  /// Where savefiles are kept and resumed from; empty for none.
  std::filesystem::path folder;
  /// Stop after this many more iterations, unless the test ends first.
  std::optional<std::uint64_t> iterations;
  /// Squarings between the Gerbicz check's products; 0 for the default. A savefile's own wins.
  std::uint64_t block = 0;
};

/// Every residue here has passed the method's check.
struct Result {
  std::string device;
  std::uint64_t iteration = 0;
  /// Whether 2^p - 1 is prime (for PRP, probably prime); nothing if the test stopped early.
  std::optional<bool> prime;
  /// The low bits of the final residue as GIMPS reports it, or else of the last iteration's.
  std::uint64_t res64 = 0;
  std::string res2048;                    ///< in hex; only of a finished PRP test
  std::uint64_t errors = 0;               ///< checks that failed and were recovered from
  std::uint64_t transform_words = 0;      ///< 0 on the CPU, where the arithmetic is exact
  double microseconds_per_iteration = 0;  ///< of this run, without start-up and pauses to check
};

/// Tests 2^exponent - 1, for a prime exponent. When cancelled it checks and saves, then throws.
/// If the device keeps failing the check, it throws `ErrorKind::check`.
[[nodiscard]] Result test(std::uint64_t exponent, const Options& options = {});

/// Deletes a test's savefiles. `test` never does, so that its result can be stored first.
void remove_savefiles(std::uint64_t exponent, const Options& options);

}  // namespace surewarp::mersenne
