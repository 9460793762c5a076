#include "surewarp/mersenne.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/memory.hpp"
#include "device/select.hpp"
#include "mersenne/primality.hpp"
#include "mersenne/transform.hpp"

namespace surewarp::mersenne {
namespace {

void check_request(u64 exponent, const Options& options) {
  if (exponent < 2 || exponent > kMaxExponent) {
    throw input_error("the exponent must be from 2 to {}, not {}", kMaxExponent, exponent);
  }
  for (u64 factor = 2; factor * factor <= exponent; ++factor) {
    if (exponent % factor == 0) {
      throw input_error(
          "the exponent {0} is not prime: it has the factor {1}, so 2^{1} - 1 divides 2^{0} - 1",
          exponent, factor);
    }
  }
  if (options.block > kMaxBlock) {
    throw input_error("a block of {} is beyond the limit of {}", options.block, kMaxBlock);
  }
}

bool gpu_is_faster(u64 exponent, const Options& options) {
  constexpr double kGmpSecondsPerBit = 3e-9;
  constexpr double kGpuStartSeconds = 3;
  const u64 iterations = std::min(exponent, options.iterations.value_or(exponent));
  return kGmpSecondsPerBit * static_cast<double>(exponent * iterations) > kGpuStartSeconds;
}

/// Opens the chosen GPU, unless it is too small and the choice may fall back on the CPU.
std::unique_ptr<compute::Device> open_if_it_fits(const Job& job, u64 exponent,
                                                 DeviceChoice& choice) {
  if (choice.route.api == Api::cpu) return nullptr;
  auto device = compute::open(job, choice);
  const compute::Limits limits = device->limits();
  const auto shape = choose_shape(exponent, 0, limits);
  if (!shape) {
    throw resource_error("{} has too little local memory for the exponent {}; pass --device cpu",
                         choice.name, exponent);
  }
  if (transform_bytes(*shape) <= limits.memory_bytes) return device;
  choice = retreat_to_cpu(job, choice, transform_bytes(*shape), limits.memory_bytes);
  return nullptr;
}

std::unique_ptr<Arithmetic> arithmetic_on(const Job& job, compute::Device& device, u64 exponent,
                                          u64 min_words) {
  const compute::Limits limits = device.limits();
  const auto shape = choose_shape(exponent, min_words, limits);
  if (!shape || (min_words > 0 && transform_bytes(*shape) > limits.memory_bytes)) return nullptr;
  job.notice(fmt::format("{} FFT: {}", exponent, shape->name()));
  return transform_arithmetic(device, *shape, exponent);
}

}  // namespace

Result test(std::uint64_t exponent, const Options& options) {
  check_request(exponent, options);
  const Job job(options.run);
  DeviceChoice choice = select_device(job, KernelKind::portable, gpu_is_faster(exponent, options));
  const auto device = open_if_it_fits(job, exponent, choice);
  // GMP aborts when memory runs out. Its products take about 15 residues of room.
  const u64 residues = device ? 16 : 32;
  require_host_memory(residues * (exponent / 8), fmt::format("testing M{}", exponent));

  std::optional<SaveFolder> folder;
  if (!options.folder.empty()) folder.emplace(options.folder, options.method, exponent);
  Result result = run_test(job, exponent, options, folder ? &*folder : nullptr, [&](u64 min_words) {
    return device ? arithmetic_on(job, *device, exponent, min_words) : exact_arithmetic(exponent);
  });
  result.device = choice.name;
  return result;
}

void remove_savefiles(std::uint64_t exponent, const Options& options) {
  if (!options.folder.empty()) SaveFolder(options.folder, options.method, exponent).clear();
}

}  // namespace surewarp::mersenne
