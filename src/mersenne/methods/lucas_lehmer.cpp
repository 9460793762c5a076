#include <fmt/core.h>

#include "mersenne/methods/methods.hpp"
#include "mersenne/saves/history.hpp"

namespace surewarp::mersenne {

Result run_lucas_lehmer(CheckedRun& run, const Options& options, const SaveFolder* folder) {
  const u64 exponent = run.exponent();
  const u64 last = exponent - 2;
  History history(run, folder);
  const auto saved = history.resume([&](const Savefile& savefile) {
    if (history.recall(SaveFolder::Note::checked_res64) == low_64_bits(savefile.body)) return true;
    run.job().notice(fmt::format(
        "the savefile at iteration {} may be another program's: it gets a Jacobi check, which "
        "finds half of all faults, and its past is otherwise unchecked",
        savefile.iteration));
    const mpz_class less_2 = savefile.body - 2;
    return savefile.iteration == 0
               ? less_2 == 2
               : mpz_jacobi(less_2.get_mpz_t(), mersenne_number(exponent).get_mpz_t()) == -1;
  });
  State state = saved ? State{saved->iteration, saved->body} : State{.value = 4};

  run.begin({fmt::format("testing M{}", exponent), last, options.on_report, options.report_step});
  state = run.advance(LucasLehmer(), state, target_of(options, state.iteration, last),
                      [&](const State& verified) {
                        if (verified.iteration == last) return;
                        history.save(verified, verified.value);
                        history.note(SaveFolder::Note::checked_res64, low_64_bits(verified.value));
                      });
  Result result = run.result_at(state);
  result.finished = state.iteration == last;
  if (result.finished) result.prime = state.value == 0;
  return result;
}

}  // namespace surewarp::mersenne
