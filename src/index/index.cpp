#include "surewarp/index.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <optional>
#include <system_error>

#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "index/check/prover.hpp"
#include "index/fasta/source.hpp"
#include "index/formats/samtools.hpp"
#include "index/formats/writer.hpp"

namespace surewarp::index {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> inputs_of(const fs::path& input, const Options& options) {
  std::vector<fs::path> inputs{input};
  inputs.insert(inputs.end(), options.more_inputs.begin(), options.more_inputs.end());
  return inputs;
}

Stems stems_of(const std::vector<fs::path>& inputs, const Options& options) {
  const bool names_itself = inputs.size() == 1 && !names_a_stream(inputs[0]);
  if (!options.prefix.empty()) return {options.prefix, names_itself ? inputs[0] : options.prefix};
  if (names_itself) return {inputs[0], inputs[0]};
  if (inputs.size() == 1) throw input_error("a stream gives the index no name; pass -p PREFIX");
  throw input_error("{} is a second input, and several give the index no name; pass -p PREFIX",
                    inputs[1].string());
}

Source open_source(const Job& job, const std::vector<fs::path>& inputs, const Options& options,
                   const Formats& formats, Stems& stems) {
  Source source(job, inputs, rules_for(formats, options));
  if (source.paths() != inputs) {
    if (options.prefix.empty())
      throw input_error("a pattern gives the index no name; pass -p PREFIX");
    stems = stems_of(source.paths(), options);
  }
  return source;
}

/// Refuses an input that samtools could not use with the files asked for.
InputFacts facts_of(const Source& source, const Options& options) {
  const auto wants = [&](Format id) { return std::ranges::count(options.formats, id) > 0; };
  if (options.verify && wants(Format::dict) && !source.can_be_read_again()) {
    throw input_error("--verify reads the input again to prove dict, so save {} to a file first",
                      source.name());
  }
  if (!wants(Format::fai)) return {};
  if (source.paths().size() > 1 || !source.can_be_read_again()) {
    throw input_error(
        "a .fai lists places in one file, so save the input as one, or leave fai "
        "out of --format");
  }
  if (source.is_plain_file()) return {};
  if (is_bgzip(source.paths()[0])) return {.is_bgzip = true};
  throw input_error(
      "{} is compressed, but not by bgzip, so samtools cannot seek in it; unpack it, "
      "or compress it again with bgzip, or leave fai out of --format",
      source.name());
}

/// Reads, and makes the first text, on other threads, so that a GPU can start meanwhile.
class BackgroundReading {
 public:
  /// A pipe may never end, so it is not read until the result is asked for.
  BackgroundReading(const Job& job, Source& source, std::vector<FileSpec> files, bool is_pipe)
      : job_({.threads = job.threads(),
              .on_notice = [&job](std::string_view message) { job.notice(message); },
              .on_progress =
                  [this, &job](const Progress& progress) {
                    return !abandoned_ &&
                           job.keep_going(progress.stage, progress.done, progress.total);
                  },
              .on_warning = [&job](std::string_view message) { job.warn(message); }}),
        source_(source),
        files_(std::move(files)) {
    if (!is_pipe) result_ = start_thread([this] { return read(); });
  }
  BackgroundReading(const BackgroundReading&) = delete;
  BackgroundReading& operator=(const BackgroundReading&) = delete;
  ~BackgroundReading() { abandoned_ = true; }

  Texts get() { return result_.valid() ? result_.get() : read(); }

 private:
  Texts read() { return texts_for(job_, source_.read(job_), files_); }

  std::atomic<bool> abandoned_{false};
  Job job_;
  Source& source_;
  std::vector<FileSpec> files_;
  std::future<Texts> result_;
};

Error not_made_from(const fs::path& file, const Reference& reference) {
  return check_error("the index is wrong: {} was not made from {}", file.string(),
                     fmt::join(reference.files, ", "));
}

/// Throws unless the file holds just what its writer makes of the input.
void require_content(const fs::path& path, const FileSpec& spec, const Material& material) {
  InputFile file(path);
  std::string found;
  const auto expect = [&](std::string_view bytes, u64 size) {
    material.job.poll();
    found.resize(size);
    found.resize(file.read(found));
    if (found != bytes) throw not_made_from(path, material.reference);
  };
  spec.write(material, [&](std::string_view bytes) { expect(bytes, bytes.size()); });
  expect("", 1);
}

void check_all(check::Prover& prover, const Formats& formats, const IndexPaths& paths,
               std::span<const fs::path> fasta) {
  for (const IndexFormat& format : formats) {
    if (format.check != nullptr) format.check(prover, paths);
  }
  check::check_against_fasta(prover.job(), paths, fasta);
}

/// Beyond the present text, which goes first.
u64 checking_bytes(const check::Prover& prover, const Formats& formats, const Texts& texts) {
  u64 most = 0;
  for (const IndexFormat& format : formats) {
    const auto bytes = static_cast<u64>(format.check_bytes_per_base * texts.reference().bases);
    most = std::max(most, prover.host_bytes(bytes) + format.table_check_bytes);
  }
  return most - std::min(most, texts.text().length / 4);
}

void warn_of_shadowing_index(const Job& job, fs::path prefix) {
  std::error_code unreadable;
  prefix += ".64.bwt";
  if (!fs::exists(prefix, unreadable)) return;
  job.warn(fmt::format("{} exists, and bwa will load that index in place of the new one; remove it",
                       prefix.string()));
}

Result result_for(const Formats& formats, std::vector<fs::path> files, std::string device,
                  const Reference& reference = {}) {
  Result result{.bases = reference.bases,
                .records = reference.records.size(),
                .files = std::move(files),
                .device = std::move(device),
                .ambiguous_bases = reference.ambiguous_bases};
  for (const IndexFormat& format : formats) {
    if (std::ranges::count(result.formats, format.id) == 0) result.formats.push_back(format.id);
  }
  return result;
}

Result build_from(const Job& job, Source& source, const Stems& stems, const Options& options) {
  const KeptThreads kept;
  InputFacts facts = facts_of(source, options);
  IndexFiles files(job, stems, formats_to_write(options, facts), source.paths());
  const Formats& formats = files.formats();
  if (includes(formats, Format::bwa)) warn_of_shadowing_index(job, stems.prefix);

  const std::vector<FileSpec> specs = files_of(formats);
  const std::optional<u64> bases = source.estimate_bases();
  BackgroundReading reading(job, source, specs, !bases);
  std::optional<Sorters> sorters;
  if (std::ranges::any_of(specs, [](const FileSpec& spec) { return spec.open != nullptr; })) {
    sorters.emplace(job, bases ? std::optional(2 * *bases) : std::nullopt);
  }
  const bool on_gpu = sorters && sorters->gpu() != nullptr;
  // The step that runs short of memory knows only its own need.
  const auto with_whole_need = [&](const Error& error, std::optional<u64> count) {
    if (error.kind() != ErrorKind::resource || !sorters || !count) return error;
    const u64 need = least_host_bytes(job, formats, *count, on_gpu, options.verify);
    // The estimate knows nothing of names and gaps, which may be what took the memory.
    if (need <= (options.run.memory > 0 ? options.run.memory : available_host_memory()))
      return error;
    return resource_error("{}; the whole run needs about {}{}", error.what(), format_bytes(need),
                          on_gpu ? ", and what the GPU's driver takes" : "");
  };
  Texts texts = [&] {
    try {
      return reading.get();
    } catch (const Error& error) {
      throw with_whole_need(error, bases);
    }
  }();
  facts.unpacked_bytes = texts.reference().input_bytes;
  files.change_to(formats_to_write(options, facts));

  const u64 writing_bytes = sorters ? plan_writing(job, formats, texts, *sorters) : 0;
  check::Prover prover(job, sorters ? sorters->gpu() : nullptr);
  if (sorters) {
    try {
      require_host_memory(
          std::max(writing_bytes, options.verify ? checking_bytes(prover, formats, texts) : 0),
          fmt::format("indexing {}", source.name()));
    } catch (const Error& error) {
      throw with_whole_need(error, texts.reference().bases);
    }
    sorters->announce_plans();
  }

  std::vector<u32> crcs =
      write_index(job, texts, sorters ? &*sorters : nullptr, files, options.nvbwt.crc);
  const IndexPaths written = files.finish();
  if (options.verify) {
    texts.drop_pieces();
    check_all(prover, formats, written, source.paths());
  }
  Result result =
      result_for(formats, files.install(), sorters ? sorters->names() : "cpu", texts.reference());
  result.crcs = std::move(crcs);
  return result;
}

/// Checks the files that are there.
Result check_found(const Job& job, const Stems& stems, const Formats& formats,
                   std::span<const fs::path> fasta) {
  const KeptThreads kept;
  const IndexPaths paths = stems.paths_of(formats);
  check::Prover prover(job, paths);
  check_all(prover, formats, paths, fasta);
  if (includes(formats, Format::bwa_mem2) && !paths.contains(".0123")) {
    job.notice(
        fmt::format("there is no {}.0123, which bwa-mem2 itself needs", stems.prefix.string()));
  }
  std::vector<fs::path> files;
  for (const auto& [extension, path] : paths) files.push_back(path);
  return result_for(formats, std::move(files), prover.device());
}

}  // namespace

Result build(const fs::path& input, const Options& options) {
  const Job job(options.run);
  const std::vector<fs::path> inputs = inputs_of(input, options);
  Stems stems = stems_of(inputs, options);
  Source source = open_source(job, inputs, options, formats_to_write(options), stems);
  return build_from(job, source, stems, options);
}

Result build_from_text(std::string_view fasta, const Options& options) {
  const Job job(options.run);
  if (options.prefix.empty() || !options.more_inputs.empty()) {
    throw input_error("an index of text in memory needs a prefix, and takes no other input");
  }
  Source source(fasta, rules_for(formats_to_write(options), options));
  return build_from(job, source, {options.prefix, options.prefix}, options);
}

Result verify(const fs::path& prefix, const RunOptions& run) {
  const Stems stems{prefix, prefix};
  const Formats formats = formats_under(stems, {}, is_named_file(prefix) ? 1 : 0);
  return check_found(Job(run), stems, formats, {&prefix, 1});
}

Result verify_against(const fs::path& input, const Options& options) {
  const Job job(options.run);
  const std::vector<fs::path> inputs = inputs_of(input, options);
  Stems stems = stems_of(inputs, options);
  const Formats formats =
      formats_under(stems, options, std::ranges::all_of(inputs, is_named_file) ? inputs.size() : 0);
  Formats indexes = formats;  // those of samtools are checked against the FASTA itself
  std::erase_if(indexes, [](const IndexFormat& format) { return describes_fasta(format.id); });
  Source source = open_source(job, inputs, options, indexes, stems);
  const Result found = check_found(job, stems, formats, source.paths());

  for (IndexFormat& format : indexes) format.files.resize(format.files_of_input);
  const std::vector<FileSpec> specs = files_of(indexes);
  Texts texts = texts_for(job, source.read(job), specs);
  const Reference& reference = texts.reference();
  for (; texts.has_text(); texts.next(job)) {
    for (const FileSpec& spec : specs) {
      if (!spec.text || !texts.is_from(*spec.text)) continue;
      require_content(stems.path_of(spec), spec, {job, reference, texts.text()});
    }
  }
  for (const FileSpec& spec : specs) {
    if (!spec.text) require_content(stems.path_of(spec), spec, {job, reference, {}});
  }
  for (const IndexFormat& format : formats) {
    if (format.agrees_with != nullptr && !format.agrees_with(stems.paths_of(formats), reference)) {
      throw not_made_from(stems.path_of(format.files.back()), reference);
    }
  }
  return result_for(formats, found.files, found.device, reference);
}

}  // namespace surewarp::index
