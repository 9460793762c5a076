#include "index/sort/sorters.hpp"

#include <algorithm>
#include <utility>

#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "device/cards.hpp"
#include "device/select.hpp"
#include "index/sort/batch_queue.hpp"

namespace surewarp::index {
namespace {

bool asks_for_several(const RunOptions& options) {
  return !options.assignment &&
         (to_lower(options.device) == "all" || options.device.find(',') != std::string::npos);
}

/// What the CPU sorts in the time that a GPU takes to start.
u64 break_even_length(unsigned threads) { return u64{4'000'000} * std::min(threads, 16U); }

/// The fastest plan that leaves room for the writer's buffers and the threads' stacks.
Plan plan_for_cpu(u64 length) {
  return make_plan(length, Processor::cpu, available_host_memory() / 4 * 3)
      .value_or(smallest_plan(length, Processor::cpu));
}

}  // namespace

void transform(const Job& job, std::span<const Worker> workers, const Text& text,
               u32 sample_interval, const SliceSink& sink) {
  const auto batch_size = [](const Worker& worker) { return worker.plan.batch_size; };
  BatchQueue queue(job, text.length + 1, batch_size(std::ranges::min(workers, {}, batch_size)),
                   sink);
  parallel_tasks(static_cast<unsigned>(workers.size()), workers.size(), [&](u64 i) {
    const TransformTask task{text, workers[i].plan, sample_interval, &queue};
    try {
      if (cuda::Gpu* gpu = workers[i].gpu) {
        gpu->make_current();
        transform_on_gpu(job, *gpu, task);
      } else {
        transform_on_cpu(job, task);
      }
    } catch (...) {
      queue.abandon();
      throw;
    }
  });
  queue.finish();
}

std::vector<DeviceChoice> choose_cards(const Job& job, const Inventory& inventory,
                                       const DeviceNeeds& needs) {
  const std::string& request = job.options().device;
  const std::vector<Card> cards = list_cards(inventory);
  std::vector<u64> numbers;
  if (to_lower(request) == "all") {
    for (u64 number = 0; number < cards.size(); ++number) numbers.push_back(number);
  } else {
    for (const std::string_view word : split(request, ", ")) {
      const auto number = parse_number<u64>(word);
      if (!number) {
        throw input_error("{} is not a list of numbers from `surewarp devices`", quote(request));
      }
      numbers.push_back(*number);
    }
  }
  std::vector<DeviceChoice> choices;
  for (const u64 number : numbers) {
    const auto fault = number < cards.size() ? why_unusable(cards[number], needs) : std::nullopt;
    if (fault) {
      job.notice(fmt::format("skipping {}: {}", cards[number].info.name, *fault));
    } else {
      choices.push_back(choose_device(inventory, std::to_string(number), std::nullopt, needs));
    }
  }
  if (choices.empty()) {
    throw DeviceError(
        ErrorKind::resource, cards.empty() ? "no_such_device" : "unsuitable_device",
        fmt::format("--device {} names no GPU that suits this job. This machine has:{}", request,
                    describe_cards(inventory, needs)));
  }
  return choices;
}

Sorters::Sorters(const Job& job, std::optional<u64> expected_length)
    : job_(job), several_(asks_for_several(job.options())) {
  if (!several_) {
    open(select_device(job, KernelKind::cuda,
                       !expected_length || *expected_length > break_even_length(job.threads())));
    return;
  }
  for (const DeviceChoice& choice : choose_cards(job, take_inventory(), cuda_job_needs())) {
    try {
      open(choice);
      job.notice(fmt::format("using {}: {}", choice.name, choice.reason));
    } catch (const Error& error) {  // such as a card that another process holds exclusively
      job.notice(fmt::format("skipping {}: {}", choice.name, error.what()));
    }
  }
  if (devices_.empty()) throw resource_error("none of the cards opens; pass --device cpu");
}

void Sorters::open(const DeviceChoice& choice) {
  Device device{choice, std::nullopt};
  if (choice.route.api == Api::cuda) {
    device.gpu.emplace(choice.route.device, job_.options().device_memory);
  }
  devices_.push_back(std::move(device));
}

void Sorters::plan(u64 length) {
  length_ = length;
  const u64 least = planned_bytes(smallest_plan(length, Processor::gpu), length, Processor::gpu);
  for (auto device = devices_.begin(); device != devices_.end();) {
    if (!device->gpu) {
      device++->plan = plan_for_cpu(length);
      continue;
    }
    // The workers of a card that is named more than once share its memory.
    const u64 budget = device->gpu->available_bytes() /
                       std::ranges::count(devices_, device->choice.route,
                                          [](const Device& each) { return each.choice.route; });
    if (const auto plan = make_plan(length, Processor::gpu, budget)) {
      device++->plan = *plan;
    } else if (devices_.size() > 1) {
      job_.notice(fmt::format("skipping {}: the job needs at least {} there, and {} is available",
                              device->choice.name, format_bytes(least), format_bytes(budget)));
      device = devices_.erase(device);
    } else {
      *device = {retreat_to_cpu(job_, device->choice, least, budget), std::nullopt};
    }
  }
}

u64 Sorters::largest_batch() const {
  u64 rows = 0;
  for (const Device& device : devices_) rows = std::max(rows, device.plan.batch_size);
  return rows;
}

u64 Sorters::host_bytes(u32 sample_interval) const {
  const u64 slices = devices_.size() + (devices_.size() > 1 ? BatchQueue::kMaxEarlySlices : 0);
  return slices * slice_bytes(largest_batch(), sample_interval) +
         (devices_[0].gpu ? 0 : planned_bytes(devices_[0].plan, length_, Processor::cpu));
}

void Sorters::announce_plans() const {
  for (const Device& device : devices_) {
    job_.notice((several_ ? device.choice.name + ": " : "") +
                describe(device.plan, length_, device.gpu ? Processor::gpu : Processor::cpu));
  }
}

void Sorters::sort(const Text& text, u32 sample_interval, const SliceSink& sink) {
  std::vector<Worker> workers;
  workers.reserve(devices_.size());
  for (Device& device : devices_) {
    workers.push_back({device.gpu ? &*device.gpu : nullptr, device.plan});
  }
  transform(job_, workers, text, sample_interval, sink);
}

std::string Sorters::names() const {
  std::string names;
  for (const Device& device : devices_) names += (names.empty() ? "" : ", ") + device.choice.name;
  return names;
}

}  // namespace surewarp::index
