#include "surewarp/index.hpp"

#include <nlohmann/json.hpp>

#include "cli/command.hpp"

namespace surewarp::cli {
namespace {

void check_formats(const std::string& list) {
  for (const std::string_view format : split(list, ",")) {
    if (format == "bwa-mem2" || format == "nvbwt") {
      throw input_error("this version cannot write the {} format; it writes bwa", format);
    }
    if (format != "bwa")
      throw input_error("{} is not a format; this version writes bwa", quote(format));
  }
}

void check_algorithm(const std::string& name) {
  if (name != "is" && name != "bwtsw" && name != "rb2") {
    throw input_error("{} is not one of bwa's algorithms: is, bwtsw or rb2", quote(name));
  }
}

void check_block_size(const std::string& size) {
  if (!parse_bytes(size)) throw input_error("{} is not a size such as 10M", quote(size));
}

}  // namespace

void run_index(Command& command) {
  std::string input;
  std::string prefix;
  bool name_64 = false;
  index::Options options;
  command.positional("IN", input, "FASTA or FASTQ, plain or compressed; - is standard input");
  command.option("-p,--prefix", "PREFIX", Command::text(prefix), "Names the files (default: IN)");
  command.flag("-6", name_64, "Make the default prefix IN.64");
  command.option("-a", "NAME", check_algorithm, "bwa's algorithm; accepted, and changes nothing");
  command.option("-b", "SIZE", check_block_size, "bwa's block size; accepted, and changes nothing");
  command.option("--format", "FORMAT", check_formats, "bwa (the default)");
  command.flag("--verify", options.verify, "Prove the new files right before installing them");
  command.job_options(options.run);
  command.parse();
  options.prefix = prefix.empty() && name_64 && input != "-" ? input + ".64" : prefix;

  const index::Result result = index::build(input, options);
  const std::vector<std::string> files(result.files.begin(), result.files.end());
  std::string text =
      fmt::format("indexed {} bases in {} record{}{}\n", result.bases, result.records,
                  result.records == 1 ? "" : "s", options.verify ? ", verified" : "");
  for (const std::string& file : files) text += file + '\n';
  command.report(result.device,
                 {{"bases", result.bases}, {"records", result.records}, {"files", files}}, text);
}

}  // namespace surewarp::cli
