#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "cli/command.hpp"
#include "cli/program.hpp"
#include "core/os/paths.hpp"
#include "core/os/process.hpp"
#include "core/os/system.hpp"

namespace surewarp::cli {
namespace {

struct Entry {
  const char* name;
  const char* summary;
  void (*run)(Command&);
};

constexpr std::array kCommands{
#ifdef SUREWARP_WITH_INDEX
    Entry{"index", "Index a genome for bwa, Bowtie 2 and other aligners", run_index},
#endif
#ifdef SUREWARP_WITH_COMPONENTS
    Entry{"components", "Find the connected components of a graph", run_components},
#endif
#ifdef SUREWARP_WITH_SCAN
    Entry{"scan", "Write the running totals of an array", run_scan},
#endif
#ifdef SUREWARP_WITH_MERSENNE
    Entry{"mersenne", "Test whether 2^P - 1 is prime", run_mersenne},
#endif
#ifdef SUREWARP_WITH_SEPARATION
    Entry{"separation", "Evaluate a MilkyWay@home model of a stripe of stars", run_separation},
#endif
    Entry{"devices", "List the GPUs, or show which would be chosen", run_devices},
};

std::string usage() {
  std::vector<HelpRow> rows;
  rows.reserve(kCommands.size());
  for (const Entry& entry : kCommands) rows.push_back({entry.name, entry.summary});
  return "Usage: surewarp COMMAND [OPTIONS]\n" + format_help("Commands", rows) +
         "\n`surewarp COMMAND --help` lists a command's options.";
}

[[noreturn]] void refuse_with_usage(const std::string& fault) {
  Console().log(fmt::format("error: {}\n{}", fault, usage()));
  throw Exit(static_cast<int>(ErrorKind::input));
}

void run(const std::string& call, const std::string& name, std::vector<std::string> arguments) {
  const auto* entry = std::ranges::find(kCommands, name, &Entry::name);
  if (entry == kCommands.end()) refuse_with_usage(quote(name) + " is not a command");
  Command command(call, name, entry->summary, std::move(arguments));
  entry->run(command);
}

struct ReplacedTool {
  const char* name;
  const char* command;
};

/// Started under one of these names, the program takes that tool's command line.
constexpr std::array kReplacedTools{
    ReplacedTool{"nvBWT", "index"}, ReplacedTool{"bowtie2-build", "index"},
    ReplacedTool{"gpuowl", "mersenne"}, ReplacedTool{"prpll", "mersenne"}};
constexpr std::string_view kBoincApplication = "milkyway_separation";  // and then any version

void dispatch(const std::string& program, std::vector<std::string> words) {
  for (const ReplacedTool& tool : kReplacedTools) {
    if (!is_same_name(program, tool.name)) continue;
    run(tool.name, tool.command, std::move(words));
    return;
  }
  if (is_same_name(program.substr(0, kBoincApplication.size()), kBoincApplication)) {
    run(program, "separation", std::move(words));
    return;
  }
  if (words.empty()) refuse_with_usage("no command was given");
  if (words.size() > 1 && words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  const std::string& name = words[0];
  if (name == "--help" || name == "-h" || name == "help") {
    Console().result(usage() + '\n');
  } else if (name == "--version") {
    Console().result(fmt::format("surewarp {}\n", version()));
  } else {
    run("surewarp " + name, name, {words.begin() + 1, words.end()});
  }
}

int fail(const Error& error) {
  const bool internal = error.kind() == ErrorKind::internal;
  // A signal also breaks off a driver's compiler, which then reports a fault of its own.
  if (internal && stop_requested()) return fail(Error(ErrorKind::cancelled, "interrupted"));
  // Only a compiler's report has several lines; in any other message a line end is a user's.
  Console().log("error: " + escape_controls(error.what(), internal ? "\t\n" : "\t"));
  return static_cast<int>(error.kind());
}

}  // namespace
}  // namespace surewarp::cli

int surewarp::cli::run_program(int argc, char** argv) {
  try {
    surewarp::install_signal_handlers();
    surewarp::cli::dispatch(program_name(argc > 0 ? argv[0] : ""),
                            {argv + std::min(argc, 1), argv + argc});
    return 0;
  } catch (const surewarp::cli::Exit& exit) {
    return exit.status;
  } catch (const surewarp::Error& error) {
    return fail(error);
  } catch (const std::exception& foreign) {
    return fail(surewarp::as_error(foreign));
  }
}
