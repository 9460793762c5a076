#pragma once

#include <filesystem>
#include <future>
#include <optional>
#include <vector>

#include "mersenne/methods/checked_run.hpp"
#include "mersenne/saves/save_folder.hpp"

namespace surewarp::mersenne {

/// Stores the residues that a proof needs while a PRP test runs, and makes the proof at its end.
/// Whatever goes wrong with them costs a recomputation, or power, but never the test.
class Prover {
 public:
  /// For a run from iteration `from` to `to`. With no folder or no power it does nothing.
  Prover(CheckedRun& run, const Options& options, const SaveFolder* folder, u64 from, u64 to);

  [[nodiscard]] u64 next_wanted(u64 after) const;

  /// Writes in the background; `flush` waits for that.
  void store(u64 iteration, Residue value);
  void flush();

  /// The verified proof, already in its place; nothing if none could be made.
  [[nodiscard]] std::optional<ProofFile> prove(const Residue& last);

 private:
  [[nodiscard]] std::filesystem::path path_of(u64 iteration) const;
  [[nodiscard]] bool fits_on_disk(u64 from, u64 to) const;

  /// Lowers the power until `suffices` agrees, and says why.
  void lower_until(const std::function<bool()>& suffices, std::string_view reason);

  /// Whether recomputing the residues up to `until` that `is_there` lacks is a small part of a
  /// test.
  [[nodiscard]] bool can_fill_gaps(u64 until, const std::function<bool(u64)>& is_there) const;

  [[nodiscard]] std::optional<Residue> load(u64 iteration) const;
  [[nodiscard]] Residue load_or_recompute(u64 iteration);

  /// In the folder of proofs, or failing that in the working folder.
  [[nodiscard]] std::optional<ProofFile> write(const std::string& bytes) const;

  CheckedRun& run_;
  const Options& options_;
  std::filesystem::path folder_;
  unsigned power_ = 0;
  std::vector<u64> points_;
  bool lost_a_residue_ = false;
  std::future<void> writing_;
};

}  // namespace surewarp::mersenne
