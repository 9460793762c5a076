#include "surewarp/index.hpp"

#include <nlohmann/json.hpp>

#include "cli/command.hpp"

namespace surewarp::cli {
namespace {

std::vector<index::Format> parse_formats(const std::string& list) {
  std::vector<index::Format> formats;
  for (const std::string_view name : split(list, ",")) {
    if (name != "bwa" && name != "bwa-mem2") {
      throw input_error("this version writes the formats bwa and bwa-mem2, not {}", quote(name));
    }
    formats.push_back(name == "bwa" ? index::Format::bwa : index::Format::bwa_mem2);
  }
  return formats;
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
  const auto set_formats = [&](const std::string& list) { options.formats = parse_formats(list); };
  command.option("--format", "LIST", set_formats, "bwa (the default), bwa-mem2, or bwa,bwa-mem2");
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
