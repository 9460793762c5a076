#include "surewarp/separation.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "boinc/task.hpp"
#include "cli/separation/arguments.hpp"
#include "core/os/file.hpp"
#include "io/output.hpp"
#include "separation/files/checkpoint.hpp"

namespace surewarp::cli {
namespace {

using namespace separation;

/// The lines that the project's validator reads, as the original spaced them.
std::string result_lines(const std::vector<Result>& results, u64 set_size) {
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
    add("background_integral", {result.background_integral}, "");
    add("stream_integral", result.stream_integral, " ");
    add("background_likelihood", {result.background_likelihood}, "");
    add("stream_only_likelihood", result.stream_only_likelihood, " ");
    add("search_likelihood", {result.search_likelihood}, "");
  }
  return text;
}

Json to_json(const Result& result) {
  return {{"background_integral", result.background_integral},
          {"stream_integral", result.stream_integral},
          {"background_likelihood", result.background_likelihood},
          {"stream_only_likelihood", result.stream_only_likelihood},
          {"search_likelihood", result.search_likelihood}};
}

/// Opened before the work, so that a path that cannot be written is refused at once.
void open_if_named(Command& command, std::optional<OutputFile>& file, const std::string& path,
                   const std::vector<std::string>& inputs) {
  if (path.empty()) return;
  command.note_output(path);
  io::check_output_name(path, "plain text");
  const std::filesystem::path place = boinc::resolve(path);
  for (const std::string& input : inputs) io::check_outputs({boinc::resolve(input)}, {place});
  file.emplace(place);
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
}

/// Returns the summary.
std::string write_separation(const Job& job, OutputFile& file,
                             const std::vector<SeparatedStar>& stars, u64 stream_count) {
  const auto format = [&](u64 begin, u64 end, std::string& text) {
    for (const SeparatedStar& star : std::span(stars).subspan(begin, end - begin))
      text += fmt::format("{} {:f} {:f} {:f}\n", star.component, star.x, star.y, star.z);
  };
  io::write_lines(job, file, "writing the separation", stars.size(), format);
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
}

/// What an evaluation writes besides its result lines.
struct Outputs {
  bool likelihood_text = false;
  std::string separation_path;
  std::string membership_path;
  u64 seed = 0;
};

/// `task` is null outside BOINC.
void evaluate(Command& command, SeparationArguments& arguments, const Outputs& outputs,
              const boinc::Task* task) {
  Options& options = arguments.options;
  Checkpoint checkpoint{.path = "separation_checkpoint", .resume = !arguments.ignore_checkpoint};
  if (task != nullptr) {
    task->govern(options.run, "evaluating");
    checkpoint.period_seconds = task->checkpoint_period();
    checkpoint.on_saved = [task] { task->note_checkpoint(); };
  }
  settle_device(arguments.hints, options.run);
  const SeparationProblem problem = read_problem(arguments);
  options.expected_sets = problem.sets.size() / problem.set_size;
  std::array<std::optional<OutputFile>, 3> files;
  auto& [text_file, membership_file, separation_file] = files;
  if (!outputs.membership_path.empty() && outputs.membership_path == outputs.separation_path) {
    throw input_error("the probabilities and the separation cannot both go to {}",
                      outputs.membership_path);
  }
  const std::vector inputs{arguments.unit_path, arguments.stars_path};
  open_if_named(command, text_file, outputs.likelihood_text ? "results.txt" : "", inputs);
  open_if_named(command, membership_file, outputs.membership_path, inputs);
  open_if_named(command, separation_file, outputs.separation_path, inputs);
  const std::vector<Star> stars = read_stars(arguments);
  Model model(problem.unit, stars, options);
  const std::vector<Result> results = model.evaluate(problem.sets, checkpoint);

  Json sets = Json::array();
  for (const Result& result : results) {
    sets.push_back(to_json(result));
    if (text_file) text_file->write(fmt::format("{:.15f}\n", result.search_likelihood));
  }
  std::string summary;
  if (membership_file || separation_file) {
    const auto membership = model.membership(std::span(problem.sets).last(problem.set_size));
    const Job job(options.run);
    if (membership_file) write_membership(job, *membership_file, stars, membership);
    if (separation_file) {
      summary = write_separation(job, *separation_file,
                                 separate(problem.unit, stars, membership, outputs.seed),
                                 problem.unit.streams.size());
    }
  }
  for (auto& file : files) {
    if (file) file->commit();
  }
  const std::string lines = result_lines(results, problem.set_size);
  if (task != nullptr) {
    task->log_results(lines,
                      InputsDigest(problem.unit, stars, options).with(bytes_of(problem.sets)));
  } else {
    command.console().log(lines);
    if (std::ferror(stderr) != 0)
      throw resource_error("cannot write the results to standard error");
  }
  command.report(results.front().device, {{"sets", sets}}, summary);
}

void run_evaluation(Command& command) {
  SeparationArguments arguments;
  Outputs outputs;
  declare_model_options(command, arguments);
  declare_stars_option(command, arguments);
  command.flag("-t,--print-likelihood-text", outputs.likelihood_text,
               "Also write each set's likelihood to results.txt");
  command.option("--membership", "OUT", Command::text(outputs.membership_path),
                 "Write each star's probabilities under the last set, as CSV");
  command.option("-o,--output", "OUT", Command::text(outputs.separation_path),
                 "Write the separation: a component drawn for each star, and its place");
  command.option("-e,--seed", "N", Command::number<u64>(outputs.seed),
                 "The seed of that draw (default: 0)");
  declare_volunteer_options(command, arguments);
  if (!boinc::in_slot()) {
    command.parse();
    evaluate(command, arguments, outputs, nullptr);
    return;
  }
  // The client hears of bad usage as of any other fault, while --help starts no task.
  std::exception_ptr bad_usage;
  try {
    command.parse();
  } catch (const Error&) {
    bad_usage = std::current_exception();
  }
  const auto log = [&](std::string_view line) { command.console().log(line); };
  throw Exit(boinc::Task::run(log, [&](const boinc::Task& task) {
    log(fmt::format("<search_application> surewarp {} separation </search_application>",
                    version()));
    if (bad_usage) std::rethrow_exception(bad_usage);
    evaluate(command, arguments, outputs, &task);
  }));
}

WorkUnit read_one_set(const SeparationArguments& arguments) {
  const SeparationProblem problem = read_problem(arguments);
  return with_parameters(problem.unit, problem.sets);
}

std::string describe(const Fit& best, u32 starts) {
  const std::vector<std::string> names = parameter_names(best.unit);
  std::string text =
      fmt::format("search_likelihood {:.15f}, reached by {} of {}\n", best.result.search_likelihood,
                  best.agreeing_starts, counted(starts, "start"));
  for (u64 i = 0; const double value : parameters_of(best.unit)) {
    text += fmt::format("{:<18}{:>12.6f}", names[i], value);
    if (!std::isnan(best.errors[i])) text += fmt::format(" +- {:.2g}", best.errors[i]);
    text += best.on_bound[i++] ? " on a bound\n" : "\n";
  }
  return text;
}

void run_fit(Command& command) {
  SeparationArguments arguments;
  FitOptions options;
  std::string output_path;
  std::string checkpoint_path;
  declare_model_options(command, arguments);
  declare_stars_option(command, arguments);
  command.option("-o,--output", "OUT", Command::text(output_path),
                 "Write the best parameters as a parameter file");
  command.option(
      "--starts", "N", Command::number<u32>(options.starts),
      "Searches: one from the given parameters, the rest from random ones (default: 64)");
  command.option("-e,--seed", "N", Command::number<u64>(options.seed),
                 "The seed of the random starts (default: 0)");
  command.option("--checkpoint", "FILE", Command::text(checkpoint_path),
                 "Keep the finished starts here for good, so that more can be added");
  command.parse();

  options.model = arguments.options;
  options.checkpoint = {
      .path = checkpoint_path.empty() ? "separation_fit_checkpoint" : checkpoint_path,
      .period_seconds = 1,
      .lasting = !checkpoint_path.empty()};
  const WorkUnit unit = read_one_set(arguments);
  std::optional<OutputFile> file;
  open_if_named(command, file, output_path, {arguments.stars_path});
  const Fit best = fit(unit, read_stars(arguments), options);
  if (file) {
    file->write(format_work_unit(best.unit));
    file->commit();
  }
  command.report(best.result.device,
                 {{"search_likelihood", best.result.search_likelihood},
                  {"parameters", parameters_of(best.unit)},
                  {"errors", best.errors},
                  {"on_bound", best.on_bound},
                  {"starts", options.starts},
                  {"agreeing_starts", best.agreeing_starts}},
                 describe(best, options.starts));
}

void run_simulation(Command& command) {
  SeparationArguments arguments;
  SimulateOptions options;
  std::optional<u64> count;
  std::string output_path;
  declare_model_options(command, arguments);
  command.option("--stars", "N", Command::number<u64>(count), "Required: how many stars to draw");
  command.option("-o,--output", "OUT", Command::text(output_path),
                 "Required: the file to write; - is standard output");
  command.option("-e,--seed", "N", Command::number<u64>(options.seed), "The seed (default: 0)");
  command.parse();
  if (!count) throw command.usage_error("--stars N is required");
  if (output_path.empty()) throw command.usage_error("-o OUT is required");

  options.model = arguments.options;
  const WorkUnit unit = read_one_set(arguments);
  command.note_output(output_path);
  io::check_output_name(output_path, "plain text");
  io::check_outputs({arguments.unit_path}, {output_path});
  OutputFile file(output_path);
  const Catalogue catalogue = simulate(unit, *count, options);
  write_stars(Job(options.model.run), file, catalogue.stars);
  file.commit();
  command.report(catalogue.device, {{"stars", *count}}, counted(*count, "star") + '\n');
}

}  // namespace

void run_separation(Command& command) {
  if (command.subcommand("fit", "Find the model's most likely parameters")) {
    run_fit(command);
  } else if (command.subcommand("simulate", "Draw a list of stars from a model")) {
    run_simulation(command);
  } else {
    run_evaluation(command);
  }
}

}  // namespace surewarp::cli
