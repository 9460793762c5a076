#include "surewarp/index.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <system_error>

#include "cli/command.hpp"
#include "core/os/system.hpp"

namespace surewarp::cli {
namespace {

constexpr const char* kSeveralDevices = "; also all, or a list such as 0,2";

std::vector<index::Format> parse_formats(const std::string& list) {
  std::vector<index::Format> formats;
  for (const auto name : split(list, ", ")) formats.push_back(index::parse_format(name));
  return formats;
}

void check_algorithm(const std::string& name) {
  find_choice(name, std::array<std::string_view, 3>{"is", "bwtsw", "rb2"});
}

void check_block_size(const std::string& size) {
  if (!parse_bytes(size)) throw input_error("{} is not a size such as 10M", quote(size));
}

void hide_notices(RunOptions& run) {
  run.on_notice = nullptr;
  run.on_progress = [](const Progress& /*progress*/) { return !stop_requested(); };
}

/// Returns the first input, and puts the others in the options. A word that names no file may be
/// a list with commas, as for `bowtie2-build`.
std::string take_inputs(const std::vector<std::string>& words, index::Options& options) {
  std::vector<std::string> inputs;
  for (const std::string& word : words) {
    std::error_code unreadable;
    const auto parts = split(word, std::filesystem::exists(word, unreadable) ? "" : ",");
    if (parts.empty()) throw input_error("{} names no input", quote(word));
    inputs.insert(inputs.end(), parts.begin(), parts.end());
  }
  options.more_inputs.assign(inputs.begin() + 1, inputs.end());
  return inputs[0];
}

void declare_bowtie2(Command& command, index::Bowtie2Options& options, bool with_letters) {
  command.flag("--large-index", options.large_index,
               "bowtie2: write .bt2l files, however small the input");
  command.option(with_letters ? "-o,--offrate" : "--offrate", "N",
                 Command::number<unsigned>(options.offrate),
                 "bowtie2: sample every 2^N rows of the suffix array (default: 4)");
  command.option(with_letters ? "-t,--ftabchars" : "--ftabchars", "N",
                 Command::number<unsigned>(options.ftabchars),
                 "bowtie2: look up the first N bases in a table (default: 10)");
}

void declare_minibwa(Command& command, index::MinibwaOptions& options) {
  command.flag("--meth", options.meth, "minibwa: add .meth.mbw, for bisulfite reads");
  command.option("-u,--sample-bits", "N", Command::number<unsigned>(options.sample_bits),
                 "minibwa: sample every 2^N rows of the suffix array (default: 4)");
  command.option("-s,--seed", "N", Command::number<u64>(options.seed),
                 "minibwa: seed the random bases that stand for N (default: 11)");
}

/// nvBWT's options. Their letters are taken only under its name, as -b means another thing to bwa.
class NvbwtFlags {
 public:
  NvbwtFlags(Command& command, index::Options& options, bool with_letters) : options_(options) {
    const auto names = [=](const char* letter, const char* name) {
      return with_letters ? fmt::format("{},{}", letter, name) : name;
    };
    command.option(names("-m", "--max-length"), "N", Command::number<u64>(options.nvbwt.max_length),
                   "nvbwt: keep the first N bases");
    command.flag(names("-w", "--word-packing"), options.nvbwt.word_packing,
                 "nvbwt: write .wpac and .rwpac, not .pac and .rpac");
    command.flag(names("-b", "--byte-packing"), byte_packing_, "nvbwt: the default packing");
    command.flag(names("-c", "--crc"), options.nvbwt.crc,
                 "nvbwt: print the CRC-32 of the bases and of each BWT");
    command.option(names("-v", "--verbosity"), "0-6", Command::number<unsigned>(verbosity_),
                   "Below 3, print results and errors only");
    command.job_options(options.run, names("-d", "--device"), kSeveralDevices);
  }

  /// After parsing.
  void apply() const {
    if (byte_packing_ && options_.nvbwt.word_packing) {
      throw input_error("give --byte-packing or --word-packing, not both");
    }
    if (verbosity_ > 6) throw input_error("--verbosity: {} is not from 0 to 6", verbosity_);
    if (verbosity_ < 3) hide_notices(options_.run);
  }

 private:
  index::Options& options_;
  bool byte_packing_ = false;
  unsigned verbosity_ = 6;
};

std::vector<std::string_view> names_of(const std::vector<index::Format>& formats) {
  std::vector<std::string_view> names(formats.size());
  std::ranges::transform(formats, names.begin(), index::name_of);
  return names;
}

/// What became of the ambiguous letters, in the formats that change them.
std::string describe_ambiguous(const index::Result& result) {
  using index::Format;
  if (result.ambiguous_bases == 0) return "";
  const std::string letters =
      fmt::format("{} ({:.2f}% of the genome)\n",
                  counted(result.ambiguous_bases, "N or other ambiguous letter",
                          "Ns or other ambiguous letters"),
                  100.0 * result.ambiguous_bases / result.bases);
  const auto has = [&](Format format) { return std::ranges::count(result.formats, format) > 0; };
  const bool filled = std::ranges::any_of(
      std::array{Format::bwa, Format::bwa_mem2, Format::nvbwt, Format::minibwa}, has);
  return (filled ? "random bases stand for " + letters : "") +
         (has(Format::bowtie2) ? "Bowtie 2's index leaves out " + letters : "");
}

void report(Command& command, const index::Result& result, std::string_view verb,
            std::string_view remark) {
  std::vector<std::string> files;
  files.reserve(result.files.size());
  for (const auto& file : result.files) files.push_back(file.string());
  Json fields{{"bases", result.bases},
              {"records", result.records},
              {"files", files},
              {"ambiguous_bases", result.ambiguous_bases},
              {"formats", names_of(result.formats)}};
  std::string text = fmt::format("{} {} in {}{}\n", verb, counted(result.bases, "base"),
                                 counted(result.records, "record"), remark);
  text += describe_ambiguous(result);
  if (!result.crcs.empty()) {
    fields["crcs"] = result.crcs;
    text += fmt::format("crc: bases {}, BWT {}, reversed BWT {}\n", result.crcs[0], result.crcs[1],
                        result.crcs[2]);
  }
  for (const std::string& file : files) text += file + '\n';
  command.report(result.device, fields, text);
}

void build(Command& command, const std::string& input, const index::Options& options) {
  report(command, index::build(input, options), "indexed", options.verify ? ", verified" : "");
}

constexpr const char* kVerifyHelp = "Prove the new files right before installing them";

void run_as_nvbwt(Command& command) {
  std::string pattern;
  std::string prefix;
  index::Options options{.formats = {index::Format::nvbwt}};
  command.positional("INPUT", pattern, "FASTA, plain or compressed, or a quoted pattern");
  command.positional("PREFIX", prefix, "Names the files");
  command.flag("--verify", options.verify, kVerifyHelp);
  NvbwtFlags flags(command, options, true);  // NOLINT(misc-const-correctness): parsing sets it
  command.parse();
  flags.apply();
  options.prefix = prefix;
  build(command, pattern, options);
}

/// What only tunes `bowtie2-build`'s own sort, and leaves its files as they are.
void accept_bowtie2_tuning(Command& command, bool& ignored) {
  command.flag("-f", ignored, "The input is FASTA, as it is by default");
  command.flag("-a,--noauto,-p,--packed,--nodc", ignored,
               "These, and --bmax, --bmaxdivn, --dcv and --seed, are accepted and change nothing");
  command.flag("--entiresa,--little,-s,--sanity,--verbose,--debug,--sanitized", ignored, "");
  for (const char* name : {"--bmax", "--bmaxdivn", "--bmaxmultsqrt", "--dcv", "--seed"}) {
    command.option(
        name, "N",
        [](const std::string& word) {
          if (!parse_number<u64>(word)) throw input_error("{} is not a whole number", quote(word));
        },
        "");
  }
  command.help_flag("--usage");
}

void run_as_bowtie2_build(Command& command) {
  using Files = index::Bowtie2Options::Files;
  std::vector<std::string> words(2);
  std::vector<std::string> more_words;
  bool are_sequences = false;
  bool no_reference = false;
  bool only_reference = false;
  bool quiet = false;
  bool ignored = false;
  index::Options options{.formats = {index::Format::bowtie2}};
  command.positional("IN", words[0], "FASTA files, plain or compressed, with commas between them");
  command.positional("PREFIX", words[1], "Names the files");
  command.more_positionals(more_words);
  command.flag("-c", are_sequences, "IN is the sequences themselves");
  declare_bowtie2(command, options.bowtie2, true);
  command.flag("-r,--noref", no_reference, "Leave out the .3 and .4 files");
  command.flag("-3,--justref", only_reference, "Write only those");
  accept_bowtie2_tuning(command, ignored);
  command.flag("--verify", options.verify, kVerifyHelp);
  command.flag("-q", quiet, "The same as --quiet");
  command.job_options(options.run, "--device", kSeveralDevices);
  command.parse();
  if (quiet) hide_notices(options.run);
  if (no_reference) options.bowtie2.files = Files::no_reference;
  if (only_reference) options.bowtie2.files = Files::only_reference;
  words.insert(words.end(), more_words.begin(), more_words.end());
  options.prefix = words.back();
  words.pop_back();
  if (!are_sequences) {
    const std::string input = take_inputs(words, options);
    build(command, input, options);
    return;
  }
  if (words.size() > 1) throw command.usage_error("-c takes one list, with commas and no blanks");
  std::string fasta;
  for (u64 number = 0; const std::string_view sequence : split(words[0], ",")) {
    fasta += fmt::format(">{}\n{}\n", number++, sequence);
  }
  report(command, index::build_from_text(fasta, options), "indexed",
         options.verify ? ", verified" : "");
}

/// A check goes by the files that it finds, which must include the formats that the user named.
void require_found(const index::Result& result, const std::vector<index::Format>& named) {
  for (const index::Format format : named) {
    if (std::ranges::count(result.formats, format) > 0) continue;
    throw input_error("found no files of the format {} to check, only those of {}",
                      index::name_of(format), fmt::join(names_of(result.formats), ", "));
  }
}

}  // namespace

void run_index(Command& command) {
  if (command.started_as("nvBWT")) {
    run_as_nvbwt(command);
    return;
  }
  if (command.started_as("bowtie2-build")) {
    run_as_bowtie2_build(command);
    return;
  }
  std::string input;
  std::vector<std::string> inputs;
  std::string prefix;
  std::vector<index::Format> formats;
  bool name_64 = false;
  bool verify_only = false;
  index::Options options;
  command.positional("IN", input,
                     "FASTA or FASTQ, plain or compressed; - is standard input. Several are joined",
                     /*required=*/false);
  command.more_positionals(inputs);
  command.option("-p,--prefix", "PREFIX", Command::text(prefix), "Names the files (default: IN)");
  const auto set_formats = [&](const std::string& list) {
    options.formats = formats = parse_formats(list);
  };
  command.joined_option(
      "--format", "FORMAT", set_formats,
      "bwa (the default), bwa-mem2, minibwa, bowtie2, nvbwt, fai or dict, or several with commas");
  command.flag("--verify", options.verify,
               fmt::format("{}; with no IN, those under -p", kVerifyHelp));
  command.flag("--verify-only", verify_only, "Write nothing; prove that the index is that of IN");
  command.option("-t", "N", Command::number<unsigned>(options.run.threads),
                 "The same as --threads");
  command.flag("-6", name_64, "Make the default prefix IN.64");
  command.option("-a", "NAME", check_algorithm, "bwa's algorithm; accepted, and changes nothing");
  command.option("-b", "SIZE", check_block_size, "bwa's block size; accepted, and changes nothing");
  command.flag("--no-0123", options.no_0123,
               "bwa-mem2: leave out .0123, which bwa-mem3 does without");
  declare_minibwa(command, options.minibwa);
  declare_bowtie2(command, options.bowtie2, false);
  NvbwtFlags flags(command, options, false);  // NOLINT(misc-const-correctness): parsing sets it
  command.parse();
  flags.apply();

  if (input.empty()) {
    if (prefix.empty() || !(options.verify || verify_only) || !inputs.empty()) {
      throw command.usage_error("IN is required");
    }
    const index::Result result = index::verify(prefix, options.run);
    require_found(result, formats);
    command.report(result.device, {{"prefix", prefix}, {"formats", names_of(result.formats)}},
                   fmt::format("verified {}\n", prefix));
    return;
  }
  inputs.insert(inputs.begin(), input);
  input = take_inputs(inputs, options);
  const bool is_alone = input != "-" && options.more_inputs.empty();
  options.prefix = prefix.empty() && name_64 && is_alone ? input + ".64" : prefix;
  if (verify_only) {
    const index::Result result = index::verify_against(input, options);
    require_found(result, formats);
    report(command, result, "verified", "");
  } else {
    build(command, input, options);
  }
}

}  // namespace surewarp::cli
