#pragma once

#include <memory>
#include <string>

#include "device/compute.hpp"
#include "mersenne/fft/shape.hpp"
#include "mersenne/methods/checked_run.hpp"

namespace surewarp::mersenne {

/// The device chosen for one piece of work, once its memory is known to suffice.
class Engine {
 public:
  /// `iterations` tells "auto" whether a GPU repays its start-up, and whether the CPU may stand in.
  Engine(const Job& job, u64 exponent, u64 iterations, const Options& options);

  [[nodiscard]] const std::string& name() const { return choice_.name; }

  /// A run on this engine, which must outlive it.
  [[nodiscard]] CheckedRun start() const;

 private:
  [[nodiscard]] u64 bytes_needed(const Shape& shape) const;
  [[nodiscard]] std::unique_ptr<Arithmetic> make_arithmetic(u64 min_words) const;

  const Job& job_;
  u64 exponent_;
  u64 sized_for_;
  u64 registers_;
  u64 min_words_;
  bool checksums_;
  DeviceChoice choice_;
  std::unique_ptr<compute::Device> device_;
};

}  // namespace surewarp::mersenne
