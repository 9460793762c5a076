#include "surewarp/scan.hpp"

#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"

namespace surewarp::cli {
namespace {

scan::Format parse_format(const std::string& word) {
  using enum scan::Format;
  return parse_choice<scan::Format>(word, {{"npy", npy}, {"raw", raw}, {"text", text}});
}

scan::Number parse_initial(const std::string& word) {
  if (const auto integer = parse_number<i64>(word)) return *integer;
  if (const auto large = parse_number<u64>(word)) return *large;
  if (const auto real = parse_number<double>(word)) return *real;
  throw input_error("{} is not a number", quote(word));
}

u64 parse_length(const std::string& word) {
  const u64 length = parse_number<u64>(word).value_or(0);
  if (length == 0) throw input_error("{} is not a whole number above 0", quote(word));
  return length;
}

int parse_axis(const std::string& word) {
  if (const auto axis = parse_number<int>(word)) return *axis;
  throw input_error("{} is not the number of an axis", quote(word));
}

void declare_arithmetic(Command& command, scan::Options& options, scan::FileOptions& files) {
  command.option("--op", "OP", Command::parsed(options.op, scan::parse_operator),
                 "sum (the default), product, min, max, and, or, xor, logsumexp");
  command.flag("--exclusive", options.exclusive, "Leave each element out of its own output");
  command.flag("--include-initial", options.include_initial,
               "Write the initial value first, so that the output is one longer");
  command.flag("--reverse", options.reverse, "Scan from the last element to the first");
  command.option("--initial", "VALUE", Command::parsed(options.initial, parse_initial),
                 "Put this in front of the input, and of each segment");
  command.option("--type", "TYPE", Command::parsed(files.output_type, scan::parse_type),
                 "Of the output: bool, int8 to int64, uint8 to uint64, float16 to float64, "
                 "bfloat16, complex64 or complex128");
  command.flag("--keep-type", files.keep_type, "Do not widen sums and products to 64 bits");
  command.flag("--wrap", options.wrap, "Let integers wrap around instead of failing");
  command.flag("--verify", options.verify, "Check every output by independent arithmetic");
}

void declare_segments(Command& command, scan::FileOptions& files) {
  command.option("--flags", "FILE", Command::parsed(files.flags_file, std::identity()),
                 "Start afresh where this file's element is not zero");
  command.option("--keys", "FILE", Command::parsed(files.keys_file, std::identity()),
                 "Start afresh where this file's element differs from the one before");
  command.option("--key-column", "COLUMN", Command::text(files.key_column),
                 "Start afresh where this column of the input changes");
  command.option("--offsets", "FILE", Command::parsed(files.offsets_file, std::identity()),
                 "Start afresh at the indices in this file");
  command.option("--axis", "N", Command::parsed(files.axis, parse_axis),
                 "Scan along this axis of a .npy array, from 0; -1 is the last");
  command.flag("--rows", files.rows, "Scan along the last axis of a .npy array");
  command.option("--row-length", "N", Command::parsed(files.row_length, parse_length),
                 "Start afresh every N elements");
}

void declare_formats(Command& command, scan::FileOptions& files) {
  command.option("--column", "COLUMN", Command::text(files.column),
                 "Of a text table: a name in its header, or a position from 1");
  command.table_options(files.header, files.separator, files.comments);
  command.flag("--decimal-comma", files.decimal_comma, "The text writes one and a half as 1,5");
  command.flag("--raw", files.raw, "The input is bare little-endian elements of --input-type");
  command.option("--input-type", "TYPE", Command::parsed(files.input_type, scan::parse_type),
                 "Of raw or text input (text: by default int64, or else float64)");
  command.option(
      "--format", "FORMAT", Command::parsed(files.output_format, parse_format),
      "Of the output: npy, raw or text (default: by OUT's extension, or else as the input)");
}

std::string total_as_text(const scan::Result& result) {
  if (!result.total) return "out of range";
  const double imaginary = result.total_imaginary;
  return std::visit([](auto total) { return fmt::format("{}", total); }, *result.total) +
         (imaginary != 0 ? fmt::format("{:+}j", imaginary) : "");
}

/// JSON has no number for NaN, infinity or a complex number, so those become text.
Json total_as_json(const scan::Result& result) {
  if (result.total && result.total_imaginary != 0) return total_as_text(result);
  const auto convert = [](auto total) {
    return std::isfinite(total) ? Json(total) : Json(fmt::format("{}", total));
  };
  return result.total ? std::visit(convert, *result.total) : Json();
}

}  // namespace

void run_scan(Command& command) {
  std::string input;
  std::string output;
  scan::Options options;
  scan::FileOptions files;
  command.positional("IN", input,
                     ".npy, text or CSV, plain or compressed, or raw binary; - is standard input");
  command.option("-o,--output", "OUT", Command::text(output),
                 "Required: the file to write; - is standard output");
  declare_arithmetic(command, options, files);
  declare_segments(command, files);
  declare_formats(command, files);
  command.job_options(options.run);
  command.parse();
  if (output.empty()) throw command.usage_error("-o OUT is required");
  command.note_output(output);

  const scan::Result result = scan::scan_file(input, output, options, files);
  const std::string summary =
      fmt::format("{}, total {}{}", counted(result.count, "element"), total_as_text(result),
                  options.verify ? ", verified" : "");
  command.report(result.device, {{"count", result.count}, {"total", total_as_json(result)}},
                 summary + '\n');
}

}  // namespace surewarp::cli
