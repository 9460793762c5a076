#include "surewarp/separation.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <nlohmann/json.hpp>

#include "boinc/task.hpp"
#include "cli/separation/arguments.hpp"
#include "cli/separation/formats.hpp"
#include "io/output.hpp"

namespace surewarp::cli {
namespace {

using namespace separation;

Json to_json(const Result& result) {
  Json fields{{"background_integral", result.background_integral},
              {"stream_integral", result.stream_integral},
              {"background_likelihood", result.background_likelihood},
              {"stream_only_likelihood", result.stream_only_likelihood},
              {"search_likelihood", result.search_likelihood}};
  if (!result.fault.empty()) fields["error"] = result.fault;
  return fields;
}

Json to_json(const Fit& fit) {
  const std::vector<std::string> names = parameter_names(fit.unit);
  Json covariance = Json::array();
  for (u64 first = 0; first < fit.covariance.size(); first += names.size()) {
    const auto row = std::span(fit.covariance).subspan(first, names.size());
    covariance.push_back(std::vector(row.begin(), row.end()));
  }
  Json flat = Json::array();
  for (const auto& direction : fit.flat_directions) {
    Json& moving = flat.emplace_back(Json::array());
    for (const u64 index : direction) moving.push_back(names[index]);
  }
  return {{"search_likelihood", fit.result.search_likelihood},
          {"streams", fit.unit.streams.size()},
          {"aic", fit.aic},
          {"bic", fit.bic},
          {"names", names},
          {"parameters", parameters_of(fit.unit)},
          {"errors", fit.errors},
          {"intervals", fit.intervals},
          {"on_bound", fit.on_bound},
          {"flat_directions", flat},
          {"covariance", covariance},
          {"agreeing_starts", fit.agreeing_starts}};
}

using Paths = std::vector<std::filesystem::path>;

/// Refuses outputs that would do harm. The user gives the `names`; `own_files` are what the run
/// keeps for itself, such as its checkpoint.
void check_outputs(Command& command, Paths inputs, const std::vector<std::string>& names,
                   Paths own_files = {}) {
  for (std::filesystem::path& input : inputs) input = boinc::resolve(input);
  for (const std::string& name : names) {
    command.note_output(name);
    io::check_output_name(name, "plain text");
    own_files.push_back(boinc::resolve(name));
  }
  io::check_outputs(inputs, own_files);
}

/// Called before the work, so that a path that cannot be written is refused at once.
std::unique_ptr<OutputFile> open_if_named(const std::string& name) {
  return name.empty() ? nullptr : std::make_unique<OutputFile>(boinc::resolve(name));
}

/// What an evaluation writes besides its result lines.
struct Outputs {
  bool likelihood_text = false;
  std::string separation_path;
  std::string membership_path;
  u64 seed = 0;
};

/// Even without the lines that the validator does not read, more would not be uploaded.
constexpr u64 kMaxSetsInTask = 900;

void print_results(Command& command, const boinc::Task* task, const Model& model,
                   const SeparationProblem& problem, std::span<const Result> results) {
  std::string lines = result_lines(results, problem.set_size);
  if (task == nullptr) {
    command.console().log(lines);
    return;
  }
  if (lines.size() > boinc::kMaxResultBytes) {
    command.warn("the client would not upload all results, so only the likelihoods follow");
    lines = result_lines(results, problem.set_size, true);
  }
  task->log_results(lines, model.digest(problem.sets));
}

/// `task` is null outside BOINC.
void evaluate(Command& command, SeparationArguments& arguments, const Outputs& outputs,
              const boinc::Task* task) {
  Options& options = arguments.options;
  Checkpoint checkpoint{.path = "separation_checkpoint", .resume = !arguments.ignore_checkpoint};
  Paths own_files{checkpoint.path};
  if (task != nullptr) {
    task->govern(options.run, "evaluating");
    checkpoint.period_seconds = task->checkpoint_period();
    checkpoint.on_saved = [task] { task->note_checkpoint(); };
    own_files.insert(own_files.end(), {boinc::kLog, boinc::kFinished});
  }
  settle_device(arguments.hints, options.run);
  const SeparationProblem problem = read_problem(arguments);
  options.expected_sets = problem.sets.size() / problem.set_size;
  if (task != nullptr && options.expected_sets > kMaxSetsInTask) {
    throw input_error("{} sets; a BOINC client uploads the results of at most {}",
                      options.expected_sets, kMaxSetsInTask);
  }
  const std::string text_path = outputs.likelihood_text ? "results.txt" : "";
  check_outputs(command, {arguments.unit_path, arguments.stars_path, boinc::kInitData},
                {text_path, outputs.membership_path, outputs.separation_path}, own_files);
  const auto text_file = open_if_named(text_path);
  const auto membership_file = open_if_named(outputs.membership_path);
  const auto separation_file = open_if_named(outputs.separation_path);
  const auto [stars, stars_cut] = read_stars(command, arguments, problem.unit);
  Model model(problem.unit, stars, options);
  std::vector<Result> results;
  std::string fault;
  try {
    results = model.evaluate(problem.sets, checkpoint);
  } catch (const NoLikelihood& error) {
    results = error.results();
    fault = error.what();
  }
  // The project's search sends such sets, and its validator expects -999 and success.
  if (task != nullptr && !fault.empty()) command.warn(std::exchange(fault, ""));

  // The results go first, so that a file that cannot be written does not cost them.
  print_results(command, task, model, problem, results);
  if (text_file) write_likelihoods(*text_file, results);
  std::string summary;
  if ((membership_file || separation_file) && !results.back().fault.empty()) {
    command.warn("the last set has no likelihood, so the stars are not separated");
  } else if (membership_file || separation_file) {
    const Job job(options.run);
    const auto membership = model.membership(std::span(problem.sets).last(problem.set_size));
    if (membership_file) write_membership(job, *membership_file, stars, membership);
    if (separation_file) {
      summary = write_separation(job, *separation_file,
                                 separate(problem.unit, stars, membership, outputs.seed),
                                 problem.unit.streams.size());
    }
  }
  if (task == nullptr && std::ferror(stderr) != 0) {
    throw resource_error("cannot write the results to standard error");
  }
  Json sets = Json::array();
  for (const Result& result : results) sets.push_back(to_json(result));
  Json fields{{"sets", sets}};
  if (arguments.cut) fields["stars_cut"] = stars_cut;
  command.report(results.front().device, fields, summary);
  if (!fault.empty()) throw input_error("{}", fault);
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

/// "2" stands for "2..2".
std::pair<u32, u32> parse_stream_counts(const std::string& word) {
  const u64 dots = word.find("..");
  const auto fewest = parse_number<u32>(word.substr(0, dots));
  const auto most = dots == kNotFound ? fewest : parse_number<u32>(word.substr(dots + 2));
  if (fewest && most && *fewest <= *most) return {*fewest, *most};
  throw input_error("{} is not a number of streams, or a rising range such as 1..4", quote(word));
}

void run_fit(Command& command) {
  SeparationArguments arguments;
  FitOptions options;
  std::string output_path;
  std::string checkpoint_path;
  std::optional<std::pair<u32, u32>> streams;
  declare_model_options(command, arguments);
  declare_stars_option(command, arguments);
  command.option("-o,--output", "OUT", Command::text(output_path),
                 "Write the best parameters as a parameter file");
  command.option("--streams", "A..B", Command::parsed(streams, parse_stream_counts),
                 "Fit each number of streams from A to B, and choose by BIC");
  command.option(
      "--starts", "N", Command::number<u32>(options.starts),
      "Searches: one from the given parameters, the rest from random ones (default: 64)");
  command.option("-e,--seed", "N", Command::number<u64>(options.seed),
                 "The seed of the random starts (default: 0)");
  command.option("--checkpoint", "FILE", Command::text(checkpoint_path),
                 "Keep the finished starts here for good, so that more can be added");
  command.parse();
  if (checkpoint_path == "-") throw command.usage_error("--checkpoint needs a file, not -");

  options.model = arguments.options;
  options.checkpoint = {
      .path = checkpoint_path.empty() ? "separation_fit_checkpoint" : checkpoint_path,
      .period_seconds = 1,
      .lasting = !checkpoint_path.empty()};
  const WorkUnit unit = read_one_set(arguments);
  check_outputs(command, {arguments.unit_path, arguments.stars_path}, {output_path},
                {options.checkpoint.path});
  const auto file = open_if_named(output_path);
  const auto [stars, stars_cut] = read_stars(command, arguments, unit);
  const StreamCounts counts =
      streams ? fit_streams(unit, stars, streams->first, streams->second, options)
              : StreamCounts{{fit(unit, stars, options)}};
  const Fit& best = counts.fits[counts.chosen];
  const std::string summary = (streams ? describe(counts) : "") + describe(best, options.starts);
  try {
    if (file) file->write(format_work_unit(best.unit));
    if (file) file->commit();
  } catch (const Error&) {
    command.console().log(trim(summary));  // or a full disk would cost the whole search
    throw;
  }
  Json fields = to_json(best);
  fields["starts"] = options.starts;
  fields["stars"] = stars.size();
  if (arguments.cut) fields["stars_cut"] = stars_cut;
  if (streams) {
    for (const Fit& each : counts.fits) fields["fits"].push_back(to_json(each));
  }
  command.report(best.result.device, fields, summary);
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
  check_outputs(command, {arguments.unit_path}, {output_path});
  OutputFile file(boinc::resolve(output_path));
  const Catalogue catalogue = simulate(unit, *count, options);
  write_stars(Job(options.model.run), file, catalogue.stars);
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
