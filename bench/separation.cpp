// Seconds for one parameter set and its gradient with the stripe resident, for separation.py.
//   bench_separation PARAMETERS STARS DEVICE compressed|full|rough CALLS [SETS IN A CALL]...

#include "surewarp/separation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/stopwatch.hpp"

int main(int argc, char** argv) {
  using namespace surewarp::separation;
  std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 5) words.emplace_back("1");
  const Options options{
      .modified_fit = true, .full_sum = words.at(3) == "full", .run = {.device = words.at(2)}};
  const WorkUnit unit = read_work_unit(words.at(0));
  Model model(unit, read_stars(words.at(1), options), options);
  const std::vector<double> own = parameters_of(unit);
  for (const std::string& in_call : std::span(words).subspan(5)) {
    // The sets differ, and each call moves them.
    std::vector<double> sets(std::stoul(in_call) * own.size());
    for (std::size_t i = 0; i < sets.size(); ++i) {
      sets[i] = own[i % own.size()] * (1 - (1e-6 * static_cast<double>(i)));
    }
    std::vector<double> seconds(std::stoul(words.at(4)));
    for (double& time : seconds) {
      const surewarp::Stopwatch clock;
      const Likelihoods all = model.likelihoods(sets, words[3] == "rough");
      time = clock.seconds() / static_cast<double>(all.values.size());
      for (std::size_t i = 0; i < sets.size(); ++i) {
        if (i % own.size() >= 2) sets[i] += 1e-2 * all.gradients[i];
      }
    }
    std::ranges::sort(seconds);
    fmt::print("{}\n", seconds[seconds.size() / 2]);
  }
}
