#include "surewarp/separation.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "core/file.hpp"

namespace surewarp::cli {
namespace {

using namespace separation;

/// What the original's --platform, --platform-vendor and --force-no-opencl say of the device.
struct DeviceHints {
  std::optional<u32> platform;
  std::string vendor;
  bool cpu = false;
};

struct Arguments {
  std::string unit_path = "astronomy_parameters.txt";
  std::string stars_path = "stars.txt";
  std::optional<Version> version;
  std::optional<u64> value_count;
  std::vector<std::string> values;
  DeviceHints hints;
  Options options;
  bool ignored = false;
};

Version parse_version(const std::string& word) {
  if (word == "1.46") return Version::v1_46;
  if (word == "1.36") return Version::v1_36;
  if (word == "1.30") return Version::v1_30;
  if (word == "2011") return Version::v2011;
  throw input_error("{} is not one of 1.46, 1.36, 1.30 and 2011", quote(word));
}

void declare_model_options(Command& command, Arguments& arguments) {
  command.option("-a,--astronomy-parameter-file", "FILE", Command::text(arguments.unit_path),
                 "The parameter file, legacy or Lua (default: astronomy_parameters.txt)");
  command.flag("-f,--modfit", arguments.options.modified_fit, "Use the modified fit");
  command.flag("-y,--newbg", arguments.options.broken_power_law,
               "Use the broken power law as the background");
  command.option(
      "--model", "VERSION",
      [&](const std::string& word) { arguments.version = parse_version(word); },
      "1.46, 1.36, 1.30 or 2011 (default: 1.46, or 1.36 for a file of the old form)");
  command.option("-np", "N", Command::number<u64>(arguments.value_count),
                 "How many values follow -p");
  command.list("-p", "VALUE", arguments.values,
               "Sets that replace the file's: f q, then epsilon mu r theta phi sigma a stream");
  command.flag("--full-sum", arguments.options.full_sum,
               "Sum the whole grid, with no compressed rule");
  command.job_options(arguments.options.run, "-d,--device");
}

void declare_stars_option(Command& command, Arguments& arguments) {
  command.option("-s,--star-points-file", "FILE", Command::text(arguments.stars_path),
                 "The stars (default: stars.txt)");
}

/// Volunteers have these in their configuration files.
void declare_volunteer_options(Command& command, Arguments& arguments) {
  command.option("-l,--platform", "N", Command::number<u32>(arguments.hints.platform),
                 "Use this OpenCL platform, within which --device then counts");
  command.option("--platform-vendor", "NAME", Command::text(arguments.hints.vendor),
                 "Likewise, by the name of its vendor");
  command.flag("--force-no-opencl", arguments.hints.cpu, "The same as --device cpu");
  for (const char* names :
       {"-i,--ignore-checkpoint", "-c,--cleanup-checkpoint", "-r,--non-responsive",
        "-k,--gpu-disable-checkpointing", "-g,--debug-boinc", "--verbose", "--force-no-intrinsics",
        "--force-no-il-kernel", "--force-x87", "--force-sse2", "--force-sse3", "--force-sse4.1",
        "--force-avx"}) {
    command.flag(names, arguments.ignored, "");
  }
  for (const char* names : {"-q,--gpu-target-frequency", "-w,--gpu-wait-factor",
                            "-m,--gpu-polling-mode", "-b,--process-priority"}) {
    command.option(names, "X", [](const std::string&) {}, "");
  }
}

/// The original counts the GPUs within one OpenCL platform.
std::string device_on_platform(const DeviceHints& hints, const std::string& device) {
  const std::optional<u32> number = device == "auto" ? 0 : parse_number<u32>(device);
  if (!number) throw input_error("with a platform, --device must be a number");
  const auto is_vendor = [&](const std::string& vendor) {
    return to_lower(vendor).find(to_lower(hints.vendor)) != std::string::npos;
  };
  const Inventory inventory = take_inventory();
  u32 skip = *number;
  for (int p = 0; p < std::ssize(inventory.opencl); ++p) {
    if (hints.platform && std::cmp_not_equal(*hints.platform, p)) continue;
    const OpenclPlatform& platform = inventory.opencl[p];
    for (int d = 0; d < std::ssize(platform.devices); ++d) {
      const DeviceInfo& info = platform.devices[d];
      if (info.is_gpu && (is_vendor(platform.vendor) || is_vendor(info.vendor)) && skip-- == 0) {
        return to_string(Route{Api::opencl, p, d});
      }
    }
  }
  throw resource_error("that OpenCL platform has no GPU {}; see `surewarp devices`", *number);
}

void settle_device(const DeviceHints& hints, RunOptions& run) {
  if (std::filesystem::exists("init_data.xml")) run.assignment = read_assignment("init_data.xml");
  if (run.assignment && run.assignment->client_assigns) return;
  if (hints.cpu) {
    run.device = "cpu";
  } else if (hints.platform || !hints.vendor.empty()) {
    run.device = device_on_platform(hints, run.device);
  }
}

struct Problem {
  WorkUnit unit;
  std::vector<double> sets;
  u64 set_size = 0;
};

Problem read_problem(const Arguments& arguments) {
  std::vector<double> values;
  for (const std::string& word : arguments.values) {
    const auto value = parse_number<double>(word);
    if (!value) throw input_error("-p: {} is not a number", quote(word));
    values.push_back(*value);
  }
  if (arguments.value_count.value_or(values.size()) != values.size()) {
    throw input_error("-np says {} values, but -p has {}", *arguments.value_count, values.size());
  }
  WorkUnit unit =
      read_work_unit(arguments.unit_path, {arguments.version, values, arguments.options.run});
  const std::vector<double> own = parameters_of(unit);
  return {std::move(unit), values.empty() ? own : values, own.size()};
}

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

void run_evaluation(Command& command) {
  Arguments arguments;
  bool write_text = false;
  declare_model_options(command, arguments);
  declare_stars_option(command, arguments);
  command.flag("-t,--print-likelihood-text", write_text,
               "Also write each set's likelihood to results.txt");
  declare_volunteer_options(command, arguments);
  command.parse();

  Options& options = arguments.options;
  settle_device(arguments.hints, options.run);
  const Problem problem = read_problem(arguments);
  options.expected_sets = problem.sets.size() / problem.set_size;
  std::optional<OutputFile> text_file;
  if (write_text) text_file.emplace("results.txt");
  Model model(problem.unit, read_stars(arguments.stars_path, options), options);
  const std::vector<Result> results = model.evaluate(problem.sets);

  Json sets = Json::array();
  for (const Result& result : results) {
    sets.push_back(to_json(result));
    if (text_file) text_file->write(fmt::format("{:.15f}\n", result.search_likelihood));
  }
  if (text_file) text_file->commit();
  command.console().log(result_lines(results, problem.set_size));
  if (std::ferror(stderr) != 0) throw resource_error("cannot write the results to standard error");
  command.report(results.front().device, {{"sets", sets}}, "");
}

}  // namespace

void run_separation(Command& command) { run_evaluation(command); }

}  // namespace surewarp::cli
