#pragma once

#include <concepts>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "cli/console.hpp"
#include "cli/help.hpp"
#include "core/errors.hpp"
#include "core/os/memory.hpp"
#include "core/stopwatch.hpp"
#include "core/text.hpp"
#include "core/words.hpp"
#include "surewarp/run.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace surewarp::cli {

using Json = nlohmann::ordered_json;

/// Ends the program when all has been said, as by `Command::parse` once it has answered `--help`.
struct Exit : std::exception {
  explicit Exit(int exit_status) : status(exit_status) {}
  int status;
};

/// One command's line and output. A command declares its options, parses, calls the public API
/// and reports. `names` is a list such as "-o,--output"; a long name may have one dash ("-prp").
class Command {
 public:
  /// `call` is what the user typed before the `arguments`: "surewarp index", or a link's name.
  Command(std::string call, const std::string& name, std::string summary,
          std::vector<std::string> arguments);
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  ~Command();

  using Setter = std::function<void(const std::string&)>;

  /// Whether the line begins with this word, which is then taken off it. If not, the help lists it.
  [[nodiscard]] bool subcommand(const std::string& name, const std::string& summary);

  void positional(const std::string& name, std::string& value, const std::string& help,
                  bool required = true);
  /// Takes the words that are left once each positional has one.
  void more_positionals(std::vector<std::string>& values) { more_positionals_ = &values; }
  void flag(const std::string& names, bool& value, const std::string& help);

  /// An option with one value; the last one given wins. An empty `help` hides it.
  void option(const std::string& names, const std::string& value_name, const Setter& set,
              const std::string& help);

  /// An option whose value is a list with commas. If it is given again, the lists are joined.
  void joined_option(const std::string& names, const std::string& value_name, const Setter& set,
                     const std::string& help);

  /// An option with one or more values, which may be negative numbers.
  void list(const std::string& names, const std::string& value_name,
            std::vector<std::string>& values, const std::string& help);

  /// A hidden option, with a value or without, of which only its being given matters.
  void accept(const std::string& names, const std::function<void()>& on_given);

  /// Hidden flags that print the version, or the help, and end the program.
  void version_flag(const std::string& names);
  void help_flag(const std::string& names);

  /// A setter for `option` that stores the text.
  [[nodiscard]] static Setter text(std::string& value) {
    return [&value](const std::string& word) { value = word; };
  }

  /// A setter that takes only a decimal `Number`; `target` may be one, or an optional one.
  template <std::unsigned_integral Number, class Target>
  [[nodiscard]] static Setter number(Target& target) {
    return [&target](const std::string& word) {
      target = static_cast<Number>(parse_whole_number(word, std::numeric_limits<Number>::max()));
    };
  }

  /// A setter that stores what `parse` makes of the text.
  template <class Target, class Parse>
  [[nodiscard]] static Setter parsed(Target& target, Parse parse) {
    return [&target, parse](const std::string& word) { target = parse(word); };
  }

  /// Declares the options that overrule what is worked out from a text table's first lines.
  void table_options(std::optional<bool>& header, std::optional<char>& separator,
                     std::optional<bool>& comments);

  /// Declares the options that every job takes, and points `run`'s callbacks at the console.
  /// `device_names` lets a job add the replaced tool's spellings of --device, and `more_devices`
  /// ends that option's help.
  void job_options(RunOptions& run, const std::string& device_names = "--device",
                   const std::string& more_devices = "");
  void json_option();

  /// Reads the command line, or other words such as a line of a configuration file. Each call
  /// sets only what its words name.
  void parse() { parse(arguments_); }
  void parse(std::vector<std::string> words);

  /// Whether the program was started under this replaced tool's name.
  [[nodiscard]] bool started_as(std::string_view tool) const { return call_ == tool; }

  /// The error for a line that the help would have set right.
  [[nodiscard]] Error usage_error(std::string_view message) const;

  /// Sends notices where the users of some replaced tools read them, unless --json is given.
  void log_to_stdout() { log_to_stdout_ = !json_; }

  [[nodiscard]] bool wants_json() const { return json_; }
  [[nodiscard]] Console& console() { return console_; }

  /// After `parse`: if an output file is standard output, `report` keeps out of its way.
  void note_output(const std::string& path);

  /// Shows a doubt despite --quiet, and lists it in the next JSON object. Threads may share it. A
  /// job that replaces `on_warning` calls this, or the callback that it replaces.
  void warn(std::string_view message);

  /// The same for a fault that the work goes on past. The caller ends with its status, by `Exit`.
  void complain(std::string_view message);

  /// Ends a job: with --json, prints `fields`, `device` and `seconds`; otherwise `text`.
  void report(const std::string& device, Json fields, const std::string& text);

  /// One line of JSON on standard output, with the `warnings` since the last one.
  void print(Json object);

 private:
  struct Positional {
    std::string name;
    const std::string* value;
    bool required;
  };

  [[nodiscard]] static u64 parse_whole_number(const std::string& word, u64 highest);

  /// Lists an option in the help, and gives its names as CLI11 wants them.
  [[nodiscard]] std::string declare(const std::string& names, const std::string& value_name = "",
                                    const std::string& help = "");
  void yes_or_no(const std::string& name, std::optional<bool>& value, const std::string& yes_help,
                 const std::string& no_help);
  [[nodiscard]] std::string help() const;
  void check_line() const;
  void show_and_list(std::string_view label, std::string_view message);

  std::string call_;
  std::string name_;
  std::string summary_;
  std::unique_ptr<CLI::App> parser_;
  std::vector<Positional> positionals_;
  std::vector<std::string>* more_positionals_ = nullptr;
  std::vector<HelpRow> positional_help_;
  std::vector<HelpRow> option_help_;
  std::vector<HelpRow> job_option_help_;
  std::vector<HelpRow> subcommand_help_;
  std::vector<std::string> arguments_;
  std::vector<std::string> one_dash_names_;
  std::mutex warnings_mutex_;
  std::vector<std::string> warnings_;  // since the last report
  bool json_ = false;
  bool quiet_ = false;
  bool stdout_taken_ = false;
  bool log_to_stdout_ = false;
  std::optional<MemoryCap> memory_cap_;
  Console console_;
  Stopwatch clock_;
};

// One for each command, in the file of its name.
void run_components(Command& command);
void run_devices(Command& command);
void run_index(Command& command);
void run_mersenne(Command& command);
void run_scan(Command& command);
void run_separation(Command& command);

}  // namespace surewarp::cli
