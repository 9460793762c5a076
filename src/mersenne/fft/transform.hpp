#pragma once

#include <memory>
#include <vector>

#include "device/compute.hpp"
#include "mersenne/arithmetic/arithmetic.hpp"
#include "mersenne/fft/shape.hpp"

namespace surewarp::mersenne {

struct TransformOptions {
  unsigned threads = 1;
  bool checksums = false;  ///< where they are sound, which is for all but small exponents
};

/// Arithmetic by a weighted fp64 transform on `device`, which must outlive it.
[[nodiscard]] std::unique_ptr<Arithmetic> transform_arithmetic(
    compute::Device& device, const Shape& shape, u64 exponent,
    const TransformOptions& options = {});

/// The device memory that it takes with so many registers.
[[nodiscard]] u64 transform_bytes(const Shape& shape, u64 registers);

/// Its programs: the pass along columns, the pass along rows and, if any, the split of rows.
[[nodiscard]] std::vector<compute::Source> transform_sources(const Shape& shape, u64 exponent,
                                                             bool checksums);

}  // namespace surewarp::mersenne
