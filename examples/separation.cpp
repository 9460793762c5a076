// Plants a stream in a simulated stripe, and finds it again from a poor first guess.

#include "surewarp/separation.hpp"

#include <cmath>
#include <iostream>

int main() {
  namespace separation = surewarp::separation;
  const separation::Stream planted{
      .epsilon = -0.5, .mu = 180, .r = 20, .theta = 1.4, .phi = 0.3, .sigma = 3};
  separation::WorkUnit unit{.wedge = 19,
                            .convolve = 30,
                            .background = {.epsilon = 0.998, .q = 0.6},
                            .streams = {planted},
                            .areas = {{{16, 22.5, 28}, {135, 230, 80}, {-1.25, 1.25, 4}}}};
  const std::vector<separation::Star> stars = separation::simulate(unit, 3000).stars;

  // A model keeps the stars on the device, and evaluates any number of parameter sets.
  separation::Model model(unit, stars);
  const double truth = model.evaluate(separation::parameters_of(unit)).front().search_likelihood;

  unit.streams[0] = {.epsilon = -2, .mu = 170, .r = 14, .theta = 1, .phi = 0, .sigma = 6};
  const separation::Fit best = separation::fit(unit, stars, {.starts = 2});
  const double mu = best.unit.streams[0].mu;
  const double mu_error = best.errors[3];
  std::cout << "mu = " << mu << " +- " << mu_error << " on " << best.result.device << '\n';
  return best.result.search_likelihood >= truth && std::abs(mu - planted.mu) < 4 * mu_error ? 0 : 1;
}
