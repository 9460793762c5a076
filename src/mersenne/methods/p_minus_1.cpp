// Pollard's P-1 method ("Theorems on factorization and primality testing", 1974). Every factor of
// 2^p - 1 is 2 k p + 1. Stage 1 computes y = 3^(2 p lcm(1, ..., B1)), and gcd(y - 1, 2^p - 1) holds
// each factor whose k divides that lcm. Stage 2 allows k one more prime, up to B2.

#include "core/errors.hpp"
#include "mersenne/methods/methods.hpp"
#include "mersenne/methods/stage_two.hpp"
#include "mersenne/saves/history.hpp"

namespace surewarp::mersenne {
namespace {

/// 2 p lcm(1, ..., b1). A prime is in the primorial of each root of b1 that it does not exceed.
mpz_class stage_one_power(u64 exponent, u64 b1) {
  mpz_class power = 2 * exponent;
  mpz_class root = b1;
  for (u64 degree = 2; root >= 2; ++degree) {
    power *= mpz_class::primorial(root);
    mpz_root(root.get_mpz_t(), mpz_class(b1).get_mpz_t(), degree);
  }
  return power;
}

/// The new factor that `multiple` shares with 2^exponent - 1, confirmed; empty if there is none.
std::string shared_factor(const Residue& multiple, u64 exponent, const mpz_class& known) {
  const mpz_class cofactor = mersenne_number(exponent) / known;
  const mpz_class factor = gcd(multiple, cofactor);
  if (factor == 1) return "";
  if (factor == cofactor) {
    throw input_error(
        "these bounds find every factor of M{} at once, which tells nothing; lower them", exponent);
  }
  if (!divides_mersenne_number(factor, exponent)) {
    throw check_error("the factor found does not divide M{}", exponent);
  }
  return factor.get_str();
}

}  // namespace

Result run_p_minus_1(CheckedRun& run, const Options& options, const SaveFolder* folder) {
  const u64 exponent = run.exponent();
  const mpz_class known = product_of_known_factors(exponent, options.known_factors);
  const auto power = [exponent, b1 = options.b1] { return stage_one_power(exponent, b1); };
  const GerbiczLiPowering stage_one(exponent, await(start_detached(power), run.poll()));
  const u64 last = stage_one.iterations();
  History history(run, folder);
  const auto saved = history.resume([&](const Savefile& savefile) {
    return savefile.iteration <= last && savefile.iteration % stage_one.block() == 0;
  });
  State state = saved ? State{saved->iteration, saved->body} : State{.value = 1};
  const u64 target = round_up(target_of(options, state.iteration, last), stage_one.block());

  run.begin({fmt::format("P-1 stage 1 of M{}", exponent), last, options.on_report,
             options.report_step, folder});
  state = run.advance(stage_one, state, target,
                      [&](const State& verified) { history.save(verified, verified.value); });
  Result result = run.result_at(state);
  result.finished = target == last;
  if (!result.finished) return result;

  const auto start_gcd = [&](const Residue& multiple) {
    return start_detached([=] { return shared_factor(multiple, exponent, known); });
  };
  // A gcd takes the CPU half a minute, during which the device can get on with stage 2.
  const auto first = start_gcd(state.value - 1);
  const auto still_wanted = [&] {
    return first.wait_for(std::chrono::seconds(0)) != std::future_status::ready ||
           first.get().empty();
  };
  std::optional<Residue> product;
  if (options.b2 > options.b1) {
    run.begin({.name = fmt::format("P-1 stage 2 of M{}", exponent),
               .last_iteration = options.b2,
               .folder = folder});
    const auto earlier = folder != nullptr ? folder->load_stage_two(run.job()) : std::nullopt;
    product = stage_two(run, state.value, earlier.value_or(StageTwoState{options.b1}), options.b2,
                        still_wanted, [&](const StageTwoState& checked) {
                          if (folder != nullptr) folder->save_stage_two(checked);
                        });
  }
  run.begin({fmt::format("looking for a factor of M{} by a gcd", exponent)});
  result.factor = await(first, run.poll());
  result.ran_stage_2 = product && result.factor.empty();
  if (result.ran_stage_2) result.factor = await(start_gcd(*product), run.poll());
  result.errors = run.errors();
  return result;
}

}  // namespace surewarp::mersenne
