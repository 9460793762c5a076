#include "mersenne/arithmetic/engine.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/os/memory.hpp"
#include "device/request.hpp"
#include "device/select.hpp"
#include "mersenne/fft/transform.hpp"
#include "mersenne/methods/stage_two.hpp"

namespace surewarp::mersenne {
namespace {

constexpr double kGpuStartSeconds = 4;

/// Fitted to GMP on one core, where a product takes 1.1 s at 136 million bits.
double seconds_on_cpu(u64 exponent, u64 iterations) {
  const auto bits = static_cast<double>(exponent);
  return 0.3e-9 * bits * std::log2(bits) * static_cast<double>(iterations);
}

/// Falling back to the CPU must not hide a broken driver, or a busy card, for years.
void refuse_months_on_cpu(const DeviceChoice& cpu, u64 exponent, u64 iterations) {
  constexpr double kMaxDays = 30;
  const double days = seconds_on_cpu(exponent, iterations) / (24 * 3600);
  if (days <= kMaxDays) return;
  throw resource_error(
      "M{} would take the CPU about {:.0f} days, and no GPU can take it ({}); see `surewarp "
      "devices`, or pass --device cpu to use the CPU all the same",
      exponent, days, cpu.reason);
}

/// GMP aborts when memory runs out, so all that it will take is planned here.
void require_memory_for_gmp(u64 exponent, const Options& options, bool on_cpu) {
  // A product takes about 15 residues of room, and so does a gcd.
  u64 bytes = ((on_cpu ? 32 : 16) + 4 * options.proof_power) * (exponent / 8);
  std::string purpose = fmt::format("testing M{}", exponent);
  if (options.method == Method::p_minus_1) {
    purpose += fmt::format(" with B1 = {}", options.b1);
    // Making lcm(1, ..., B1) was measured at 1.04 bytes for each unit of B1.
    bytes += 16 * (exponent / 8) + options.b1 * 5 / 4;
    // The thread that makes it has a stack, and an arena if there is room for one.
    constexpr u64 kThreadAddressSpace = 72 * kMiB;
    bytes += std::min(bytes, kThreadAddressSpace);
  }
  require_host_memory(bytes, purpose);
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
      choice_(select_device(job, KernelKind::portable,
                            seconds_on_cpu(exponent, iterations) > kGpuStartSeconds)) {
  device_ = open_compute_device(job, choice_, [this](const compute::Limits& limits) {
    const auto shape = choose_shape(sized_for_, min_words_, limits);
    if (!shape) throw resource_error("it has too little local memory for a transform that long");
    return bytes_needed(*shape);
  });
  if (!device_ && DeviceRequest(job.options()).kind == DeviceRequest::Kind::automatic) {
    refuse_months_on_cpu(choice_, exponent, iterations);
  }
  require_memory_for_gmp(exponent, options, !device_);
}

u64 Engine::bytes_needed(const Shape& shape) const { return transform_bytes(shape, registers_); }

std::unique_ptr<Arithmetic> Engine::make_arithmetic(u64 min_words) const {
  if (!device_) return gmp_arithmetic(exponent_);
  const compute::Limits limits = device_->limits();
  const auto shape = choose_shape(sized_for_, std::max(min_words, min_words_), limits);
  if (!shape || (min_words > 0 && bytes_needed(*shape) > limits.memory_bytes)) return nullptr;
  job_.notice(fmt::format("FFT: {}", shape->name()));
  auto arithmetic = ibdwt_arithmetic(*device_, *shape, exponent_, {job_.threads(), checksums_});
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
