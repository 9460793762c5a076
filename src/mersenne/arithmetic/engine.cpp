#include "mersenne/arithmetic/engine.hpp"

#include "core/errors.hpp"
#include "core/os/memory.hpp"
#include "device/select.hpp"
#include "mersenne/fft/transform.hpp"
#include "mersenne/methods/stage_two.hpp"

namespace surewarp::mersenne {
namespace {

bool gpu_is_faster(u64 exponent, u64 iterations) {
  constexpr double kGmpSecondsPerBit = 3e-9;
  constexpr double kGpuStartSeconds = 3;
  return kGmpSecondsPerBit * static_cast<double>(exponent) * static_cast<double>(iterations) >
         kGpuStartSeconds;
}

/// P-1 triples its carries and multiplies by differences, for which a word needs a bit to spare.
u64 with_headroom(u64 exponent, Method method) {
  return method == Method::p_minus_1 ? exponent + exponent / 15 : exponent;
}

bool has_stage_two(const Options& options) {
  return options.method == Method::p_minus_1 && options.b2 > options.b1;
}

}  // namespace

Engine::Engine(const Job& job, u64 exponent, u64 iterations, const Options& options)
    : job_(job),
      exponent_(exponent),
      sized_for_(with_headroom(exponent, options.method)),
      registers_(has_stage_two(options) ? kStageTwoMinRegisters : 3),
      min_words_(options.min_transform_words),
      checksums_(options.checksums.value_or(options.method == Method::lucas_lehmer ||
                                            has_stage_two(options))),
      choice_(select_device(job, KernelKind::portable, gpu_is_faster(exponent, iterations))) {
  device_ = open_compute_device(job, choice_, [this](const compute::Limits& limits) {
    const auto shape = choose_shape(sized_for_, min_words_, limits);
    if (!shape) throw resource_error("it has too little local memory for a transform that long");
    return bytes_needed(*shape);
  });
  // GMP aborts when memory runs out. Its products take about 15 residues of room.
  const u64 residues = (device_ ? 16 : 32) + 4 * options.proof_power;
  require_host_memory(residues * (exponent / 8), fmt::format("testing M{}", exponent));
}

u64 Engine::bytes_needed(const Shape& shape) const { return transform_bytes(shape, registers_); }

std::unique_ptr<Arithmetic> Engine::make_arithmetic(u64 min_words) const {
  if (!device_) return exact_arithmetic(exponent_);
  const compute::Limits limits = device_->limits();
  const auto shape = choose_shape(sized_for_, std::max(min_words, min_words_), limits);
  if (!shape || (min_words > 0 && bytes_needed(*shape) > limits.memory_bytes)) return nullptr;
  job_.notice(fmt::format("FFT: {}", shape->name()));
  auto arithmetic = transform_arithmetic(*device_, *shape, exponent_, {job_.threads(), checksums_});
  if (checksums_) {
    job_.notice(arithmetic->has_checksums() ? "exact checksums follow every product"
                                            : "the exponent is too small for exact checksums");
  }
  return arithmetic;
}

CheckedRun Engine::start() const {
  return {job_, exponent_, [this](u64 min_words) { return make_arithmetic(min_words); }};
}

}  // namespace surewarp::mersenne
