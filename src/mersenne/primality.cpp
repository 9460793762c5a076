#include "mersenne/primality.hpp"

#include <algorithm>
#include <cmath>

#include "core/stopwatch.hpp"

namespace surewarp::mersenne {
namespace {

constexpr u64 kBase = 3;

/// One run of a test, from its savefile or its start to where it is to stop.
class TestRun {
 public:
  TestRun(const Job& job, u64 exponent, const Options& options, const SaveFolder* folder,
          const ArithmeticFactory& factory)
      : job_(job),
        exponent_(exponent),
        options_(options),
        folder_(folder),
        run_(job, exponent, last_iteration(options.method, exponent), factory) {}

  Result run() {
    const State state = options_.method == Method::prp ? run_prp() : run_lucas_lehmer();
    Result result{.iteration = state.iteration,
                  .res64 = low_64_bits(state.value),
                  .errors = resumed_.errors + run_.errors(),
                  .transform_words = run_.arithmetic().transform_words(),
                  .microseconds_per_iteration = run_.microseconds_per_iteration()};
    if (state.iteration < last_iteration(options_.method, exponent_)) return result;
    if (options_.method == Method::prp) {
      const Residue residue = divide_by_3(divide_by_3(state.value));
      result.prime = residue == 1;
      result.res64 = low_64_bits(residue);
      result.res2048 = Residue(residue & mersenne_number(2048)).get_str(16);
      result.res2048.insert(0, 512 - result.res2048.size(), '0');
    } else {
      result.prime = state.value == 0;
    }
    return result;
  }

 private:
  State run_prp() {
    State state{.value = kBase};
    resume([&](const Savefile& savefile) {
      const Squarings squarings(kBase, savefile.block);
      for (int attempt = 0; attempt < 2; ++attempt) {
        const auto value = squarings.value_for(run_.arithmetic(), savefile.body);
        if (value && *value != 0 && low_64_bits(*value) == savefile.res64) {
          state = {savefile.iteration, *value, savefile.body};
          return true;
        }
      }
      return false;
    });
    const u64 block = resumed_.block > 0 ? resumed_.block : block_for_new_test();
    const u64 stop = folder_ != nullptr ? folder_->last_stop() : 0;
    const u64 target =
        target_from(stop / block * block == state.iteration ? stop : state.iteration);

    state = run_.advance(Squarings(kBase, block), state, target / block * block,
                         [&](const State& verified) { save(verified, verified.product, block); });
    // The rest is less than a block, and gets checks of its own with shorter ones.
    const auto short_block = static_cast<u64>(std::sqrt(target - state.iteration + 1));
    for (const u64 step : {short_block, u64{1}}) {
      state.product = 1;
      state = run_.advance(Squarings(state.value, step), state,
                           target - (target - state.iteration) % step, [](const State&) {});
    }
    if (folder_ != nullptr && target % block != 0 && target < exponent_) folder_->note_stop(target);
    return state;
  }

  State run_lucas_lehmer() {
    State state{.value = 4};
    resume([&](const Savefile& savefile) {
      state = {savefile.iteration, savefile.body};
      return true;
    });
    const u64 last = last_iteration(options_.method, exponent_);
    return run_.advance(LucasLehmer(), state, target_from(state.iteration),
                        [&](const State& verified) {
                          if (verified.iteration < last) save(verified, verified.value, 0);
                        });
  }

  void resume(const std::function<bool(const Savefile&)>& confirm) {
    if (folder_ != nullptr) resumed_ = folder_->load(job_, confirm).value_or(Savefile());
  }

  void save(const State& state, const Residue& body, u64 block) const {
    if (folder_ == nullptr) return;
    folder_->save({state.iteration, body, resumed_.seconds + clock_.seconds(), block,
                   low_64_bits(state.value), resumed_.errors + run_.errors()});
  }

  /// Stopping costs up to two blocks of squarings, which is long on a CPU.
  [[nodiscard]] u64 block_for_new_test() const {
    if (options_.block > 0) return options_.block;
    return run_.arithmetic().transform_words() > 0 ? 1000 : 200;
  }

  [[nodiscard]] u64 target_from(u64 iteration) const {
    const u64 last = last_iteration(options_.method, exponent_);
    return std::min(last, iteration + std::min(last, options_.iterations.value_or(last)));
  }

  [[nodiscard]] Residue divide_by_3(Residue residue) const {
    while (residue % 3 != 0) residue += mersenne_number(exponent_);
    return residue / 3;
  }

  const Job& job_;
  u64 exponent_;
  const Options& options_;
  const SaveFolder* folder_;
  CheckedRun run_;
  Savefile resumed_;
  Stopwatch clock_;
};

}  // namespace

Result run_test(const Job& job, u64 exponent, const Options& options, const SaveFolder* folder,
                const ArithmeticFactory& factory) {
  if (exponent > 2) return TestRun(job, exponent, options, folder, factory).run();
  // Neither method applies to 3, which is the base of one and too small for the other.
  if (options.method == Method::lucas_lehmer) return {.prime = true};
  return {.prime = true, .res64 = 1, .res2048 = std::string(511, '0') + '1'};
}

}  // namespace surewarp::mersenne
