#include "surewarp/index.hpp"

#include <atomic>
#include <future>
#include <optional>
#include <system_error>

#include "core/errors.hpp"
#include "device/cuda/gpu.hpp"
#include "device/select.hpp"
#include "index/bwa_files.hpp"
#include "index/verify.hpp"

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
        result_(std::async(is_pipe ? std::launch::deferred : std::launch::async,
                           [this, &input] { return read_reference(job_, input); })) {}
  BackgroundReading(const BackgroundReading&) = delete;
  BackgroundReading& operator=(const BackgroundReading&) = delete;
  ~BackgroundReading() { abandoned_ = true; }

  Reference get() { return result_.get(); }

 private:
  std::atomic<bool> abandoned_{false};
  Job job_;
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

Plan plan_for_cpu(u64 length, std::string_view purpose) {
  const Plan smallest = smallest_plan(length, Processor::cpu);
  const u64 least = planned_bytes(smallest, length, Processor::cpu);
  require_host_memory(least + BwaWriter::buffer_bytes(smallest.batch_size), purpose);
  // The rest is for the writer's buffers and the threads' stacks.
  return make_plan(length, Processor::cpu, available_host_memory() / 4 * 3).value_or(smallest);
}

void warn_of_shadowing_index(const Job& job, fs::path prefix) {
  std::error_code unreadable;
  if (fs::exists(prefix += ".64.bwt", unreadable)) {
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
  const BwaPaths paths = bwa_paths(prefix);
  io::Input input = io::Input::open(input_path);
  const std::string purpose = fmt::format("indexing {}", input.name());
  const std::optional<u64> estimate = estimate_bases(input_path, input);

  Reference reference;
  BwaWriter writer(paths, job.threads());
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
  if (!plan) plan = plan_for_cpu(length, purpose);
  require_host_memory(options.verify ? verify_bytes(reference.bases) : 0, "verifying the index");
  require_host_memory(BwaWriter::buffer_bytes(plan->batch_size), purpose);
  job.notice(describe(*plan, length, gpu ? Processor::gpu : Processor::cpu));

  writer.start(reference);
  const TransformTask task{reference.both_strands(), *plan, kBwaSampleInterval,
                           [&](Slice& slice) { writer.add(slice); }};
  if (gpu) {
    transform_on_gpu(job, *gpu, task);
  } else {
    transform_on_cpu(job, task);
  }
  const BwaPaths written = writer.finish();
  if (options.verify) verify_files(job, written);
  job.progress("writing", 1, 1);  // the last chance to cancel
  writer.install();
  warn_of_shadowing_index(job, prefix);
  return {reference.bases, reference.records.size(), {paths.begin(), paths.end()}, device.name};
}

void verify(const fs::path& prefix, const RunOptions& run) {
  verify_files(Job(run), bwa_paths(prefix));
}

}  // namespace surewarp::index
