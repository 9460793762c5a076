#include "surewarp/scan.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"

namespace surewarp::cli {
namespace {

scan::Operator parse_operator(const std::string& word) {
  const std::string name = to_lower(word);
  if (name == "sum") return scan::Operator::sum;
  if (name == "min") return scan::Operator::min;
  if (name == "max") return scan::Operator::max;
  throw input_error("{} is not one of: sum, min, max", quote(word));
}

/// JSON has no number for NaN or infinity, so those become text.
Json total_as_json(const scan::Result& result) {
  const auto convert = [](auto total) {
    return std::isfinite(total) ? Json(total) : Json(fmt::format("{}", total));
  };
  return result.total ? std::visit(convert, *result.total) : Json();
}

std::string total_as_text(const scan::Result& result) {
  if (!result.total) return "out of range";
  return std::visit([](auto total) { return fmt::format("{}", total); }, *result.total);
}

}  // namespace

void run_scan(Command& command) {
  std::string input;
  std::string output;
  scan::Options options;
  command.positional("IN", input, "A .npy file of int32, int64, float32 or float64, or -");
  command.option("-o,--output", "OUT", Command::text(output), "The .npy file to write, or -");
  command.flag("--exclusive", options.exclusive, "Leave each element out of its own output");
  command.option(
      "--op", "OP", [&](const std::string& word) { options.op = parse_operator(word); },
      "sum (the default), min or max");
  command.flag("--keep-type", options.keep_type, "Sum int32 as int32, not as int64");
  command.flag("--wrap", options.wrap, "Let integer sums wrap around instead of failing");
  command.flag("--verify", options.verify, "Check every output by independent arithmetic");
  command.job_options(options.run);
  command.parse();
  if (output.empty()) throw input_error("name the file to write with -o OUT");
  command.note_output(output);

  const scan::Result result = scan::scan_file(input, output, options);
  const std::string summary =
      fmt::format("{} elements, total {}{}", result.count, total_as_text(result),
                  options.verify ? ", verified" : "");
  command.report(result.device, {{"count", result.count}, {"total", total_as_json(result)}},
                 summary + '\n');
}

}  // namespace surewarp::cli
