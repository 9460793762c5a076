#include "surewarp/index.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <optional>
#include <system_error>

#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "index/check/verify.hpp"
#include "index/fasta/input_files.hpp"
#include "index/formats/writer.hpp"

namespace surewarp::index {
namespace {

namespace fs = std::filesystem;

fs::path prefix_of(const fs::path& input, const Options& options) {
  if (input == "-" && options.prefix.empty()) {
    throw input_error("standard input gives the index no name; pass -p PREFIX");
  }
  return options.prefix.empty() ? input : options.prefix;
}

/// The input's files, of which the first is open, and the rules to read them by.
class Source {
 public:
  Source(const Job& job, const fs::path& path, const Options& options, Dialect dialect)
      : rules_{dialect, options.nvbwt.max_length.value_or(ReadingRules{}.max_bases)},
        paths_(dialect == Dialect::nvbwt ? expand_pattern(path) : std::vector{path}),
        input_(io::Input::open(paths_[0], std::nullopt, job.threads())) {
    if (rules_.max_bases == 0) throw input_error("--max-length 0 leaves no bases to index");
    if (paths_[0] != path && options.prefix.empty()) {
      throw input_error("a pattern gives the index no name; pass -p PREFIX");
    }
  }

  [[nodiscard]] const std::string& name() const { return input_.name(); }

  /// About how many suffixes there will be to sort; nothing for a pipe.
  [[nodiscard]] std::optional<u64> estimate_suffixes() const {
    constexpr u64 kBasesPerCompressedByte = 3;
    u64 bytes = 0;
    for (const fs::path& path : paths_) {
      std::error_code not_a_file;
      bytes += fs::file_size(path, not_a_file);
      if (not_a_file || path == "-") return std::nullopt;
    }
    if (input_.plain_file() == nullptr) bytes *= kBasesPerCompressedByte;
    return 2 * std::min(bytes, rules_.max_bases);
  }

  Reference read(const Job& job) {
    return read_reference(job, input_, rules_, std::span(paths_).subspan(1));
  }

 private:
  ReadingRules rules_;
  std::vector<fs::path> paths_;
  io::Input input_;
};

/// Reads on other threads, so that a GPU can start meanwhile.
class BackgroundReading {
 public:
  /// A pipe may never end, so it is not read until the result is asked for.
  BackgroundReading(const Job& job, Source& source, bool is_pipe)
      : job_({.threads = job.threads(),
              .on_notice = [&job](std::string_view message) { job.notice(message); },
              .on_progress =
                  [this, &job](const Progress& progress) {
                    return !abandoned_ &&
                           job.keep_going(progress.stage, progress.done, progress.total);
                  },
              .on_warning = [&job](std::string_view message) { job.warn(message); }}),
        source_(source) {
    if (!is_pipe) result_ = start_thread([this] { return source_.read(job_); });
  }
  BackgroundReading(const BackgroundReading&) = delete;
  BackgroundReading& operator=(const BackgroundReading&) = delete;
  ~BackgroundReading() { abandoned_ = true; }

  Reference get() { return result_.valid() ? result_.get() : source_.read(job_); }

 private:
  std::atomic<bool> abandoned_{false};
  Job job_;
  Source& source_;
  std::future<Reference> result_;
};

/// Throws unless the file holds just what `write` gives its sink.
void require_content(const fs::path& path, const std::string& input,
                     const std::function<void(const ByteSink&)>& write) {
  InputFile file(path);
  std::string found;
  const auto expect = [&](std::string_view bytes, u64 size) {
    found.resize(size);
    found.resize(file.read(found));
    if (found != bytes)
      throw check_error("the index is wrong: {} was not made from {}", path.string(), input);
  };
  write([&](std::string_view bytes) { expect(bytes, bytes.size()); });
  expect("", 1);
}

void warn_of_shadowing_index(const Job& job, fs::path prefix) {
  std::error_code unreadable;
  prefix += ".64.bwt";
  if (fs::exists(prefix, unreadable)) {
    job.notice(fmt::format("{} exists, and bwa will load that index instead", prefix.string()));
  }
}

}  // namespace

Result build(const fs::path& input_path, const Options& options) {
  const Job job(options.run);
  const fs::path prefix = prefix_of(input_path, options);
  const auto wants = [&](Format format) { return std::ranges::count(options.formats, format) > 0; };
  Source source(job, input_path, options, wants(Format::nvbwt) ? Dialect::nvbwt : Dialect::bwa);
  const std::optional<u64> estimate = source.estimate_suffixes();

  IndexWriter writer(job, prefix, options);
  BackgroundReading reading(job, source, !estimate);
  Sorters sorters(job, estimate);
  const Reference reference = reading.get();

  sorters.plan(reference.text().length);
  const u64 sorting_bytes =
      writer.buffer_bytes(sorters.largest_batch()) + sorters.host_bytes(writer.sample_interval());
  const u64 verifying_bytes =
      options.verify ? verify_bytes(reference.bases, wants(Format::bwa_mem2)) : 0;
  require_host_memory(std::max(sorting_bytes, verifying_bytes),
                      fmt::format("indexing {}", source.name()));
  sorters.announce_plans();

  const IndexPaths written = writer.write(reference, sorters);
  if (options.verify) verify_files(job, written);
  job.progress("writing", 1, 1);  // the last chance to cancel
  if (!wants(Format::nvbwt)) warn_of_shadowing_index(job, prefix);
  return {reference.bases, reference.records.size(), writer.install(), sorters.names(),
          writer.crcs()};
}

void verify(const fs::path& prefix, const RunOptions& run) {
  verify_files(Job(run), find_index(prefix));
}

Result verify_against(const fs::path& input_path, const Options& options) {
  const Job job(options.run);
  const IndexPaths paths = find_index(prefix_of(input_path, options));
  Source source(job, input_path, options, paths.contains(".rbwt") ? Dialect::nvbwt : Dialect::bwa);
  verify_files(job, paths);

  const Reference reference = source.read(job);
  const Text forward{reference.words.data(), reference.bases};
  const auto check = [&](std::string_view extension, const auto& write) {
    if (paths.contains(extension)) require_content(paths.at(extension), input_path.string(), write);
  };
  check(".ann", [&](const ByteSink& sink) { write_ann(reference, sink); });
  check(".amb", [&](const ByteSink& sink) { write_amb(reference, sink); });
  check(".pac", [&](const ByteSink& sink) { write_pac(forward, sink); });
  check(".wpac", [&](const ByteSink& sink) { write_wpac(forward, 0, sink); });
  Result result{.bases = reference.bases, .records = reference.records.size(), .device = "cpu"};
  for (const auto& [extension, path] : paths) result.files.push_back(path);
  return result;
}

}  // namespace surewarp::index
