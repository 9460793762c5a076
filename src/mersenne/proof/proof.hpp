#pragma once

// A proof that a PRP test's last value is right, by Pietrzak's "Simple Verifiable Delay Functions"
// (2018), made non-interactive by the Fiat-Shamir heuristic. Each level gives the value in the
// middle of the squarings still to be vouched for, and a hash folds the two halves into one. As in
// gpuOwL, whose file this is, the challenges have 64 bits, and the halving stops after "power"
// levels.

#include <functional>
#include <string>
#include <vector>

#include "mersenne/methods/checked_run.hpp"

namespace surewarp::mersenne {

inline constexpr unsigned kMaxProofPower = 12;

struct Proof {
  u64 exponent = 0;
  std::vector<std::string> known_factors;
  Residue last;
  std::vector<Residue> middles;  ///< as many as its power
};

/// The iterations whose values a proof needs, ascending. They include those of each lower power.
[[nodiscard]] std::vector<u64> proof_points(u64 exponent, unsigned power);

/// Fills in the middles of a proof that has the rest.
void add_middles(CheckedRun& run, Proof& proof, unsigned power,
                 const std::function<Residue(u64 iteration)>& value_at);

[[nodiscard]] bool is_valid_proof(CheckedRun& run, const Proof& proof);

[[nodiscard]] std::string encode(const Proof& proof);
[[nodiscard]] Proof read_proof(const std::filesystem::path& path);

}  // namespace surewarp::mersenne
