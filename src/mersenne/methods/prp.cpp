// Fermat's probable-prime (PRP) test as GIMPS runs it: square 3 p times, and divide by 9 to get
// 3^(M - 1) modulo M = 2^p - 1, the "type 1" residue, which is 1 for a prime. A cofactor M / F is a
// probable prime if that residue is 3^(F - 1) modulo the cofactor ("type 5"). Unlike gpuOwL, which
// runs on past p to a whole block, it checks the last few squarings with shorter blocks.

#include "core/errors.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "mersenne/methods/methods.hpp"
#include "mersenne/proof/prover.hpp"
#include "mersenne/saves/history.hpp"

namespace surewarp::mersenne {
namespace {

constexpr u64 kBase = 3;

Residue divide_by_3(Residue residue, u64 exponent) {
  while (residue % 3 != 0) residue += mersenne_number(exponent);
  return residue / 3;
}

/// A check costs a block of squarings, which is long on a CPU. PRPLL knows both lengths.
u64 block_for_new_test(const CheckedRun& run, const Options& options) {
  if (options.block > 0) return options.block;
  return run.arithmetic().transform_words() > 0 ? 1000 : 200;
}

}  // namespace

bool divides_mersenne_number(const mpz_class& factor, u64 exponent) {
  mpz_class power;
  mpz_powm_ui(power.get_mpz_t(), mpz_class(2).get_mpz_t(), exponent, factor.get_mpz_t());
  return power == 1;
}

mpz_class product_of_known_factors(u64 exponent, const std::vector<std::string>& factors) {
  mpz_class product = 1;
  for (const std::string& text : factors) {
    mpz_class factor;
    if (factor.set_str(text, 10) != 0 || factor < 2)
      throw input_error("{} is not a factor", quote(text));
    product *= factor;
    if (!divides_mersenne_number(product, exponent)) {
      throw input_error("the known factor {} does not divide M{}, or is given twice", quote(text),
                        exponent);
    }
  }
  if (mpz_sizeinbase(product.get_mpz_t(), 2) == exponent) {
    throw input_error("the known factors are all of M{}", exponent);
  }
  return product;
}

void conclude_prp(CheckedRun& run, const Residue& last,
                  const std::vector<std::string>& known_factors, Result& result) {
  const u64 exponent = run.exponent();
  const Residue residue = divide_by_3(divide_by_3(last, exponent), exponent);
  const mpz_class known = product_of_known_factors(exponent, known_factors);
  run.begin({fmt::format("concluding the test of M{}", exponent)});
  const auto gmp = gmp_arithmetic(exponent);
  gmp->set_poll(run.poll());
  const Residue expected = known == 1 ? 1 : power_times(*gmp, kBase, known - 1, 1);
  if (expected == 0)
    throw check_error("the cofactor's residue fails its checksum; run the test again");
  result.finished = true;
  result.prime = (residue - expected) % (mersenne_number(exponent) / known) == 0;
  result.res64 = low_64_bits(residue);
  result.res2048 = Residue(residue & mersenne_number(2048)).get_str(16);
  result.res2048.insert(0, 512 - result.res2048.size(), '0');
}

Result run_prp(CheckedRun& run, const Options& options, const SaveFolder* folder) {
  const u64 exponent = run.exponent();
  History history(run, folder);
  State state{.value = kBase};
  const auto saved = history.resume([&](const Savefile& savefile) {
    for (int attempt = 0; attempt < 2; ++attempt) {
      // A savefile holds only the Gerbicz product d, and the value is base * d^(2^block - 1).
      Residue value =
          power_times(run.arithmetic(), savefile.body, mersenne_number(savefile.block), kBase);
      if (value == 0 || low_64_bits(value) != savefile.res64) continue;
      state = {savefile.iteration, std::move(value), savefile.body};
      return true;
    }
    return false;
  });
  const u64 block = saved ? saved->block : block_for_new_test(run, options);
  // A savefile can stand only at a whole block, so a stop between two is noted apart.
  const std::vector<u64> noted = history.recall(SaveFolder::Note::stopped_at);
  const u64 stop = noted.empty() ? 0 : noted[0];
  const u64 target = target_of(
      options, stop / block * block == state.iteration ? stop : state.iteration, exponent);

  Prover prover(run, options, folder, state.iteration, target);
  run.begin({fmt::format("testing M{}", exponent), exponent, options.on_report, options.report_step,
             folder, [&](u64 after) { return prover.next_wanted(after); },
             [&](u64 iteration, Residue value) { prover.store(iteration, std::move(value)); }});
  state = run.advance(GerbiczSquarings(block, kBase), state, target / block * block,
                      [&](const State& verified) {
                        prover.flush();
                        history.save(verified, verified.product, block);
                      });
  state = {target, run.square_to(state, target)};

  Result result = run.result_at(state);
  if (target == exponent) {
    conclude_prp(run, state.value, options.known_factors, result);
    result.proof = prover.prove(state.value);
  } else if (target % block != 0) {
    history.note(SaveFolder::Note::stopped_at, {target});
  }
  return result;
}

Result run_certificate(CheckedRun& run, const Residue& start, u64 squarings, const Options& options,
                       const SaveFolder* folder) {
  History history(run, folder);
  const auto saved =
      history.resume([&](const Savefile& savefile) { return savefile.iteration <= squarings; });
  State state = saved ? State{saved->iteration, saved->body} : State{0, start};
  const u64 target = target_of(options, state.iteration, squarings);
  run.begin({fmt::format("certifying M{}", run.exponent()), squarings, options.on_report,
             options.report_step, folder});
  state = {target, run.square_to(state, target, [&](const State& verified) {
             history.save(verified, verified.value);
           })};
  Result result = run.result_at(state);
  result.finished = target == squarings;
  if (!result.finished) return result;
  std::string hash = sha3_256(to_bytes(state.value, run.exponent()));
  std::ranges::reverse(hash);  // as PRPLL prints it
  result.sha3 = to_hex(hash);
  return result;
}

}  // namespace surewarp::mersenne
