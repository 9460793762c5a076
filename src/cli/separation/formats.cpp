#include "cli/separation/formats.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/words.hpp"
#include "io/output.hpp"

namespace surewarp::cli {

using namespace separation;

std::string result_lines(std::span<const Result> results, u64 set_size, bool brief) {
  std::string text = fmt::format(
      "<number_WUs> {} </number_WUs>\n<number_params_per_WU> {} </number_params_per_WU>",
      results.size(), set_size);
  for (u64 set = 0; set < results.size(); ++set) {
    const auto add = [&](const char* name, const std::vector<double>& values, const char* blank) {
      const std::string tag = set == 0 ? name : fmt::format("{}{}", name, set);
      text += fmt::format("\n<{}>{}", tag, blank);
      for (const double value : values) text += fmt::format(" {:.15f} ", value);
      text += fmt::format("</{}>", tag);
    };
    const Result& result = results[set];
    if (!brief) {
      add("background_integral", {result.background_integral}, "");
      add("stream_integral", result.stream_integral, " ");
      add("background_likelihood", {result.background_likelihood}, "");
      add("stream_only_likelihood", result.stream_only_likelihood, " ");
    }
    add("search_likelihood", {result.search_likelihood}, "");
  }
  return text;
}

std::string describe(const Fit& best, u32 starts) {
  const std::vector<std::string> names = parameter_names(best.unit);
  std::string text =
      fmt::format("search_likelihood {:.15f}, reached by {} of {}\n", best.result.search_likelihood,
                  best.agreeing_starts, counted(starts, "start"));
  for (u64 i = 0; const double value : parameters_of(best.unit)) {
    text += fmt::format("{:<18}{:>12.6f}", names[i], value);
    const double error = best.errors[i];
    const auto [low, high] = best.intervals[i];
    if (!std::isnan(error)) text += fmt::format(" +- {:.2g}", error);
    if (best.on_bound[i]) text += " on a bound";
    // Only a bound or a mirror image makes an interval differ from the error.
    const bool is_plain =
        std::abs(value - low - error) < error / 10 && std::abs(high - value - error) < error / 10;
    if (!std::isnan(low) && !is_plain) text += fmt::format(" (68%: {:.6f} to {:.6f})", low, high);
    const auto holds_it = [&](const auto& moving) { return std::ranges::count(moving, i) > 0; };
    text += std::ranges::any_of(best.flat_directions, holds_it) ? " not determined\n" : "\n";
    ++i;
  }
  return text;
}

std::string describe(const StreamCounts& counts) {
  std::string text = fmt::format("streams {:>18} {:>14} {:>14} {:>10}\n", "search_likelihood",
                                 "AIC", "BIC", "over least");
  const Fit& chosen = counts.fits[counts.chosen];
  for (const Fit& fit : counts.fits) {
    text += fmt::format("{:>7} {:>18.9f} {:>14.1f} {:>14.1f} {:>10.1f}\n", fit.unit.streams.size(),
                        fit.result.search_likelihood, fit.aic, fit.bic, fit.bic - chosen.bic);
  }
  return text + fmt::format("the least BIC is that of {}\n",
                            counted(chosen.unit.streams.size(), "stream"));
}

void write_likelihoods(OutputFile& file, std::span<const Result> results) {
  for (const Result& result : results)
    file.write(fmt::format("{:.15f}\n", result.search_likelihood));
  file.commit();
}

void write_membership(const Job& job, OutputFile& file, const std::vector<Star>& stars,
                      std::span<const double> membership) {
  const u64 width = membership.size() / stars.size();
  std::string header = "l,b,r,background";
  for (u64 k = 1; k < width; ++k) header += fmt::format(",stream_{}", k);
  file.write(header + '\n');
  const auto format = [&](u64 begin, u64 end, std::string& text) {
    for (u64 i = begin; i < end; ++i) {
      text += fmt::format("{},{},{},{}\n", stars[i].l, stars[i].b, stars[i].r,
                          fmt::join(membership.subspan(i * width, width), ","));
    }
  };
  io::write_lines(job, file, "writing the probabilities", stars.size(), format);
  file.commit();
}

std::string write_separation(const Job& job, OutputFile& file,
                             const std::vector<SeparatedStar>& stars, u64 stream_count) {
  const auto format = [&](u64 begin, u64 end, std::string& text) {
    for (const SeparatedStar& star : std::span(stars).subspan(begin, end - begin))
      text += fmt::format("{} {:f} {:f} {:f}\n", star.component, star.x, star.y, star.z);
  };
  io::write_lines(job, file, "writing the separation", stars.size(), format);
  file.commit();
  std::vector<u64> counts(stream_count + 1);
  for (const SeparatedStar& star : stars) ++counts[star.component];
  std::string summary = fmt::format("{} total stars\n", stars.size());
  for (u64 k = 1; k < counts.size(); ++k) summary += fmt::format("{} in stream {}\n", counts[k], k);
  return summary;
}

void write_stars(const Job& job, OutputFile& file, const std::vector<Star>& stars) {
  file.write(fmt::format("{}\n", stars.size()));
  const auto format = [&](u64 begin, u64 end, std::string& text) {
    for (const Star& star : std::span(stars).subspan(begin, end - begin))
      text += fmt::format("{:f} {:f} {:f}\n", star.l, star.b, star.r);
  };
  io::write_lines(job, file, "writing the stars", stars.size(), format);
  file.commit();
}

}  // namespace surewarp::cli
