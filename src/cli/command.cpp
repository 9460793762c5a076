#include "cli/command.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/system.hpp"

namespace surewarp::cli {

Command::Command(std::string program_name, const std::string& name, const std::string& summary,
                 std::vector<std::string> arguments)
    : program_name_(std::move(program_name)),
      parser_(std::make_unique<CLI::App>(summary, "surewarp " + name)),
      arguments_(std::move(arguments)) {}

Command::~Command() = default;

std::string Command::declare(const std::string& names) {
  std::string declared;
  for (const std::string_view name : split(names, ",")) {
    const bool one_dash = name.size() > 2 && name[1] != '-';
    if (one_dash) one_dash_names_.emplace_back(name);
    declared += fmt::format("{}{}{}", declared.empty() ? "" : ",", one_dash ? "-" : "", name);
  }
  return declared;
}

bool Command::subcommand(const std::string& name, const std::string& summary) {
  const std::string full_name = parser_->get_name() + " " + name;
  if (arguments_.empty() || arguments_.front() != name) {
    parser_->footer(fmt::format("{}{}: {}\n", parser_->get_footer(), full_name, summary));
    return false;
  }
  arguments_.erase(arguments_.begin());
  parser_ = std::make_unique<CLI::App>(summary, full_name);
  return true;
}

void Command::positional(const std::string& name, std::string& value, const std::string& help) {
  parser_->add_option(name, value, help)->type_name("")->required();
}

void Command::flag(const std::string& names, bool& value, const std::string& help) {
  CLI::Option* option =
      parser_->add_flag_callback(declare(names), [&value] { value = true; }, help);
  if (help.empty()) option->group("");
}

void Command::option(const std::string& names, const std::string& value_name, const Setter& set,
                     const std::string& help) {
  const auto set_or_explain = [set, names](const std::string& word) {
    try {
      set(word);
    } catch (const Error& error) {
      throw input_error("{}: {}", split(names, ",").back(), error.what());
    }
  };
  CLI::Option* option =
      parser_->add_option_function<std::string>(declare(names), set_or_explain, help);
  option->type_name(value_name)->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  if (help.empty()) option->group("");
}

void Command::list(const std::string& names, const std::string& value_name,
                   std::vector<std::string>& values, const std::string& help) {
  parser_->add_option(declare(names), values, help)->type_name(value_name);
}

void Command::accept(const std::string& names, const std::function<void()>& on_given) {
  const auto note = [on_given](const std::vector<std::string>& /*values*/) {
    return on_given(), true;
  };
  parser_->add_option(declare(names), note)->expected(0, 1)->take_last()->group("");
}

void Command::version_flag(const std::string& names) {
  accept(names, [this] {
    console_.result(fmt::format("surewarp {}\n", version()));
    throw Exit(0);
  });
}

void Command::help_flag(const std::string& names) {
  accept(names, [] { throw CLI::CallForHelp(); });
}

void Command::job_options(RunOptions& run, const std::string& device_names,
                          const std::string& more_devices) {
  option(device_names, "DEVICE", text(run.device),
         "auto (the default), cpu, gpu, a number from `surewarp devices`, or opencl:P:D" +
             more_devices);
  const auto set_memory = [&run](const std::string& word) {
    run.device_memory = parse_bytes(word).value_or(0);
    if (run.device_memory == 0) throw input_error("{} is not a size such as 4G", quote(word));
  };
  option("--device-memory", "SIZE", set_memory, "Use no more GPU memory than this, such as 4G");
  option("--threads", "N", number<unsigned>(run.threads), "CPU threads (default: all cores)");
  flag("--quiet", quiet_, "Print results and errors only");
  json_option();
  run.on_notice = [this](std::string_view message) {
    if (quiet_) return;
    log_to_stdout_ ? console_.result(std::string(message) + '\n') : console_.log(message);
  };
  run.on_progress = [this](const Progress& progress) {
    if (!quiet_) console_.show(progress);
    return !stop_requested();
  };
}

void Command::json_option() { flag("--json", json_, "Print the result as one JSON object"); }

void Command::parse(std::vector<std::string> words) {
  for (std::string& word : words) {
    if (std::ranges::count(one_dash_names_, word.substr(0, word.find('='))) > 0)
      word.insert(0, 1, '-');
    if (word.starts_with("-.")) word.insert(1, 1, '0');  // or CLI11 takes -.5 for an option
  }
  std::ranges::reverse(words);
  try {
    parser_->parse(words);
  } catch (const CLI::CallForHelp&) {
    std::string help = parser_->help();
    for (const std::string& name : one_dash_names_) {
      if (name == "-device") continue;  // shown as every job has it, with two dashes
      if (const auto at = help.find('-' + name); at != std::string::npos) help[at] = ' ';
    }
    console_.result(help);
    throw Exit(0);
  } catch (const CLI::ParseError& error) {
    throw input_error("{}; see `{} --help`", error.what(), parser_->get_name());
  }
}

void Command::note_output(const std::string& path) {
  stdout_taken_ |= path == "-" || path == "/dev/stdout";
  if (stdout_taken_ && json_) throw input_error("--json and a file cannot share standard output");
}

void Command::report(const std::string& device, Json fields, const std::string& text) {
  if (stdout_taken_) {
    if (!quiet_) console_.log(trim(text));
    return;
  }
  if (!json_) {
    console_.result(text);
    return;
  }
  fields["device"] = device;
  fields["seconds"] = clock_.seconds();
  print(fields);
}

void Command::print(const Json& object) {
  // File names need not be UTF-8.
  console_.result(object.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n');
}

}  // namespace surewarp::cli
