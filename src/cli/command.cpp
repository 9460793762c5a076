#include "cli/command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "core/os/paths.hpp"
#include "core/os/process.hpp"
#include "core/os/system.hpp"

namespace surewarp::cli {
namespace {

char parse_separator(const std::string& word) {
  if (to_lower(word) == "tab" || word == "\\t") return '\t';
  if (to_lower(word) == "space") return ' ';
  if (word.size() != 1) throw input_error("{} is not one character, tab or space", quote(word));
  return word[0];
}

u64 parse_size(const std::string& word) {
  const u64 bytes = parse_bytes(word).value_or(0);
  if (bytes == 0) throw input_error("{} is not a size such as 4G", quote(word));
  return bytes;
}

Command::Setter explaining(const std::string& names, const std::string& value_name,
                           const Command::Setter& set) {
  // An empty file name or column, as from a shell's unset variable, would pass for none.
  const bool may_be_empty = value_name == "NAME";
  return [set, names, may_be_empty](const std::string& word) {
    try {
      if (word.empty() && !may_be_empty) throw input_error("the value is empty");
      set(word);
    } catch (const Error& error) {
      throw input_error("{}: {}", split(names, ",").back(), error.what());
    }
  };
}

}  // namespace

Command::Command(std::string call, const std::string& name, std::string summary,
                 std::vector<std::string> arguments)
    : call_(std::move(call)),
      name_("surewarp " + name),
      summary_(std::move(summary)),
      parser_(std::make_unique<CLI::App>()),
      arguments_(std::move(arguments)) {
  parser_->allow_extras();
  parser_->allow_windows_style_options(false);  // a word that starts with / is a path
  version_flag("--version,-version");
}

Command::~Command() = default;

u64 Command::parse_whole_number(const std::string& word, u64 highest) {
  const auto value = parse_number<u64>(word);
  if (value && *value <= highest) return *value;
  if (word.empty() || word.find_first_not_of("0123456789") != kNotFound) {
    throw input_error("{} is not a whole number in digits alone", quote(word));
  }
  throw input_error("{} is too large", quote(word));
}

std::string Command::declare(const std::string& names, const std::string& value_name,
                             const std::string& help) {
  const std::vector<std::string_view> spellings = split(names, ",");
  if (!help.empty()) {
    const std::string term = fmt::format("{} {}", fmt::join(spellings, ", "), value_name);
    option_help_.push_back({std::string(trim(term)), help});
  }
  std::set<std::string> declared;
  for (const std::string_view name : spellings) {
    // CLI11 wants two dashes before a long name.
    const bool one_dash = name.size() > 2 && name[1] != '-';
    if (one_dash) one_dash_names_.emplace_back(name);
    declared.insert(fmt::format("{}{}", one_dash ? "-" : "", name));
  }
  return fmt::format("{}", fmt::join(declared, ","));
}

bool Command::subcommand(const std::string& name, const std::string& summary) {
  if (arguments_.empty() || arguments_.front() != name) {
    subcommand_help_.push_back({name, summary});
    return false;
  }
  arguments_.erase(arguments_.begin());
  subcommand_help_.clear();
  call_ += ' ' + name;
  name_ += ' ' + name;
  summary_ = summary;
  return true;
}

void Command::positional(const std::string& name, std::string& value, const std::string& help,
                         bool required) {
  parser_->add_option(name, value);
  positionals_.push_back({name, &value, required});
  positional_help_.push_back({name, help});
}

void Command::flag(const std::string& names, bool& value, const std::string& help) {
  parser_->add_flag_callback(declare(names, "", help), [&value] { value = true; });
}

void Command::option(const std::string& names, const std::string& value_name, const Setter& set,
                     const std::string& help) {
  parser_
      ->add_option_function<std::string>(declare(names, value_name, help),
                                         explaining(names, value_name, set))
      ->take_last();
}

void Command::joined_option(const std::string& names, const std::string& value_name,
                            const Setter& set, const std::string& help) {
  parser_
      ->add_option_function<std::string>(declare(names, value_name, help),
                                         explaining(names, value_name, set))
      ->join(',');
}

void Command::list(const std::string& names, const std::string& value_name,
                   std::vector<std::string>& values, const std::string& help) {
  parser_->add_option(declare(names, value_name + "...", help), values);
}

void Command::accept(const std::string& names, const std::function<void()>& on_given) {
  const auto note = [on_given](const std::vector<std::string>& /*values*/) {
    return on_given(), true;
  };
  parser_->add_option(declare(names), note)->expected(0, 1)->take_last();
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

void Command::yes_or_no(const std::string& name, std::optional<bool>& value,
                        const std::string& yes_help, const std::string& no_help) {
  for (const bool answer : {true, false}) {
    const auto set = [&value, name, answer] {
      if (value == !answer) throw input_error("give --{0} or --no-{0}, not both", name);
      value = answer;
    };
    parser_->add_flag_callback(
        declare((answer ? "--" : "--no-") + name, "", answer ? yes_help : no_help), set);
  }
}

void Command::table_options(std::optional<bool>& header, std::optional<char>& separator,
                            std::optional<bool>& comments) {
  yes_or_no("header", header, "A text table has a header (default: its first lines tell)",
            "It has none");
  option("--separator", "CHAR", parsed(separator, parse_separator),
         "What is between its columns, such as ';', tab or space");
  yes_or_no("comments", comments,
            "Every line of it that starts with # is a comment (default: its shape tells)",
            "None is");
}

void Command::job_options(RunOptions& run, const std::string& device_names,
                          const std::string& more_devices) {
  std::swap(option_help_, job_option_help_);  // these have a paragraph of their own
  option(device_names, "DEVICE", text(run.device),
         "auto (the default), cpu, gpu, a number from `surewarp devices`, cuda:N or opencl:P:D" +
             more_devices);
  const auto set_memory = [this, &run](const std::string& word) {
    run.memory = parse_size(word);
    memory_cap_.emplace(run.memory, MemoryCap::Counts::whole_process);
  };
  option("--device-memory", "SIZE", parsed(run.device_memory, parse_size),
         "Use no more GPU memory than this, such as 4G");
  option("--memory", "SIZE", set_memory, "Use no more host memory than this, such as 8G");
  option("--threads", "N", number<unsigned>(run.threads), "CPU threads (default: all cores)");
  flag("--quiet", quiet_, "Print only results, warnings and errors");
  json_option();
  std::swap(option_help_, job_option_help_);
  run.on_notice = [this](std::string_view message) {
    if (!quiet_) console_.log(escape_controls(message), log_to_stdout_);
  };
  run.on_warning = [this](std::string_view message) { warn(message); };
  run.on_progress = [this](const Progress& progress) {
    if (!quiet_) console_.show(progress);
    return !stop_requested();
  };
}

void Command::json_option() { flag("--json", json_, "Print the result as one JSON object"); }

std::string Command::help() const {
  std::string usage = call_;
  for (const Positional& positional : positionals_)
    usage += positional.required ? ' ' + positional.name : " [" + positional.name + ']';
  if (!subcommand_help_.empty()) usage += " [COMMAND]";
  return fmt::format("{}: {}\n\nUsage: {} [OPTIONS]\n", name_, summary_, usage) +
         format_help("Commands, each with its own --help", subcommand_help_) +
         format_help("Arguments", positional_help_) + format_help("Options", option_help_) +
         format_help("Options of every job", job_option_help_);
}

Error Command::usage_error(std::string_view message) const {
  return input_error("{}; see `{} --help`", message, call_);
}

void Command::check_line() const {
  bool options_ended = false;
  for (const std::string& word : parser_->remaining()) {
    options_ended |= word == "--";
    if (word == "--") continue;
    const bool is_option = !options_ended && word.size() > 1 && word.starts_with('-');
    if (!is_option && more_positionals_ != nullptr) {
      more_positionals_->push_back(word);
      continue;
    }
    throw usage_error(quote(word) + (is_option ? " is not an option" : " was not expected"));
  }
  for (const auto& [name, value, required] : positionals_) {
    if (required && value->empty()) throw usage_error(name + " is required");
  }
}

void Command::parse(std::vector<std::string> words) {
  const std::string last_word = words.empty() ? "" : words.back();
  for (std::string& word : words) {
    if (word.starts_with('-') && word.find('=') == word.size() - 1) {
      throw usage_error(word + " needs a value");  // or CLI11 takes the next word for it
    }
    if (std::ranges::count(one_dash_names_, word.substr(0, word.find('='))) > 0)
      word.insert(0, 1, '-');
    if (word.starts_with("-.")) word.insert(1, 1, '0');  // or CLI11 takes -.5 for an option
  }
  std::ranges::reverse(words);
  try {
    parser_->parse(words);
  } catch (const CLI::CallForHelp&) {
    console_.result(help());
    throw Exit(0);
  } catch (const CLI::ArgumentMismatch&) {  // any word will do as a value, so the line has ended
    throw usage_error(last_word + " needs a value");
  } catch (const CLI::ParseError& error) {
    throw usage_error(error.what());
  }
  check_line();
}

void Command::note_output(const std::string& path) {
  stdout_taken_ |= descriptor_named_by(path, Direction::output) == 1;
  if (const auto file = path.empty() ? std::nullopt : identity_of(path, Direction::output)) {
    stdout_taken_ |= file == identity_of("-", Direction::output);
  }
  if (stdout_taken_ && json_) throw input_error("--json and a file cannot share standard output");
}

void Command::show_and_list(std::string_view label, std::string_view message) {
  const std::scoped_lock lock(warnings_mutex_);
  std::string text = escape_controls(message);
  console_.log(fmt::format("{}: {}", label, text));
  if (json_) warnings_.push_back(std::move(text));
}

void Command::warn(std::string_view message) { show_and_list("warning", message); }

void Command::complain(std::string_view message) { show_and_list("error", message); }

void Command::report(const std::string& device, Json fields, const std::string& text) {
  // What a driver or its compiler will take cannot be planned.
  if (const u64 cap = MemoryCap::current().bytes; cap > 0 && peak_memory_used() > cap) {
    warn(fmt::format("the run filled {}, which is more than the {} of --memory",
                     format_bytes(peak_memory_used()), format_bytes(cap)));
  }
  if (stdout_taken_) {
    console_.result("");  // fails if the file went to a closed standard output
    if (!quiet_ && !text.empty()) console_.log(trim(text));
    return;
  }
  if (!json_) {
    // Where standard output is a log, the results are in a file.
    log_to_stdout_ ? console_.log(trim(text), true) : console_.result(text);
    return;
  }
  fields["device"] = device;
  fields["seconds"] = clock_.seconds();
  print(std::move(fields));
}

void Command::print(Json object) {
  const std::scoped_lock lock(warnings_mutex_);
  object["warnings"] = std::exchange(warnings_, {});
  // File names need not be UTF-8.
  console_.result(object.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n');
}

}  // namespace surewarp::cli
