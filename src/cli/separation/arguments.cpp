#include "cli/separation/arguments.hpp"

#include <utility>

#include "boinc/task.hpp"
#include "cli/separation/python_lines.hpp"
#include "core/job.hpp"

namespace surewarp::cli {
namespace {

using namespace separation;

std::vector<std::string> parse_columns(const std::string& word) {
  std::vector<std::string> columns;
  for (const std::string_view column : split(word, ",")) columns.emplace_back(trim(column));
  if (columns.size() == 3) return columns;
  throw input_error("{} is not three columns, such as glon,glat,distance or 2,3,4", quote(word));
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

}  // namespace

void declare_model_options(Command& command, SeparationArguments& arguments) {
  command.option("-a,--astronomy-parameter-file", "FILE", Command::text(arguments.unit_path),
                 "The parameter file, legacy or Lua (default: astronomy_parameters.txt)");
  command.flag("-f,--modfit", arguments.options.modified_fit, "Use the modified fit");
  command.flag("-y,--newbg", arguments.options.broken_power_law,
               "Use the broken power law as the background");
  command.option(
      "--model", "VERSION",
      [&](const std::string& word) {
        arguments.version = parse_version(word);
        arguments.version_name = word;
      },
      "1.46, 1.36, 1.30 or 2011 (default: 1.46, or 1.36 for a file of the old form)");
  command.option("-np", "N", Command::number<u64>(arguments.value_count),
                 "How many values follow -p");
  command.list("-p,--p", "VALUE", arguments.values,
               "Sets that replace the file's: f q, then epsilon mu r theta phi sigma a stream");
  command.flag("--full-sum", arguments.options.full_sum,
               "Sum the whole grid, with no compressed rule");
  command.job_options(arguments.options.run, "-d,--device");
}

void declare_stars_option(Command& command, SeparationArguments& arguments) {
  command.option("-s,--star-points-file", "FILE", Command::text(arguments.stars_path),
                 "The stars (default: stars.txt)");
  StarTable& table = arguments.star_table;
  command.option("--columns", "L,B,R", Command::parsed(table.columns, parse_columns),
                 "A table's columns of l, b and r, by name or position from 1");
  command.table_options(table.header, table.separator, table.comments);
  command.flag("--cut", arguments.cut,
               "Leave out the stars that lie outside the stripe or in its cuts");
}

void declare_volunteer_options(Command& command, SeparationArguments& arguments) {
  command.option("-l,--platform", "N", Command::number<u32>(arguments.hints.platform),
                 "Use this OpenCL platform, within which --device then counts");
  command.option("--platform-vendor", "NAME", Command::text(arguments.hints.vendor),
                 "Likewise, by the name of its vendor");
  command.flag("--force-no-opencl", arguments.hints.cpu, "The same as --device cpu");
  command.flag("-i,--ignore-checkpoint", arguments.ignore_checkpoint,
               "Start anew, even if there is a checkpoint of these inputs");
  for (const char* names :
       {"-c,--cleanup-checkpoint", "-r,--non-responsive", "-k,--gpu-disable-checkpointing",
        "-g,--debug-boinc", "--verbose", "--force-no-intrinsics", "--force-no-il-kernel",
        "--force-x87", "--force-sse2", "--force-sse3", "--force-sse4.1", "--force-avx"}) {
    command.flag(names, arguments.ignored, "");
  }
  command.version_flag("-v,--copyright");
  command.help_flag("-?,--usage");
  for (const char* names : {"-q,--gpu-target-frequency", "-w,--gpu-wait-factor",
                            "-m,--gpu-polling-mode", "-b,--process-priority"}) {
    command.option(names, "X", [](const std::string&) {}, "");
  }
}

void settle_device(const DeviceHints& hints, RunOptions& run) {
  if (run.assignment && run.assignment->client_assigns) return;
  if (hints.cpu) {
    run.device = "cpu";
  } else if (hints.platform || !hints.vendor.empty()) {
    run.device = device_on_platform(hints, run.device);
  }
}

SeparationProblem read_problem(const SeparationArguments& arguments) {
  std::vector<double> values;
  for (const std::string& word : arguments.values) {
    const auto value = parse_number<double>(word);
    if (!value) throw input_error("-p: {} is not a number", quote(word));
    values.push_back(*value);
  }
  if (arguments.value_count.value_or(values.size()) != values.size()) {
    throw input_error("-np says {} values, but -p has {}", *arguments.value_count, values.size());
  }
  WorkUnit unit = read_work_unit(boinc::resolve(arguments.unit_path),
                                 {arguments.version, values, arguments.options.run});
  const std::vector<double> own = parameters_of(unit);
  return {std::move(unit), values.empty() ? own : values, own.size()};
}

KeptStars read_stars(Command& command, const SeparationArguments& arguments, const WorkUnit& unit) {
  Options options = arguments.options;
  if (arguments.cut) options.modified_fit = false;  // stars too far for it are cut, not refused
  KeptStars kept;
  try {
    kept.stars = read_stars(boinc::resolve(arguments.stars_path), options, arguments.star_table);
  } catch (const Error& error) {
    const std::string lines = error.kind() == ErrorKind::input ? python_lines(arguments) : "";
    if (!lines.empty()) command.console().log(lines);
    throw;
  }
  if (!arguments.cut) return kept;
  kept.cut = cut_outside(unit, kept.stars);
  Job(options.run)
      .notice(fmt::format("cut {} outside the stripe, which leaves {}", counted(kept.cut, "star"),
                          kept.stars.size()));
  return kept;
}

}  // namespace surewarp::cli
