#include "surewarp/index.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <optional>
#include <system_error>

#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "device/cuda/gpu.hpp"
#include "device/select.hpp"
#include "index/verify.hpp"
#include "index/writer.hpp"

namespace surewarp::index {
namespace {

namespace fs = std::filesystem;

/// Reads on other threads, so that a GPU can start meanwhile.
class BackgroundReading {
 public:
  /// A pipe may never end, so it is not read until the result is asked for.
  BackgroundReading(const Job& job, io::Input& input, bool is_pipe)
      : job_({.threads = job.threads(),
              .on_notice = [&job](std::string_view message) { job.notice(message); },
              .on_progress =
                  [this, &job](const Progress& progress) {
                    return !abandoned_ &&
                           job.keep_going(progress.stage, progress.done, progress.total);
                  }}),
        input_(input) {
    if (!is_pipe) result_ = start_thread([this] { return read_reference(job_, input_); });
  }
  BackgroundReading(const BackgroundReading&) = delete;
  BackgroundReading& operator=(const BackgroundReading&) = delete;
  ~BackgroundReading() { abandoned_ = true; }

  Reference get() { return result_.valid() ? result_.get() : read_reference(job_, input_); }

 private:
  std::atomic<bool> abandoned_{false};
  Job job_;
  io::Input& input_;
  std::future<Reference> result_;
};

/// Nothing for a pipe.
std::optional<u64> estimate_bases(const fs::path& path, const io::Input& input) {
  constexpr u64 kBasesPerCompressedByte = 3;
  if (const InputFile* file = input.plain_file()) return file->size();
  std::error_code not_a_file;
  const u64 bytes = fs::file_size(path, not_a_file);
  if (not_a_file || path == "-") return std::nullopt;
  return bytes * kBasesPerCompressedByte;
}

/// What the CPU indexes in the time that a GPU takes to start.
u64 break_even_bases(unsigned threads) { return u64{2'000'000} * std::min(threads, 16U); }

/// The fastest plan that leaves room for the writer's buffers and the threads' stacks.
Plan plan_for_cpu(u64 length) {
  return make_plan(length, Processor::cpu, available_host_memory() / 4 * 3)
      .value_or(smallest_plan(length, Processor::cpu));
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
  if (input_path == "-" && options.prefix.empty()) {
    throw input_error("standard input gives the index no name; pass -p PREFIX");
  }
  const fs::path& prefix = options.prefix.empty() ? input_path : options.prefix;
  io::Input input = io::Input::open(input_path);
  const std::optional<u64> estimate = estimate_bases(input_path, input);

  Reference reference;
  IndexWriter writer(job, prefix, options.formats);
  BackgroundReading reading(job, input, !estimate);
  DeviceChoice device = select_device(job, KernelKind::cuda,
                                      !estimate || *estimate > break_even_bases(job.threads()));
  std::optional<cuda::Gpu> gpu;
  if (device.route.api == Api::cuda) gpu.emplace(device.route.device, job.options().device_memory);
  reference = reading.get();

  const u64 length = reference.both_strands().length;
  std::optional<Plan> plan;
  if (gpu) plan = make_plan(length, Processor::gpu, gpu->available_bytes());
  if (gpu && !plan) {
    const u64 least = planned_bytes(smallest_plan(length, Processor::gpu), length, Processor::gpu);
    device = retreat_to_cpu(job, device, least, gpu->available_bytes());
    gpu.reset();
  }
  if (!plan) plan = plan_for_cpu(length);
  const bool with_mem2 = std::ranges::count(options.formats, Format::bwa_mem2) > 0;
  const u64 sorting_bytes = writer.buffer_bytes(plan->batch_size) +
                            (gpu ? 0 : planned_bytes(*plan, length, Processor::cpu));
  require_host_memory(
      std::max(sorting_bytes, options.verify ? verify_bytes(reference.bases, with_mem2) : 0),
      fmt::format("indexing {}", input.name()));
  job.notice(describe(*plan, length, gpu ? Processor::gpu : Processor::cpu));

  writer.start(reference);
  const TransformTask task{reference.both_strands(), *plan, writer.sample_interval(),
                           [&](Slice& slice) { writer.add(slice); }};
  if (gpu) {
    transform_on_gpu(job, *gpu, task);
  } else {
    transform_on_cpu(job, task);
  }
  const auto written = writer.finish();
  if (options.verify) verify_files(job, written);
  job.progress("writing", 1, 1);  // the last chance to cancel
  warn_of_shadowing_index(job, prefix);
  return {reference.bases, reference.records.size(), writer.install(), device.name};
}

void verify(const fs::path& prefix, const RunOptions& run) {
  std::map<std::string_view, fs::path> paths;
  for (const char* extension : {".pac", ".ann", ".amb", ".sa", ".bwt", ".0123", ".bwt.2bit.64"}) {
    paths[extension] = fs::path(prefix) += extension;
  }
  std::error_code unreadable;
  if (!fs::exists(paths[".bwt.2bit.64"], unreadable)) {
    paths.erase(".bwt.2bit.64");
  } else if (!fs::exists(paths[".bwt"], unreadable)) {
    paths.erase(".bwt");
  }
  verify_files(Job(run), paths);
}

}  // namespace surewarp::index
